"""One round from start to finish: an iteration of Algorithm 1, its predictions and the verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from sitgraph_core.backbones.base import Backbone, Setup, Weights, build
from sitgraph_core.config import Config
from sitgraph_core.examples import Head
from sitgraph_core.graph import Labels
from sitgraph_core.models import Models
from sitgraph_core.policies import choose_policy
from sitgraph_core.self_training import self_train
from sitgraph_core.serving import Predictions, blended, model_name
from sitgraph_core.tasks import Task
from sitgraph_core.verdicts import is_settled, objection


@dataclass(frozen=True)
class Checkpoint:
    """What a round leaves to the next.

    `weights` is None if there are none that fit. `answers` is its class for each subject, and must
    be None once the labels have changed.
    """

    weights: Weights | None
    pseudo_labels: Labels
    answers: Tensor | None
    policy: str | None

    @classmethod
    def initial(cls) -> Checkpoint:
        return cls(None, Labels.of({}), None, None)


@dataclass(frozen=True)
class Outcome:
    """`settled` means that another round on these labels would change nothing, or V_U = ∅.

    With an `objection`, no round should use `checkpoint`. `stand_in` scores a pair that the round
    never saw.
    """

    checkpoint: Checkpoint
    predictions: Predictions
    objection: str | None
    pseudo_label_confidence: Tensor
    settled: bool
    stand_in: Head
    stand_in_name: str


def run_round(
    backbone: Backbone,
    previous: Checkpoint,
    keep_pretrained: Callable[[Weights], None] = lambda _: None,
) -> Outcome:
    """Rounds run one at a time, so that each can be published, cancelled or given new labels."""
    config, quick = backbone.setup.config, backbone.task.quick
    labels, policy = quick.labels, choose_policy(backbone)

    # Algorithm 1 starts from S = ∅, not from what another policy chose.
    if previous.policy != config.policy:
        previous = Checkpoint(previous.weights, Labels.of({}), None, None)
    carried = policy.start(labels, previous.pseudo_labels, same_labels=previous.answers is not None)
    resumed = previous.weights is not None and backbone.resume(previous.weights)
    backbone.progress.expect(backbone.round_cost(len(labels + carried), pretrain=not resumed))
    if not resumed and backbone.has_pretraining:
        backbone.pretrain()
        keep_pretrained(backbone.state_dict())
    [iteration] = self_train(backbone, policy, labels, carried, rounds=1)

    predictions = Predictions.of_round(
        iteration.responses, quick.probabilities, config, backbone.stand_in_name
    )
    answers, pool = predictions.classes, backbone.pool
    before = quick.probabilities.argmax(dim=1) if previous.answers is None else previous.answers
    unchanged = not backbone.setup.as_written and all(
        is_settled(answers[part], before[part]) for part in (slice(None), pool)
    )
    return Outcome(
        checkpoint=Checkpoint(
            backbone.state_dict(), iteration.pseudo_labels, answers, config.policy
        ),
        predictions=predictions,
        objection=None
        if config.promote == "always"
        else objection(answers, quick.probabilities, labels, pool),
        pseudo_label_confidence=iteration.responses.confidence_in(iteration.pseudo_labels),
        settled=iteration.exhausted or unchanged,
        stand_in=Head(
            *(
                blended(*parts, config)
                for parts in zip(backbone.stand_in, backbone.quick_head, strict=True)
            )
        ),
        stand_in_name=model_name(config, backbone.stand_in_name),
    )


def run_series(task: Task, config: Config, models: Models) -> tuple[Predictions, list[str]]:
    """What a service would come to serve after `config.rounds`, and why any was withheld."""
    served, checkpoint = Predictions.quick(task.quick.probabilities), Checkpoint.initial()
    objections = []
    for number in range(1, config.rounds + 1):
        outcome = run_round(build(Setup(task, config, models, round_number=number)), checkpoint)
        if outcome.objection:
            objections.append(outcome.objection)
        else:
            served, checkpoint = outcome.predictions, outcome.checkpoint
        if outcome.settled:
            break
    return served, objections
