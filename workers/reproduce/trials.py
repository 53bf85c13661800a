"""Running one trial: Algorithm 1, with the backbone's own answers scored on the test sample."""

import resource
import sys
import time
from typing import cast

import safetensors.torch
from sklearn.metrics import f1_score, roc_auc_score
from torch import Tensor

from sitgraph.workers.reproduce.benchmark import Split
from sitgraph.workers.reproduce.folder import Folder, Result, Scores, write_whole
from sitgraph.workers.reproduce.plan import Protocol, Trial
from sitgraph_core.backbones.base import Backbone, Part, Setup, build
from sitgraph_core.config import Config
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
    backbone = build(_setup(trial, split, protocol, models, progress))
    started = time.perf_counter()
    _pretrain(backbone, trial, folder)
    pretrained = time.perf_counter()

    quick, test = backbone.task.quick, split.test
    policy = choose_policy(backbone)
    pseudo_labels = policy.start(quick.labels, Labels.of({}), same_labels=False).without(test)
    scores = {"quick": score(quick.probabilities[test.subjects], test)}

    def own_scores() -> Scores:
        return score(backbone.answer(test.subjects).probabilities, test)

    for number in range(1, protocol.rounds):
        [iteration] = self_train(backbone, policy, quick.labels, pseudo_labels, rounds=1)
        pseudo_labels = policy.start(
            quick.labels, iteration.pseudo_labels, same_labels=True
        ).without(test)
        # As written, the first iteration has only the labels to learn from.
        if number == 1 and trial.policy == "paper":
            scores["vanilla"] = own_scores()
    # The last iteration's pseudo-labels would teach nothing, so its pool is not scored.
    backbone.fit(policy.examples(quick.labels, pseudo_labels))
    scores[trial.policy] = own_scores()
    return Result(
        scores,
        len(pseudo_labels),
        pretrained - started,
        time.perf_counter() - pretrained,
        _peak_bytes(),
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
    config = Config.model_validate(
        {
            "backbone": trial.backbone,
            "task": trial.task,
            "policy": trial.policy,
            "seed": trial.seed,
            "threshold": _NO_THRESHOLD if trial.without == "filter" else protocol.threshold,
            "pool_size": protocol.pool_size or len(task),
        }
    )
    without = None if trial.without in ("", "filter") else cast(Part, trial.without)
    return Setup(task, config, models, progress, held_out=split.test.subjects, without=without)


def _pretrain(backbone: Backbone, trial: Trial, folder: Folder) -> None:
    """The label-free stages run once, for all seeds, ratios and policies."""
    if not backbone.has_pretraining:
        return
    part = trial.without if trial.without in ("gnn", "projector") else "whole"
    path = folder.path / f"{trial.task}, {trial.backbone}, {part}.safetensors"
    if not (path.exists() and backbone.resume(safetensors.torch.load(path.read_bytes()))):
        backbone.pretrain()
        write_whole(path, safetensors.torch.save(backbone.state_dict()))


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
