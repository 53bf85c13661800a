"""What a change makes of each class, checked before anything is touched."""

from dataclasses import dataclass

from sitgraph.app import limits
from sitgraph.app.classes.schemas import ClassChange
from sitgraph.app.errors import Invalid, quoted
from sitgraph.app.labels.classes import Classes, folded
from sitgraph.app.tables import Question


@dataclass(frozen=True)
class Plan:
    """`fates` has each old class's new number, or None. The sets hold old numbers."""

    classes: Classes
    descriptions: dict[str, str]
    fates: list[int | None]
    renamed: set[int]
    merged: set[int]
    retired: set[int]

    @property
    def renumbers(self) -> bool:
        return bool(self.merged or self.retired)

    @property
    def first_added(self) -> int:
        return len(self.fates) - len(self.merged | self.retired)

    @property
    def going(self) -> set[int]:
        return self.renamed | self.merged | self.retired


def plan(question: Question, change: ClassChange) -> Plan:
    if not any(dict(change).values()):
        raise Invalid("Say what to change, with `add`, `rename`, `merge`, `retire` or `describe`.")
    old, named = Classes(question.classes), set[int]()

    def once(name: str, field: str) -> int:
        if (number := old.number(name, field)) in named:
            raise Invalid(f"{field}: {quoted(name)} is changed twice. Keep one change.")
        named.add(number)
        return number

    renamed = {once(name, "rename"): new for name, new in change.rename.items()}
    merged = {once(name, "merge"): into for name, into in change.merge.items()}
    retired = {once(name, "retire") for name in change.retire}
    for name in change.add:
        if name in old and old.number(name, "add") in {*merged, *retired}:
            raise Invalid(f"add: {quoted(name)} also goes in this request. Keep one change.")
    staying = {
        number: renamed.get(number, name)
        for number, name in enumerate(old.names)
        if number not in merged and number not in retired
    }
    new = _classes([*staying.values(), *change.add])

    def fate(number: int) -> int | None:
        if number in staying:
            return new.number(staying[number], "rename")
        if number in retired:
            return None
        into = merged[number]
        if into not in new and into in old:
            into = staying.get(old.number(into, "merge"), into)
        return new.number(into, "merge", "Merge into a class that stays or is added.")

    kept = {name: question.descriptions.get(old.names[number]) for number, name in staying.items()}
    replaced = {new.names[new.number(name, "describe")] for name in change.describe}
    descriptions = {name: text for name, text in kept.items() if text and name not in replaced}
    fates = [fate(number) for number in range(len(old.names))]
    return Plan(
        new,
        descriptions | new.described(change.describe),
        fates,
        set(renamed),
        set(merged),
        retired,
    )


def _classes(names: list[str]) -> Classes:
    seen = set()
    for name in names:
        if folded(name) in seen:
            raise Invalid(
                f"There would be two classes {quoted(name)}. To make one of two, use `merge`."
            )
        seen.add(folded(name))
    if len(names) < 2:
        raise Invalid("That would leave fewer than two classes. Add another in the same request.")
    limits.check("classes", len(names), "classes", "The question")
    return Classes(names)
