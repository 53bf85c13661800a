"""Scoring a large pool in shards: the round's side, and a helper's."""

import secrets
from dataclasses import replace

import safetensors.torch
import torch
from torch import Tensor

from sitgraph.app.tables import Scoring
from sitgraph.workers.leases import Lease, LeaseLost
from sitgraph.workers.shards import Declined, Request, share_out
from sitgraph.workers.snapshot import Snapshot, take_snapshot
from sitgraph.workers.workbench import Workbench
from sitgraph_core.backbones.base import Backbone, Setup, build
from sitgraph_core.config import Config
from sitgraph_core.graph import Labels
from sitgraph_core.latest import Latest
from sitgraph_core.progress import Progress

# A smaller pool is done before a helper has loaded the graph and read the texts.
MIN_SHARDS = 16
# A helper must match these answers, which shows up what no identity tells, such as other code.
_PROBES, _PROBE_TOLERANCE = 8, 0.03
_QUESTION = ("classes", "descriptions", "label_version")
_EXTRAS = ("_label_subjects", "_label_classes", "_probes", "_answers")


def score_in_shards(
    lease: Lease,
    snapshot: Snapshot,
    graph_version: int,
    shard_size: int,
    backbone: Backbone,
    subjects: Tensor,
) -> Tensor:
    """`backbone.log_likelihoods`, in the same shards however many workers there are."""
    if len(subjects) <= MIN_SHARDS * shard_size:
        return backbone.log_likelihoods(subjects)
    scoring = _publish(lease, snapshot, graph_version, backbone, subjects[:_PROBES])
    requests = [
        {"scoring": scoring, "subjects": part.tolist()} for part in subjects.split(shard_size)
    ]
    results = share_out(
        lease, requests, lambda request: _score(backbone, request), backbone.progress, "scoring"
    )
    return torch.cat([torch.tensor(result) for result in results])


@torch.no_grad()
def _score(backbone: Backbone, request: Request) -> list[list[float]]:
    return backbone.log_likelihoods(torch.tensor(request["subjects"])).tolist()


def _publish(
    lease: Lease, snapshot: Snapshot, graph_version: int, backbone: Backbone, probes: Tensor
) -> str:
    labels = snapshot.labels
    extras = labels.subjects, labels.classes, probes.clone(), backbone.log_likelihoods(probes).cpu()
    scoring = Scoring(
        key=lease.job.key,
        id=secrets.token_hex(8),
        question={name: getattr(snapshot.question, name) for name in _QUESTION}
        | {"graph_version": graph_version},
        identity=backbone.scoring_identity,
        tensors=safetensors.torch.save(
            backbone.state_dict() | dict(zip(_EXTRAS, extras, strict=True))
        ),
    )
    with lease.write() as (session, _):
        session.merge(scoring)
    return scoring.id


class Helper:
    """Keeps a copy of the round's backbone from one of its shards to the next."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench, self._backbones = workbench, Latest[Backbone]()

    def score(
        self, lease: Lease, round_key: int, request: Request, progress: Progress
    ) -> list[list[float]]:
        backbone = self._backbones.get(request["scoring"], lambda: self._copy(lease, round_key))
        backbone.progress = progress
        return _score(backbone, request)

    def _copy(self, lease: Lease, round_key: int) -> Backbone:
        with lease.database.read() as session:
            if (scoring := session.get(Scoring, round_key)) is None:
                raise LeaseLost
            weights = safetensors.torch.load(scoring.tensors)
            latest = take_snapshot(session, lease.job.question_key, round_key)
        subjects, classes, probes, answers = map(weights.pop, _EXTRAS)
        # Labels may have come since the round began.
        snapshot = replace(latest, labels=Labels(subjects, classes))
        for name in _QUESTION:
            setattr(snapshot.question, name, scoring.question[name])
        version = scoring.question.get("graph_version", 0)
        if snapshot.question.graph.version != version:
            raise Declined

        bench, progress, round_ = self._workbench, Progress(lease.report), snapshot.round
        if (graph := bench.graph(lease, snapshot.question, progress)).version != version:
            raise Declined
        task = bench.task(lease, snapshot, graph)
        assert task is not None
        assert round_
        backbone = build(
            Setup(
                task,
                Config(**round_.config),
                bench.models(snapshot.question),
                progress,
                round_.number,
            )
        )
        if backbone.scoring_identity != scoring.identity or not backbone.resume(weights):
            raise Declined
        error = backbone.answer(probes).probabilities - answers.softmax(dim=1)
        if error.abs().max() > _PROBE_TOLERANCE:
            raise Declined
        return backbone
