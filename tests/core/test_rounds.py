from dataclasses import replace

import pytest
import torch

from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.config import Config
from sitgraph_core.examples import Responses
from sitgraph_core.graph import Labels
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import Checkpoint, run_round
from sitgraph_core.serving import Predictions
from sitgraph_core.tasks import NodeTask
from tests.toy import CLASSES


@pytest.fixture
def run(graph, views, heads, labels, models):
    def run_one(previous=None, *, labels=labels, models=models, reports=None, **config):
        progress = (
            Progress() if reports is None else Progress(lambda *report: reports.append(report))
        )
        task = NodeTask(graph, QuickModel(views, labels, heads), CLASSES)
        backbone = build(Setup(task, Config(**config), models, progress))
        return run_round(backbone, previous or Checkpoint.initial())

    return run_one


def with_settings(model_settings, **changes):
    return Models(model_settings.model_copy(update=changes))


@pytest.mark.parametrize("policy", ["guarded", "paper"])
def test_rounds_learn_the_toy_graph(run, truth, policy):
    first = run(policy=policy, blend=False)
    second = run(first.checkpoint, policy=policy, blend=False)
    pseudo_labels = second.checkpoint.pseudo_labels
    assert set(second.predictions.models) == {"sit"}
    assert (second.predictions.probabilities.argmax(1) == truth).float().mean() > 0.85
    assert len(pseudo_labels) > 20
    assert (pseudo_labels.classes == truth[pseudo_labels.subjects]).float().mean() > 0.9


def test_a_later_round_starts_from_the_last_ones_weights(run, model_settings):
    models, cold, warm = Models(model_settings), [], []
    first = run(models=models, reports=cold).checkpoint
    second = run(first, models=models, reports=warm).checkpoint
    for reports, phases in (cold, ["reading", "aligning"]), (warm, []):
        assert list(dict.fromkeys(phase for phase, *_ in reports)) == [*phases, "tuning", "scoring"]
        fractions = [fraction for _, fraction, _ in reports]
        assert fractions == sorted(set(fractions))
        assert reports[-1][1:] == pytest.approx((1, 0))
    vectors = [saved.weights["projector.class_vectors"].flatten() for saved in (first, second)]
    assert torch.cosine_similarity(*vectors, dim=0) > 0.98


def test_the_seed_decides_the_result(run):
    first, again, other = (run(seed=seed).predictions.probabilities for seed in (1, 1, 2))
    torch.testing.assert_close(first, again, atol=1e-4, rtol=0)
    assert not torch.allclose(first, other, atol=1e-3)


def test_a_round_without_the_cache_gives_the_same_answers(run, model_settings):
    cached = run(blend=False).predictions
    plain_models = with_settings(model_settings, prefix_cache_bytes=0)
    plain = run(blend=False, models=plain_models).predictions
    torch.testing.assert_close(plain.probabilities, cached.probabilities, atol=0.05, rtol=0)


def test_past_the_budget_guarded_scores_a_pool_and_paper_still_scores_every_node(
    run, model_settings
):
    models = with_settings(model_settings, prefix_cache_bytes=30 * 8 * 256)
    guarded = run(models=models, promote="always").predictions
    assert guarded.models.count("sit+quick") == 30
    assert guarded.models.count("sit-encoder+quick") == 60 == guarded.sit_confidence.isnan().sum()
    assert set(run(models=models, policy="paper", promote="always").predictions.models) == {
        "sit+quick"
    }


@pytest.mark.parametrize("policy", ["guarded", "paper"])
def test_a_class_that_loses_its_labels_loses_its_pseudo_labels(run, labels, policy):
    previous = Checkpoint(None, Labels.of({20: 2}), None, policy)
    outcome = run(previous, labels=labels[labels.classes < 2], policy=policy)
    assert 2 not in outcome.checkpoint.pseudo_labels.classes


def test_paper_inherits_no_pseudo_labels_from_another_policy(run):
    guarded = run().checkpoint
    assert len(guarded.pseudo_labels) > 0
    assert len(run(guarded, policy="paper", threshold=1).checkpoint.pseudo_labels) == 0


def test_an_experts_label_replaces_a_pseudo_label(run, labels):
    first = run(policy="paper").checkpoint
    contradicted = first.pseudo_labels[torch.tensor([0])]
    corrected = labels + Labels(contradicted.subjects, (contradicted.classes + 1) % 3)
    second = run(first, labels=corrected, policy="paper").checkpoint
    assert contradicted.subjects.item() not in second.pseudo_labels.subjects


def test_without_blend_the_answers_are_the_backbones_own_at_a_sober_confidence():
    torch.manual_seed(0)
    own, quick = (10 * torch.randn(500, 3)).softmax(1), torch.randn(500, 3).softmax(1)
    responses = Responses(own, torch.ones(500))
    served = Predictions.of_round(responses, quick, Config(blend=False), "encoder")
    assert torch.equal(served.probabilities.argmax(1), own.argmax(1))
    assert abs(served.probabilities.amax(1).mean() - quick.amax(1).mean()) < 0.01


def test_guarded_rounds_settle_and_the_papers_do_not(run):
    first = run()
    assert run(first.checkpoint).settled
    changed = replace(first.checkpoint, answers=(first.checkpoint.answers + 1) % 3)
    assert not run(changed).settled
    written = run(policy="paper", threshold=1)
    assert not run(written.checkpoint, policy="paper", threshold=1).settled


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.01), ("bfloat16", 0.03)])
def test_cuda_agrees_with_the_cpu(run, model_settings, precision, tolerance):
    cpu = run(models=with_settings(model_settings, device="cpu"), blend=False).predictions
    cuda = run(models=with_settings(model_settings, precision=precision), blend=False).predictions
    assert (cuda.probabilities - cpu.probabilities).abs().mean() < tolerance
    assert (cuda.probabilities.argmax(1) == cpu.probabilities.argmax(1)).float().mean() > 0.95
