"""From the numbers that nodes are stored by, which have holes, to rows of tensors and back."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sitgraph_core.graph import Labels
from sitgraph_core.links.pairs import BASE


@dataclass(frozen=True)
class Numbering:
    """`numbers` has each row's, in rising order. A subject is a node, or the code of a pair."""

    numbers: Tensor

    def has(self, subjects: Tensor) -> Tensor:
        return self.stored(self.rows(subjects)) == subjects

    def rows(self, subjects: Tensor) -> Tensor:
        """Meaningless for a subject that it lacks."""
        ends = torch.searchsorted(self.numbers, _ends(subjects)).clamp(max=len(self.numbers) - 1)
        return _joined(ends, subjects)

    def stored(self, subjects: Tensor) -> Tensor:
        return _joined(self.numbers[_ends(subjects)], subjects)

    def labels_by_row(self, labels: Labels) -> Labels:
        present = labels[self.has(labels.subjects)]
        return Labels(self.rows(present.subjects), present.classes)


def _ends(subjects: Tensor) -> Tensor:
    return torch.stack([subjects // BASE, subjects % BASE])


def _joined(ends: Tensor, like: Tensor) -> Tensor:
    return ends[0] * BASE * (like >= BASE) + ends[1]
