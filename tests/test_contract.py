"""What every backbone must keep to, on both tasks. Each test also shows that it can fail."""

from dataclasses import fields, is_dataclass, replace

import pytest
import safetensors.torch
import torch

from sitgraph.workers.reproduce.benchmark import Benchmark, Splits
from sitgraph_core.backbones.base import Setup, build
from sitgraph_core.backbones.registry import BUILT_IN
from sitgraph_core.config import Config
from sitgraph_core.examples import Examples
from sitgraph_core.fingerprint import fingerprint
from sitgraph_core.graph import Labels
from sitgraph_core.links.features import PairFeatures
from sitgraph_core.links.pairs import pair_ends
from sitgraph_core.links.task import LinkTask
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.rounds import Checkpoint, run_round
from sitgraph_core.tasks import NodeTask
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.toy import write_toy_folder

# After its label-free stages, these are all the weights that a backbone may change.
TUNED = {
    "sit": ("encoder.", "projector."),
    "graphgpt": ("projector.",),
    "instructgraph": ("lora.",),
    "llaga": ("projector.linear.",),
    "instructglm": ("projector.", "lora."),
    "musegraph": ("lora.",),
    "graphclip": ("graph.prompt", "graph.projector.", "graph.log_scale", "graph.link_threshold"),
}


@pytest.fixture(scope="module", params=["node", "link"])
def task_name(request):
    return request.param


@pytest.fixture(scope="module", params=BUILT_IN)
def new(request, models):
    def backbone(task, progress=None):
        config = Config(backbone=request.param, promote="always", pool_size=40)
        return build(Setup(task, config, models, progress or Progress()))

    return backbone


@pytest.fixture(scope="module")
def split_of(tmp_path_factory, models):
    def split(task_name, **changes):
        folder = write_toy_folder(tmp_path_factory.mktemp("toy") / "toy", **changes)
        benchmark = Benchmark(folder)
        ratio = 0.1 if task_name == "node" else 0.025
        return benchmark, Splits(benchmark, models, folder, None).of(task_name, ratio, seed=0)

    return split


@pytest.fixture(scope="module")
def task(split_of, task_name):
    return split_of(task_name)[1].task


@pytest.fixture(scope="module")
def trained(new, task, models):
    """A backbone after one round, with its weights before tuning and the progress it reported."""
    frozen = fingerprint(models.language_model.network), fingerprint(models.text_encoder._model)
    reports = []
    backbone = new(task, Progress(lambda *report: reports.append(report)))
    pretrained = [backbone.state_dict()]
    run_round(backbone, Checkpoint.initial(), pretrained.append)
    return backbone, pretrained[-1], frozen, list(reports)


def plain(value):
    if isinstance(value, torch.Tensor):
        return value.tolist()
    if is_dataclass(value):
        return [plain(getattr(value, field.name)) for field in fields(value)]
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def shown(backbone, subject):
    """Its inputs, and the prompts that it may be tuned on."""
    backbone.rng.seed(0)
    lessons = (
        [backbone.lessons(subject, 0)[0] for _ in range(8)] if hasattr(backbone, "lessons") else []
    )
    return plain([backbone.inputs(subject), [lesson.prompt for lesson in lessons]])


def everything_shown(backbone):
    return [plain(backbone.inputs(subject)) for subject in range(len(backbone.task))]


def changed(task, labels=None, more_edges=()):
    """The same subjects, built afresh from other labels or more edges."""
    labels = task.labels if labels is None else labels
    extra = torch.tensor(more_edges, dtype=torch.long).view(-1, 2).T
    graph = replace(task.graph, edge_index=torch.cat([task.graph.edge_index, extra], dim=1))
    views = build_views(graph, Transforms())
    if task.is_link:
        return LinkTask(PairFeatures(graph, views), task.codes, task.coded(labels))
    return NodeTask(graph, QuickModel(views, labels, task.quick.name_heads), task.answers)


def test_changing_the_hidden_labels_changes_no_input_and_no_second_opinion(
    new, split_of, task_name
):
    benchmark, split = split_of(task_name)
    hidden = [benchmark.ids[node] for node in benchmark.divided(None)[0].subjects]
    relabelled, other = split_of(task_name, relabel=hidden)
    assert (relabelled.truth.classes != benchmark.truth.classes).sum() == len(hidden) > 0
    assert everything_shown(new(other.task)) == everything_shown(new(split.task))
    assert torch.equal(other.task.quick.probabilities, split.task.quick.probabilities)


