"""A name for a model's weights that also works for a local folder, which has no revision."""

import hashlib

import torch

_SAMPLED_WEIGHTS = 256


def fingerprint(model: torch.nn.Module) -> str:
    """Hash a sample of every parameter, rounded so that float32 and bfloat16 copies agree."""
    digest = hashlib.sha256()
    for parameter in model.parameters():
        weights = parameter.detach().flatten()
        sample = weights[:: max(1, len(weights) // _SAMPLED_WEIGHTS)]
        digest.update(sample.bfloat16().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:12]
