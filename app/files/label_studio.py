"""Label Studio's exports, as one row for each task with the label that its annotations settle."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from sitgraph.app.files.records import Record, RecordTable, Runs
from sitgraph.app.files.table import Table

# JSON-MIN puts these beside a task's data. `created_at` is the annotation's, not the post's.
_OF_ANNOTATION = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def settled(runs: Callable[[], Runs]) -> Callable[[], Runs]:
    """`runs` itself, unless it is an export."""
    first = [record for _, record in next(runs(), [])]
    if first and all(isinstance(r.get("data"), dict) and "annotations" in r for r in first):
        controls = {name for run in runs() for _, task in run for name in _votes(task)}
        return lambda: ([(at, _row(task, controls)) for at, task in run] for run in runs())
    if any({"id", "annotator", "annotation_id"} <= set(record) for record in first):
        return partial(_rows_of_json_min, runs)
    return runs


def of_spreadsheet(table: Table) -> Table:
    """`table` itself, unless it is the CSV export, which is JSON-MIN without types."""
    if not table.is_spreadsheet or not {"id", *_OF_ANNOTATION} <= set(table.columns):
        return table

    def runs() -> Runs:
        for batch in table.batches():
            rows = zip(*batch.cells.values(), strict=True)
            records = (_typed(dict(zip(batch.cells, row, strict=True))) for row in rows)
            yield list(zip(batch.places, records, strict=True))

    unit = "line" if table.delimiter else "row"
    return RecordTable(table.name, unit, partial(_rows_of_json_min, runs))


def _typed(row: Record) -> Record:
    if re.fullmatch(r"\d{1,15}", str(row["id"])):
        row |= {"id": int(row["id"]), "label_studio_id": row["id"]}
    return {key: None if cell == "" else cell for key, cell in row.items()}


def _row(task: Record, controls: set[str]) -> Record:
    """The only set of choices is `label`. Each of several keeps its name, for the user to pick."""
    votes = _votes(task)
    if len(controls) <= 1:
        chosen = _decided({"label": next(iter(votes.values()), [])})
    else:
        chosen = _decided({name: votes[name] for name in sorted(controls)})
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    return {f"data.{key}" if key.lower() in chosen else key: data[key] for key in data} | chosen


def _votes(task: Record) -> dict[str, list[str]]:
    given = [one for one in _objects(task.get("annotations")) if not one.get("was_cancelled")]
    votes = defaultdict[str, list[str]](list)
    for annotation in [one for one in given if one.get("ground_truth")] or given:
        for result in _objects(annotation.get("result")):
            if isinstance(value := result.get("value"), dict) and "choices" in value:
                votes[str(result.get("from_name"))] += _choices(value)
    return votes


def _decided(votes: dict[str, list[str]]) -> Record:
    row: Record = {}
    for name, choices in votes.items():
        counts = Counter(choices)
        most = max(counts.values(), default=0)
        leaders = sorted(choice for choice, count in counts.items() if count == most)
        row[name] = leaders[0] if len(leaders) == 1 else None
        if name == "label" or len(leaders) > 1:
            tied = "tied_labels" if name == "label" or len(votes) == 1 else f"tied_{name}"
            row[tied] = leaders if len(leaders) > 1 else None
    return row


def _rows_of_json_min(runs: Callable[[], Runs]) -> Runs:
    """It has a row for each annotation, and those of a task are together."""
    held: list[tuple[int, Record]] = []
    for run in runs():
        tasks = [list(rows) for _, rows in groupby(held + run, key=lambda row: row[1].get("id"))]
        # The last task may go on in the next run.
        held = tasks.pop() if tasks else []
        yield [(rows[0][0], _merged([record for _, record in rows])) for rows in tasks]
    if held:
        yield [(held[0][0], _merged([record for _, record in held]))]


def _merged(annotations: list[Record]) -> Record:
    """Nothing tells the choices from the task's data, but only choices can differ."""
    given = [one for one in annotations if not one.get("was_cancelled")]
    given = [one for one in given if one.get("ground_truth")] or given
    row: Record = {"tied_labels": None}
    for key in dict.fromkeys(key for one in annotations for key in one):
        values = [one[key] for one in given if one.get(key) is not None]
        # A number there is Label Studio's own, which it writes over the team's.
        if key in _OF_ANNOTATION or (key == "id" and isinstance(annotations[0].get(key), int)):
            continue
        if any(v != values[0] or (isinstance(v, dict) and "choices" in v) for v in values):
            row |= _decided({key: [choice for value in values for choice in _choices(value)]})
        else:
            row[key] = values[0] if values else None
    return row


def _choices(value: Any) -> list[str]:
    choices = value.get("choices") if isinstance(value, dict) else value
    return [str(one) for one in (choices if isinstance(choices, list) else [choices]) if one]


def _objects(value: Any) -> Iterator[Record]:
    return (item for item in value if isinstance(item, dict)) if type(value) is list else iter(())
