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
    """What a round leaves to the next. `weights` is None if there are none that fit."""

    weights: dict[str, Tensor] | None
    pseudo_labels: Labels
    policy: str | None

    @classmethod
    def initial(cls) -> "Checkpoint":
        return cls(None, Labels.of({}), None)


@dataclass(frozen=True)
class Outcome:
    """`exhausted` means V_U = ∅.

    With an `objection`, `predictions` are the quick model's and no round should use `checkpoint`.
    """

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
    number: int,
) -> Outcome:
    """Rounds run one at a time, so that each can be published, cancelled or given new labels."""
    quick = QuickModel(views, labels, len(reader.instruction.answers))
    second_opinion = quick.probabilities()
    as_written = config.policy == "paper"
    policy = Paper(config.threshold) if as_written else Guarded(config.threshold, second_opinion)
    generator = torch.Generator().manual_seed(config.seed + number * 1_000_003)
    backbone: Backbone = Sit(texts, quick, reader, generator, progress, exhaustive=as_written)

    # Algorithm 1 starts from S = ∅, not from what another policy chose.
    carried = previous.pseudo_labels if previous.policy == config.policy else Labels.of({})
    # A correction can take a class's last label, and its pseudo-labels go with it.
    carried = carried[quick.has_label[carried.classes]].without(labels)
    progress.expect(backbone.round_cost(len(labels + carried), pretrain=previous.weights is None))
    if previous.weights is None:
        backbone.pretrain()
    else:
        backbone.load_state_dict(previous.weights)
    [iteration] = self_train(backbone, policy, labels, carried, rounds=1)

    predictions = Predictions.of_round(iteration.responses, second_opinion, config)
    reason = (
        objection(predictions.probabilities, second_opinion) if config.promote == "gated" else None
    )
    return Outcome(
        checkpoint=Checkpoint(backbone.state_dict(), iteration.pseudo_labels, config.policy),
        predictions=Predictions.quick(second_opinion) if reason else predictions,
        objection=reason,
        pseudo_label_confidence=iteration.responses.confidence_in(iteration.pseudo_labels),
        exhausted=iteration.exhausted,
    )
