import torch

from sitgraph_core.graph import Labels
from sitgraph_core.verdicts import is_settled, objection

SPAM = torch.cat([torch.linspace(0, 0.49, 980), torch.linspace(0.51, 1, 20)])
QUICK = torch.stack([1 - SPAM, SPAM], dim=1)
LABELS = Labels.of({0: 0, 999: 1})
EVERYONE = torch.arange(1000)


def test_the_gate_allows_moving_doubtful_nodes_but_not_losing_a_rare_class():
    assert objection((SPAM > 0.4).long(), QUICK, LABELS, EVERYONE) is None
    assert "only 50%" in objection(torch.zeros(1000).long(), QUICK, LABELS, EVERYONE)


def test_the_gate_refuses_a_round_that_overturns_the_experts():
    doubtful = Labels.of(dict.fromkeys(range(970, 980), 0) | {999: 1})
    assert "only 1 of the experts' 11" in objection((SPAM > 0.4).long(), QUICK, doubtful, EVERYONE)


def test_a_sound_stand_in_does_not_hide_a_backbones_collapse():
    answers, pool = QUICK.argmax(1), torch.tensor([0, 1, 2, 3, 990, 991])
    answers[pool] = 0
    assert objection(answers, QUICK, LABELS, EVERYONE) is None
    assert "only 50%" in objection(answers, QUICK, LABELS, pool)


def test_a_change_in_a_rare_class_counts_as_a_change():
    answers = QUICK.argmax(1)
    assert is_settled(answers, answers)
    assert not is_settled(answers, (SPAM > 0.7).long())
    halves = torch.arange(1000) // 500
    assert is_settled(halves, (torch.arange(1000) > 510).long())
