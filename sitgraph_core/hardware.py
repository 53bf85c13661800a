"""The device, the number format and the defaults that suit them."""

from dataclasses import dataclass

import torch

from sitgraph_core.config import ModelSettings
from sitgraph_core.errors import ModelError


@dataclass(frozen=True)
class Defaults:
    language_model: str
    text_encoder_tokens: int
    prefix_cache_bytes: int
    batch_tokens: int


DEFAULTS = {
    # Batches of 1,024 tokens keep a CPU's activations in its caches.
    "cpu": Defaults("HuggingFaceTB/SmolLM2-135M-Instruct", 96, 896 * 2**20, 1024),
    "cuda": Defaults("HuggingFaceTB/SmolLM2-360M-Instruct", 256, 4 * 2**30, 8192),
}


@dataclass(frozen=True)
class Hardware:
    """With `integers`, the text encoder may use them. The language model would lose too much."""

    device: torch.device
    dtype: torch.dtype
    integers: bool = False

    @classmethod
    def detect(cls, settings: ModelSettings) -> Hardware:
        best = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(best if settings.device == "auto" else settings.device)
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise ModelError(
                f"There is no GPU {settings.device}. Set SITGRAPH_DEVICE or --device to auto, or "
                "install a CUDA build of torch. Then restart the service and request a round."
            )
        if settings.precision != "auto":
            return cls(device, getattr(torch, settings.precision))
        if _has_native_bfloat16(device):
            return cls(device, torch.bfloat16)
        return cls(device, torch.float32, integers=_has_fast_integers(device))

    @property
    def defaults(self) -> Defaults:
        return DEFAULTS[self.device.type]


def _has_native_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is emulated and several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _has_fast_integers(device: torch.device) -> bool:
    has_kernels = device.type == "cpu" and torch.backends.mkldnn.is_available()
    return has_kernels and bool(torch.cpu.get_capabilities().get("avx2"))
