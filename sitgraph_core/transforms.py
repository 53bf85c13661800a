"""What is fitted to a graph once and then kept: vocabularies, means and bases."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from sitgraph_core.sampling import fixed_sample

# Enough to settle means and a few hundred axes, however large the graph.
_MAX_FITTED_ROWS = 50_000


def fitting_rows(size: int) -> Tensor:
    return fixed_sample(size, _MAX_FITTED_ROWS).sort().values


class Transforms(dict[str, Tensor]):
    """Trained weights mean something only in the basis they were trained in, so it is stored."""

    def fitted(self, name: str, fit: Callable[[], Tensor | np.ndarray]) -> Tensor:
        if name not in self:
            self[name] = torch.as_tensor(fit()).contiguous()
        return self[name]
