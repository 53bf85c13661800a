"""Running one trial: Algorithm 1, with the backbone's own answers scored on the test sample."""

import resource
import sys
import time
from dataclasses import replace
from typing import cast

import safetensors.torch
from sklearn.metrics import f1_score, roc_auc_score
from torch import Tensor

from sitgraph.workers.reproduce.benchmark import Split
from sitgraph.workers.reproduce.folder import Folder, Result, Scores, write_whole
from sitgraph.workers.reproduce.plan import Protocol, Trial
from sitgraph_core.backbones.base import Backbone, Part, Setup, build
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.graph import Labels
from sitgraph_core.models import Models
from sitgraph_core.policies import choose_policy
from sitgraph_core.progress import Progress
from sitgraph_core.self_training import self_train
from sitgraph_core.tasks import NodeTask

_NO_THRESHOLD = -1e9


def run_trial(
    trial: Trial,
    split: Split,
    protocol: Protocol,
    models: Models,
    folder: Folder,
    progress: Progress,
) -> Result:
    setup = _setup(trial, split, protocol, models, progress)
    backbone, started = build(setup), time.perf_counter()
    if backbone.has_pretraining:
        _pretrain(backbone, trial, folder)
    pretrained = time.perf_counter()

    quick, test, policy = setup.task.quick, split.test, choose_policy(backbone)
    pseudo_labels = policy.start(quick.labels, Labels.of({}), same_labels=False).without(test)
    for number in range(1, protocol.rounds + 1):
        # Where no pseudo-labels would be used, the pool need not be scored.
        if trial.arm == "vanilla" or number == protocol.rounds:
            backbone.fit(policy.examples(quick.labels, pseudo_labels))
        else:
            [iteration] = self_train(backbone, policy, quick.labels, pseudo_labels, rounds=1)
            left = iteration.pseudo_labels
            pseudo_labels = policy.start(quick.labels, left, same_labels=True).without(test)
    return Result(
        scores=score(backbone.answer(test.subjects).probabilities, test),
        quick_accuracy=score(quick.probabilities[test.subjects], test)["accuracy"],
        pseudo_labels=len(pseudo_labels),
        pretraining_seconds=pretrained - started,
        seconds=time.perf_counter() - pretrained,
        peak_bytes=_peak_bytes(),
    )


def score(probabilities: Tensor, test: Labels) -> Scores:
    answers = probabilities.argmax(dim=1)
    shares = {
        "accuracy": (answers == test.classes).float().mean(),
        "macro-F1": f1_score(test.classes, answers, labels=test.classes.unique(), average="macro"),
    }
    if probabilities.shape[1] == len(test.classes.unique()) == 2:
        odds = probabilities.double().clamp(min=1e-300).log().diff(dim=1)[:, 0]
        shares["AUC"] = roc_auc_score(test.classes, odds)
    return {name: 100 * float(share) for name, share in shares.items()}


def _setup(
    trial: Trial, split: Split, protocol: Protocol, models: Models, progress: Progress
) -> Setup:
    task = split.task
    if (trial.backbone, trial.without) == ("sit", "gnn"):
        assert isinstance(task, NodeTask)
        task = NodeTask(task.graph, task.quick.text_only(), task.answers)
    # With no language model to run, it can answer for all. A pool would also bend Figure 3.
    whole = trial.backbone == "graphclip" or not protocol.pool_size
    config = Config.model_validate(
        {
            "backbone": trial.backbone,
            "task": trial.task,
            "policy": "guarded" if trial.arm == "guarded" else "paper",
            "seed": trial.seed,
            "threshold": _NO_THRESHOLD if trial.without == "filter" else protocol.threshold,
            "pool_size": len(task) if whole else protocol.pool_size,
        }
    )
    without = None if trial.without in ("", "filter") else cast(Part, trial.without)
    return Setup(task, config, models, progress, held_out=split.test.subjects, without=without)


def _pretrain(backbone: Backbone, trial: Trial, folder: Folder) -> None:
    """The label-free stages run once, for all seeds, ratios and arms."""
    setup = backbone.setup
    part = trial.without if trial.without in ("gnn", "projector") else "whole"
    path = folder.path / f"{trial.task}, {trial.backbone}, {part}.safetensors"
    if not path.exists():
        # Another instance, so that it makes no difference which trial came first.
        first = build(replace(setup, config=setup.config.model_copy(update={"seed": 0})))
        first.pretrain()
        write_whole(path, safetensors.torch.save(first.state_dict()))
    if not backbone.resume(safetensors.torch.load(path.read_bytes())):
        raise ModelError(f"{path} does not fit {trial.backbone} any more. Delete its folder.")


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
