"""One round from start to finish: an iteration of Algorithm 1, its predictions and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.backbones.base import Backbone
from sitgraph_core.backbones.sit import Sit
from sitgraph_core.config import Config
from sitgraph_core.graph import Labels
from sitgraph_core.language.reader import Reader
from sitgraph_core.policies import Guarded, Paper, Policy
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.self_training import self_train
from sitgraph_core.serving import Predictions
from sitgraph_core.verdicts import is_settled, objection


@dataclass(frozen=True)
class Checkpoint:
    """What a round leaves to the next.

    `weights` is None if there are none that fit. `answers` is its class for each subject, and must
    be None once the labels have changed.
    """

    weights: dict[str, Tensor] | None
    pseudo_labels: Labels
    answers: Tensor | None
    policy: str | None

    @classmethod
    def initial(cls) -> "Checkpoint":
        return cls(None, Labels.of({}), None, None)


@dataclass(frozen=True)
class Outcome:
    """`settled` means that another round on these labels would change nothing, or V_U = ∅.

    With an `objection`, no round should use `checkpoint`.
    """

    checkpoint: Checkpoint
    predictions: Predictions
    objection: str | None
    pseudo_label_confidence: Tensor
    settled: bool


def run_round(
    texts: Sequence[str],
    quick: QuickModel,
    config: Config,
    reader: Reader,
    previous: Checkpoint,
    progress: Progress,
    number: int,
) -> Outcome:
    """Rounds run one at a time, so that each can be published, cancelled or given new labels."""
    labels, as_written = quick.labels, config.policy == "paper"
    policy: Policy = (
        Paper(config.threshold) if as_written else Guarded(config.threshold, quick.probabilities)
    )
    generator = torch.Generator().manual_seed(config.seed + number * 1_000_003)
    backbone: Backbone = Sit(texts, quick, reader, generator, progress, exhaustive=as_written)

    # Algorithm 1 starts from S = ∅, not from what another policy chose.
    if previous.policy != config.policy:
        previous = Checkpoint(previous.weights, Labels.of({}), None, None)
    carried = policy.start(labels, previous.pseudo_labels, same_labels=previous.answers is not None)
    resumed = previous.weights is not None and backbone.resume(previous.weights)
    progress.expect(backbone.round_cost(len(labels + carried), pretrain=not resumed))
    if not resumed:
        backbone.pretrain()
    [iteration] = self_train(backbone, policy, labels, carried, rounds=1)

    predictions = Predictions.of_round(iteration.responses, quick.probabilities, config)
    answers = predictions.classes
    before = quick.probabilities.argmax(dim=1) if previous.answers is None else previous.answers
    judged = config.promote != "always"
    return Outcome(
        checkpoint=Checkpoint(
            backbone.state_dict(), iteration.pseudo_labels, answers, config.policy
        ),
        predictions=predictions,
        objection=objection(answers, quick.probabilities, labels) if judged else None,
        pseudo_label_confidence=iteration.responses.confidence_in(iteration.pseudo_labels),
        settled=iteration.exhausted or (not as_written and is_settled(answers, before)),
    )
