"""Failures whose message is written for the operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_out_of_memory(error: BaseException) -> bool:
    """Torch's CPU allocator raises a plain RuntimeError, so only its words tell."""
    words = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    said = isinstance(error, RuntimeError) and any(each in str(error) for each in words)
    return said or isinstance(error, MemoryError)


class ModelError(Exception):
    """A pretrained model cannot be loaded or cannot do what is asked of it."""


@contextmanager
def loading(name: str, *, setting: str) -> Iterator[None]:
    """Turn any failure to load the model `name` into a `ModelError` that gives the remedy."""
    try:
        yield
    except Exception as error:  # The hub client, tokenizers and safetensors share no base class.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            cause = "there is no such folder."
        raise ModelError(
            f"The model {name!r} could not be loaded. Set {setting}, or in a notebook the same "
            "field of `settings`, to a Hugging Face model that this machine can download, or to a "
            "local folder with safetensors weights. A service then needs a restart, and a request "
            f"for a round. Cause: {cause}"
        ) from error
