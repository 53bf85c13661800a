"""Bounding work on large inputs without making results vary from run to run."""

import torch
from torch import Tensor


def fixed_sample(size: int, limit: int, seed: int = 0) -> Tensor:
    """At most `limit` of the numbers below `size`, in a random order that the seed fixes."""
    return torch.randperm(size, generator=torch.Generator().manual_seed(seed))[:limit]
