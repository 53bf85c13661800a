"""One round from start to finish: the quick model, an iteration of Algorithm 1, the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Backbone
from sitgraph_core.backbones.sit import Sit
from sitgraph_core.config import Config
from sitgraph_core.graph import Labels
from sitgraph_core.language.reader import Reader
from sitgraph_core.policies import Guarded, Paper
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.self_training import self_train
from sitgraph_core.serving import Predictions, objection
from sitgraph_core.views import Views


@dataclass(frozen=True)
class Checkpoint:
    """What a round leaves to the next. `weights` is None if they suit another language model."""

    number: int
    weights: dict[str, Tensor] | None
    pseudo_labels: Labels

    @classmethod
    def initial(cls) -> "Checkpoint":
        return cls(0, None, Labels.of({}))


@dataclass(frozen=True)
class Outcome:
    """With an `objection`, `predictions` are the quick model's. `exhausted` means V_U = ∅."""

    checkpoint: Checkpoint
    predictions: Predictions
    objection: str | None
    pseudo_label_confidence: Tensor
    exhausted: bool


def run_round(
    texts: Sequence[str],
    views: Views,
    labels: Labels,
    config: Config,
    reader: Reader,
    previous: Checkpoint,
    progress: Progress,
) -> Outcome:
    quick = QuickModel(views, labels, len(reader.instruction.answers))
    second_opinion = quick.probabilities()
    if config.policy == "paper":
        policy: Paper | Guarded = Paper(config.threshold)
    else:
        policy = Guarded(config.threshold, second_opinion)
    pool = _pool(len(texts), labels, reader.pool_size, everything=config.policy == "paper")
    generator = torch.Generator().manual_seed(config.seed + previous.number * 1_000_003)
    backbone: Backbone = Sit(texts, quick, reader, pool, generator, progress)

    progress.expect(backbone.round_cost(pretrain=previous.weights is None))
    if previous.weights is None:
        backbone.pretrain()
    else:
        backbone.load_state_dict(previous.weights)
    carried = previous.pseudo_labels.without(labels)
    # A correction can take a class's last label, and its pseudo-labels go with it.
    carried = carried[quick.has_label[carried.classes]]
    [iteration] = self_train(backbone, policy, labels, carried, rounds=1)

    predictions = Predictions.of_round(iteration.responses, second_opinion, config)
    reason = (
        objection(predictions.probabilities, second_opinion) if config.promote == "gated" else None
    )
    return Outcome(
        checkpoint=Checkpoint(previous.number + 1, backbone.state_dict(), iteration.pseudo_labels),
        predictions=Predictions.quick(second_opinion) if reason else predictions,
        objection=reason,
        pseudo_label_confidence=iteration.responses.confidence_in(iteration.pseudo_labels),
        exhausted=iteration.exhausted,
    )


def _pool(num_nodes: int, labels: Labels, size: int, *, everything: bool) -> Tensor:
    """The nodes that the language model scores, those most worth caching first.

    The order is the same in every round, so that new labels displace few cached prefixes.
    """
    order = torch.randperm(num_nodes, generator=torch.Generator().manual_seed(0))
    labelled = order[torch.isin(order, labels.subjects)][: size // 2]
    order = torch.cat([labelled, order[~torch.isin(order, labelled)]])
    return order if everything else order[:size]
