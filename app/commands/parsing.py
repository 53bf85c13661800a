"""Types and options that several commands share."""

import argparse
import csv
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from sitgraph.app.errors import Invalid, quoted

Arguments = argparse.Namespace
AddParser = Callable[..., argparse.ArgumentParser]
# A parser's `add_argument`.
AddOption = Callable[..., object]
_LARGEST = 10_000_000


class StrictParser(argparse.ArgumentParser):
    """Refuses what would be passed over in silence: a repeat, or an unset variable's nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _StoreOnce)
        self.register("type", None, _filled)


class _StoreOnce(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        if flag and getattr(namespace, self.dest) is not self.default:
            raise argparse.ArgumentError(self, "may be given only once")
        setattr(namespace, self.dest, values)


def _filled(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("must not be empty")
    return text


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= _LARGEST:
            raise argparse.ArgumentTypeError(f"must be from {least} to {_LARGEST}")
        return int(text)

    return number


def seconds(text: str) -> float:
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError("must be at least 0")
    return float(text)


def path(text: str) -> Path:
    # Path's own method raises on a name such as ~$posts.xlsx.
    return Path(os.path.expanduser(_filled(text)))  # noqa: PTH111


def names(text: str) -> list[str]:
    """With commas between them, and quoted as in CSV if they hold one. `[]` is none."""
    lines = [] if text.strip() == "[]" else _filled(text).splitlines()
    return [name for row in csv.reader(lines, skipinitialspace=True) for name in row]


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be like NAME=VALUE")
    return name, value


def add_assignments(option: AddOption, flag: str, metavar: str, help: str) -> None:
    option(flag, type=assignment, action="append", default=[], metavar=metavar, help=help)


def assigned[T](assignments: Iterable[tuple[str, T]]) -> dict[str, T]:
    values: dict[str, T] = {}
    for name, value in assignments:
        if values.setdefault(name, value) != value:
            raise Invalid(f"{quoted(name)} is given two values. Keep one.")
    return values


def typed(assignments: Iterable[tuple[str, str]]) -> Any:
    """Numbers, true, false and null are read as in JSON, and anything else is text."""

    def read(text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            return text

    return {name: read(text) for name, text in assigned(assignments).items()}


def add_ids(option: AddOption, flag: str, help: str, metavar: str = "ID") -> None:
    option(flag, nargs="+", action="extend", default=[], metavar=metavar, help=help)


def add_names(option: AddOption, flag: str, help: str, metavar: str) -> None:
    option(flag, type=names, action="extend", default=[], metavar=metavar, help=help)


def add_config(option: AddOption) -> None:
    add_assignments(option, "--config", "KEY=VALUE", "such as rounds=0; may be repeated")


def add_classes(option: AddOption) -> None:
    option("--classes", type=names, action="extend", metavar="A,B", help="default: the labels'")
    add_assignments(option, "--describe", "CLASS=TEXT", "what a class means; may be repeated")


def add_limit(option: AddOption) -> None:
    option("--limit", type=at_least(1), metavar="N", help="default: a screenful; with --json, all")


def add_yes(option: AddOption) -> None:
    option("--yes", "-y", action="store_true", help="do not ask first")


def add_json(option: AddOption) -> None:
    option("--json", action="store_true", help="print JSON, for scripts")
