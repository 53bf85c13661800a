"""Python's, NumPy's and pandas' values in the types of JSON. Neither library is imported."""

import math
import os
import sys
from collections.abc import Iterable, Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

from sitgraph_client.errors import InvalidInput


def is_a(value: object, module: str, name: str) -> bool:
    """Nobody holds an object of a library that has not been imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def plain(value: Any) -> Any:
    """What stands for no value becomes None. Integers keep every digit."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        # As text, infinity is refused where a number is needed, rather than taken for a gap.
        return None if math.isnan(value) else value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if is_a(value, "numpy", "datetime64"):
        return plain(value.astype("datetime64[us]").item())
    if is_a(value, "numpy", "floating"):
        return plain(float(value))
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def listed(ids: Any) -> list[Any]:
    """One id is not taken for its characters, nor a table for the names of its columns."""
    if isinstance(ids, Mapping) or is_a(ids, "pandas", "DataFrame"):
        raise InvalidInput(f"Give the ids as a list or one column, not as a {type(ids).__name__}.")
    return [ids] if isinstance(ids, str | bytes) or not isinstance(ids, Iterable) else list(ids)


def local_path(path: Any) -> Path:
    # Path's own method raises on a name such as ~$posts.xlsx.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