def test_the_inputs_are_those_of_a_graph_that_never_had_the_held_out_edges(
    new, split_of, models, tmp_path
):
    benchmark, split = split_of("link")
    task, ids = split.task, benchmark.ids
    held_out = pair_ends([code for code in task.codes.tolist() if code in benchmark.edges]).tolist()
    assert len(held_out) == len(task) / 2

    def inputs_from_file(name, without_edges):
        folder = write_toy_folder(tmp_path / name, without_edges=without_edges)
        graph = Splits(Benchmark(folder), models, folder, None).of("node", 0.1, 0).task.graph
        features = PairFeatures(graph, build_views(graph, Transforms()))
        return everything_shown(new(LinkTask(features, task.codes, task.coded(task.labels))))

    inputs = everything_shown(new(task))
    assert inputs_from_file("thinned", [{ids[a], ids[b]} for a, b in held_out]) == inputs
    assert inputs_from_file("whole", []) != inputs


def test_a_subject_never_sees_its_own_label(new, task):
    backbone = new(task)
    for row in range(4):
        classes = task.labels.classes.clone()
        classes[row] = (classes[row] + 1) % len(task.answers)
        subject, other = (
            int(task.labels.subjects[row]),
            new(changed(task, Labels(task.labels.subjects, classes))),
        )
        assert shown(other, subject) == shown(backbone, subject)
    assert shown(backbone, subject) != shown(backbone, subject - 1)


def test_pseudo_labels_reach_no_input(new, trained, task):
    backbone, pretrained, *_ = trained
    untuned = new(task)
    assert untuned.resume(pretrained)
    assert everything_shown(backbone) == everything_shown(untuned)


def test_a_pair_never_sees_its_own_edge(new, split_of):
    task = split_of("link")[1].task
    backbone = new(task)
    for subject in range(0, len(task), 9):
        linked = new(changed(task, more_edges=[task.ends(subject)]))
        assert linked.task.graph.neighbours.linked(*task.ends(subject))
        assert shown(linked, subject) == shown(backbone, subject)
    # Any other edge at one of its ends does show.
    others = [(task.ends(0)[0], node) for node in range(90) if node not in task.ends(0)]
    assert shown(new(changed(task, more_edges=others)), 0) != shown(backbone, 0)


def test_training_ends_the_same_whether_or_not_its_pair_is_an_edge(new, split_of):
    """Label-free stages and side questions included."""
    task = split_of("link")[1].task
    labelled = task.coded(task.labels)
    alone = LinkTask(PairFeatures(task.graph, task.views), labelled.subjects[-1:], labelled)

    def weights(task):
        backbone = new(task)
        backbone.pretrain()
        backbone.tune(Examples(task.labels, torch.ones(1)))
        return dict(backbone.trained.named_parameters())

    torch.testing.assert_close(weights(changed(alone, more_edges=[alone.ends(0)])), weights(alone))


def test_frozen_weights_stay_frozen_and_the_others_move(trained, models):
    backbone, before, frozen, _ = trained
    after, tuned = backbone.trained.state_dict(), TUNED[backbone.setup.config.backbone]
    moved = [name for name in after if not torch.equal(after[name].cpu(), before[name])]
    assert all(name.startswith((*tuned, "rate_share")) for name in moved)
    assert all(any(name.startswith(part) for name in moved) for part in tuned[:2])
    network = models.language_model.network
    assert (fingerprint(network), fingerprint(models.text_encoder._model)) == frozen
    assert not any(
        "lora" in name or value.requires_grad for name, value in network.named_parameters()
    )


def test_saved_weights_reload_to_the_same_predictions(new, trained, task):
    backbone, reloaded = trained[0], new(task)
    expected = backbone.predict()
    assert not torch.allclose(reloaded.predict().probabilities, expected.probabilities, atol=1e-3)
    assert reloaded.resume(safetensors.torch.load(safetensors.torch.save(backbone.state_dict())))
    torch.testing.assert_close(vars(reloaded.predict()), vars(expected), equal_nan=True)


def test_the_backbone_answers_for_its_pool_and_no_further(trained):
    backbone = trained[0]
    answered = (~backbone.predict().confidence.isnan()).nonzero()[:, 0]
    assert sorted(backbone.pool.tolist()) == answered.tolist()
    assert len(answered) == 40 < len(backbone.task)


def test_progress_rises_to_its_end(trained):
    fractions = [fraction for _, fraction, _ in trained[3]]
    assert fractions == sorted(fractions)
    assert fractions[len(fractions) // 2] < fractions[-1] == pytest.approx(1, abs=0.02)


def test_tuning_raises_the_likelihood_of_the_labels(new, task):
    backbone, labels = new(task), task.labels

    def loss():
        probabilities = backbone.answer(labels.subjects).probabilities
        return -probabilities[torch.arange(len(labels)), labels.classes].log().mean()

    before = loss()
    backbone.fit(Examples(labels, torch.ones(len(labels))))
    assert loss() < before
