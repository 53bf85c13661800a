"""Which nodes to label next.

The most useful label is the one that most lowers the quick model's variance on the nodes it doubts.
Variance does not depend on the answer, so a batch can be chosen one node at a time as if the
earlier ones were already labelled, which is what makes it diverse.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.quick import QuickModel
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.trust import Trust
from sitgraph_core.views import Views

_CANDIDATES, _TARGETS = 768, 1024
# Above this mean cosine of the text views, an expert would be reading the same thing twice.
_DUPLICATE = 0.95
_MAX_COMPARED_LABELS = 4096
_SEARCH_DEPTH = 10


@dataclass(frozen=True)
class Choice:
    node: int
    reason: str


class Selector:
    """Chooses among the nodes that are neither `labelled` nor `reserved`, which teach nothing.

    `quick` is None until two classes have labels.
    """

    def __init__(
        self,
        views: Views,
        name_heads: Tensor,
        classes: list[str],
        labelled: Tensor,
        reserved: Tensor,
        quick: QuickModel | None,
        seed: int,
    ) -> None:
        self._views, self._name_heads, self._classes = views, name_heads, classes
        self._labelled, self._quick = labelled, quick
        self._seed = (seed * 1_000_003 + len(labelled)) % 2**63
        self._texts = views.text_only()
        order = fixed_sample(len(views.x), len(views.x), self._seed)
        is_free = torch.ones(len(order), dtype=torch.bool)
        is_free[labelled] = is_free[reserved] = False
        self._unlabelled = order[is_free[order]]

    def most_useful(self, count: int) -> list[Choice]:
        if not len(self._unlabelled):
            return []
        doubt = self._doubt()
        generator = torch.Generator().manual_seed(self._seed)
        size = min(_CANDIDATES, len(self._unlabelled))
        drawn = torch.multinomial(doubt[self._unlabelled] ** 2, size, generator=generator)
        candidates, targets = self._fresh(self._unlabelled[drawn]), self._unlabelled[:_TARGETS]
        value = doubt[targets]
        if self._quick:
            probabilities = self._quick.probabilities
            value = value * _same_dilemma(probabilities[candidates], probabilities[targets])
        chosen = self._reduce_variance(candidates, targets, value, count)
        return [Choice(node, self._why_useful(node)) for node in chosen]

    def most_likely(self, class_number: int, count: int) -> list[Choice]:
        """By the quick model, or by the class's name and description until there is one."""
        name = self._classes[class_number]
        if self._quick and self._quick.counts[class_number]:
            scores = self._quick.probabilities[:, class_number]
            reason = "The quick model gives {name} {score:.0%}."
        else:
            scores = self._views.x @ self._name_heads[0, :, class_number]
            reason = "Its text is near to the name or description of {name}."
        depth = min(_SEARCH_DEPTH * count, len(self._unlabelled))
        best = self._unlabelled[scores[self._unlabelled].topk(depth).indices]
        return [
            Choice(node, reason.format(name=name, score=float(scores[node])))
            for node in self._distinct(self._fresh(best), count)
        ]

    def at_random(self, count: int) -> list[Choice]:
        return [Choice(node, "Drawn at random.") for node in self._unlabelled[:count].tolist()]

    def _doubt(self) -> Tensor:
        """The expected squared error of each node's probabilities."""
        if self._quick is None:
            return torch.ones(len(self._views.x))
        return (1 - self._quick.probabilities.square().sum(dim=1)).clamp(min=1e-4)

    def _reduce_variance(
        self, candidates: Tensor, targets: Tensor, value: Tensor, count: int
    ) -> Iterator[int]:
        """value: [candidates, targets], what it is worth to lower that variance by that label."""
        trust = self._quick.trust if self._quick else Trust.prior(self._views)
        x, scale = self._views.x, trust.scale(self._views)
        known = (x[self._labelled] * scale).double()
        precision = known.T @ known / trust.noise + torch.eye(len(scale))
        factor = torch.linalg.cholesky(precision).float()

        def whitened(nodes: Tensor) -> Tensor:
            """Rows whose inner products are the posterior covariances."""
            return torch.linalg.solve_triangular(factor.T, x[nodes] * scale, upper=True, left=False)

        rows = whitened(candidates)
        with_targets, among = rows @ whitened(targets).T, rows @ rows.T
        duplicates = self._duplicates(candidates, candidates)
        available = torch.ones(len(candidates), dtype=torch.bool)
        for _ in range(count):
            if not available.any():
                return
            variance = among.diagonal() + trust.noise
            gain = torch.linalg.vecdot(with_targets * value, with_targets) / variance
            best = int(gain.where(available, -1).argmax())
            yield int(candidates[best])
            available &= ~duplicates[best]
            available[best] = False
            step = among[best] / variance[best]
            with_targets.addr_(step, with_targets[best].clone(), alpha=-1)
            among.addr_(step, among[best].clone(), alpha=-1)

    def _why_useful(self, node: int) -> str:
        if self._quick is None:
            return "Typical of a part of the graph that no label covers."
        (first, second), classes = self._quick.probabilities[node].topk(2)
        likeliest, runner_up = (self._classes[number] for number in classes)
        if first < 3 * second:
            return (
                f"Torn between {likeliest} ({first:.0%}) and {runner_up} ({second:.0%}), "
                "like many nodes near it."
            )
        return f"Probably {likeliest} ({first:.0%}), but few labels cover the nodes near it."

    def _duplicates(self, these: Tensor, those: Tensor) -> Tensor:
        x = self._texts.x
        return x[these] @ x[those].T > _DUPLICATE * len(self._texts.names)

    def _fresh(self, nodes: Tensor) -> Tensor:
        """Without near-duplicates of labelled nodes, unless nothing else is left."""
        labelled = self._labelled[fixed_sample(len(self._labelled), _MAX_COMPARED_LABELS)]
        fresh = nodes[~self._duplicates(nodes, labelled).any(dim=1)]
        return fresh if len(fresh) else nodes

    def _distinct(self, nodes: Tensor, count: int) -> list[int]:
        """The first `count` that repeat no earlier one."""
        kept: list[int] = []
        for batch in nodes.split(2 * count):
            if len(kept) >= count:
                break
            both = torch.cat([torch.tensor(kept, dtype=torch.long), batch])
            repeats = self._duplicates(batch, both).tril(len(kept) - 1).any(dim=1)
            kept += batch[~repeats].tolist()
        return kept[:count]


def _same_dilemma(these: Tensor, those: Tensor) -> Tensor:
    """Near 1 for nodes torn between the same classes: the cosine of their diag(p) - ppᵀ."""
    p, q = these.double(), those.double()
    products = p @ q.T - p.square() @ q.T - p @ q.square().T + (p @ q.T).square()

    def lengths(rows: Tensor) -> Tensor:
        squares = rows.square().sum(dim=1)
        return (squares - 2 * rows.pow(3).sum(dim=1) + squares.square()).clamp(min=1e-9).sqrt()

    return (products / lengths(p)[:, None] / lengths(q)).clamp(1e-6, 1).float()
