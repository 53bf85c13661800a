"""Algorithm 1."""

from collections.abc import Iterator
from dataclasses import dataclass

from sitgraph_core.backbones.base import Backbone
from sitgraph_core.examples import Responses
from sitgraph_core.graph import Labels
from sitgraph_core.policies import Policy


@dataclass(frozen=True)
class Iteration:
    responses: Responses
    pseudo_labels: Labels
    exhausted: bool


def self_train(
    backbone: Backbone, policy: Policy, labels: Labels, pseudo_labels: Labels, rounds: int
) -> Iterator[Iteration]:
    """D_L is `labels` with `pseudo_labels`: none at first, or an earlier call's last."""
    for _ in range(rounds):  # line 3
        backbone.fit(policy.examples(labels, pseudo_labels))  # line 4
        responses = backbone.predict()  # lines 5 to 8
        pseudo_labels = policy.pseudo_labels(responses, labels, pseudo_labels)  # lines 9 and 10
        exhausted = len(labels) + len(pseudo_labels) == len(responses)  # V_U = ∅
        yield Iteration(responses, pseudo_labels, exhausted)
        if exhausted:
            return
