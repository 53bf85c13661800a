"""Backbones by name: ours, and those of other packages. Listing them loads no torch."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

GROUP = "sitgraph.backbones"
_CLASSES = ("Sit", "GraphGpt", "InstructGraph", "Llaga", "InstructGlm", "MuseGraph", "GraphClip")
BUILT_IN = tuple(name.lower() for name in _CLASSES)


@cache
def installed() -> dict[str, EntryPoint]:
    """Another package cannot take the place of one of ours."""
    ours = [
        EntryPoint(name, f"{__package__}.{name}:{class_name}", GROUP)
        for name, class_name in zip(BUILT_IN, _CLASSES, strict=True)
    ]
    others = [point for point in entry_points(group=GROUP) if point.name not in BUILT_IN]
    return {point.name: point for point in ours + others}


def not_installed(name: str) -> str | None:
    """What to tell a user who names a backbone that is not there."""
    if name in installed():
        return None
    return f"there is no backbone {name!r}. Choose one of {', '.join(installed())}."
