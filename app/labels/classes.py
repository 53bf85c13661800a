"""Matching the class names that people type to a question's classes."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sitgraph.app import limits
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.tables import Question

_MAX_LISTED = 12


def folded(name: str) -> str:
    """`Spam` and `spam ` are one class, and so are `1` and the `1.0` that pandas makes of it."""
    name = re.sub(r"^(-?\d+)\.0$", r"\1", name.strip())
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


class Classes:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._numbers: dict[str, int] = {}
        for number, name in enumerate(names):
            if self._numbers.setdefault(folded(name), number) != number:
                raise Invalid(f"classes[{number}]: {quoted(name)} is listed twice. Remove one.")

    @classmethod
    def listed(cls, names: Sequence[str]) -> Classes:
        """For a new question, which may also leave them to its labels."""
        if len(names) == 1:
            raise Invalid(f"classes: {quoted(names[0])} is only one class. List at least two.")
        return cls(names)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._numbers

    def extended(self, labels: Iterable[str]) -> Classes:
        """These classes, then the others that `labels` name, each in its commonest spelling."""
        spellings: dict[str, str] = {}
        for name, _ in Counter(labels).most_common():
            if name not in self:
                spellings.setdefault(folded(name), name)
        if spellings and (count := len(self.names) + len(spellings)) > limits.limit("classes"):
            raise Invalid(
                f"There are {count} classes, which is {limits.over('classes', 'classes')}. "
                "Check that the labels are class names, not free text."
            )
        return Classes(self.names + sorted(spellings.values()))

    def respelt[T](self, by_class: Mapping[str, T], where: str) -> dict[str, T]:
        """With each class in its own spelling."""
        named = {self.names[self.number(name, where)]: value for name, value in by_class.items()}
        if len(named) < len(by_class):
            raise Invalid(f"{where}: a class is there twice, in two spellings. Keep one.")
        return named

    def described(self, descriptions: Mapping[str, str]) -> dict[str, str]:
        """Those that are not empty."""
        named = self.respelt(descriptions, "descriptions")
        return {name: text for name, text in named.items() if text}

    def number(self, name: str, where: str, remedy: str = "") -> int:
        if name in self:
            return self._numbers[folded(name)]
        message = f"{where}: {quoted(name)} is not a class."
        if nearest := difflib.get_close_matches(folded(name), self._numbers, n=1, cutoff=0.5):
            message += f" Did you mean {quoted(self.names[self._numbers[nearest[0]]])}?"
        listed = ", ".join(map(quoted, self.names[:_MAX_LISTED])) or "not yet known"
        more = ", …" if len(self.names) > _MAX_LISTED else ""
        raise Invalid(f"{message} The classes are {listed}{more}. {remedy}".rstrip())


def grown(question: Question, labels: Iterable[str], new_classes: Iterable[str] = ()) -> Classes:
    """Add `new_classes`. Until there are two, labels name the classes."""
    classes = Classes(question.classes).extended(new_classes)
    if len(classes.names) < 2:
        classes = classes.extended(labels)
    question.classes = classes.names
    return classes
