import re
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

from sitgraph_core import notebook
from sitgraph_core.notebook import classify
from tests.core.synthetic import accuracy
from tests.toy import CLASSES, toy_graph

TEXTS, TRUTH, EDGES = toy_graph()
TRUTH, EDGES = torch.tensor(TRUTH), torch.tensor(EDGES).T
MASK = torch.arange(90) < 9


@pytest.fixture(autouse=True)
def toy_models(monkeypatch, models):
    monkeypatch.setattr(notebook, "_models", lambda _: models)


def toy(**changes):
    return Data(**{"texts": TEXTS, "y": TRUTH, "train_mask": MASK, "edge_index": EDGES} | changes)


def test_the_documented_example_runs(capsys):
    page = (Path(__file__).parents[2] / "docs/notebook.md").read_text()
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) <= 10
    exec(code, {})
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == ["spam", "benign", "spam", "benign"]


def test_rounds_run_on_the_chosen_models(monkeypatch, model_settings):
    monkeypatch.undo()
    quick, tuned = (
        classify(toy(), CLASSES, rounds=rounds, promote="always", settings=model_settings)
        for rounds in (0, 1)
    )
    assert not torch.allclose(quick.probabilities, tuned.probabilities)
    assert accuracy(tuned.probabilities, TRUTH) > 0.7
    assert tuned.labels == [CLASSES[answer] for answer in tuned.probabilities.argmax(1)]
    assert torch.equal(tuned.confidence, tuned.probabilities.amax(1))


def test_labels_outside_the_mask_are_never_read():
    masked = classify(toy(y=TRUTH.where(MASK, 99)[:, None]), CLASSES, rounds=0)
    unknown = classify(toy(y=TRUTH.where(MASK, -1), train_mask=None), CLASSES, rounds=0)
    assert torch.equal(masked.probabilities, unknown.probabilities)
    assert accuracy(masked.probabilities, TRUTH) > 0.8


@pytest.mark.parametrize(
    ("changes", "arguments", "view"),
    [
        ({"edge_type": torch.arange(270) % 2}, {"kinds": ["reply", "quote"]}, "quote:community"),
        ({"edge_type": torch.arange(270) % 2 * 7}, {}, "type 7:community"),
        ({"edge_weight": torch.arange(270)}, {"directed": True}, "unweighted_incoming_structure"),
        ({"edge_index": None}, {}, "similar_text:community"),
    ],
)
def test_edges_keep_their_kind_weight_and_direction(changes, arguments, view):
    assert view in classify(toy(**changes), CLASSES, rounds=0, **arguments).weights


@pytest.mark.parametrize(
    ("changes", "arguments", "said"),
    [
        ({"texts": None}, {}, "Set data.texts"),
        ({"texts": [*TEXTS[1:], float("nan")]}, {}, r"texts\[89\] is nan"),
        ({"y": None}, {}, "Set data.y"),
        ({"y": ["benign"] * 90}, {}, "data.y must be a tensor of numbers"),
        ({"y": TRUTH[:80]}, {}, r"data.y is \[80\] and must be \[90\]"),
        ({"y": TRUTH + 1}, {}, "data.y has 3, but there are 3 classes"),
        ({"y": TRUTH / 2}, {}, "data.y has 0.5"),
        ({"y": TRUTH * 0}, {}, "fewer than two classes"),
        ({"train_mask": MASK.expand(10, 90).T}, {}, r"train_mask is \[90, 10\]"),
        ({"train_mask": torch.arange(90)}, {}, "True or False"),
        ({"edge_index": EDGES.T}, {}, r"must be \[2, num_edges\]"),
        ({"edge_index": EDGES + 1}, {}, "edge_index has 90, but there are 90 texts"),
        ({"edge_weight": -torch.ones(270)}, {}, "not negative"),
        ({"edge_type": torch.ones(270)}, {"kinds": ["reply"]}, "edge_type has 1"),
        ({}, {"classes": ["spam", "spam", "ham"]}, "`classes` must be a list of names"),
        ({}, {"descriptions": {"Benign": "fine"}}, "'Benign', which is not one of"),
        ({}, {"round": 1}, "round\n.*not permitted"),
        ({}, {"backbone": "gpt"}, "gpt"),
        ({}, {"task": "link"}, "classifies nodes"),
    ],
)
def test_bad_input_is_named_before_any_model_loads(monkeypatch, changes, arguments, said):
    monkeypatch.delattr(notebook, "_models")
    with pytest.raises(ValueError, match=said):
        classify(toy(**changes), **{"classes": CLASSES} | arguments)
