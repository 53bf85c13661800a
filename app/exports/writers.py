"""A listing as the pieces of a file, written a column at a time."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic_core import to_json
from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Fields, Listing, Rows, iso
from sitgraph.app.files.formulas import guarded

# Of a line: a text is the same in every line, and a column has a cell for each.
_Parts = Iterable[pa.Array | str]
_TYPES = {str: pa.string(), float: pa.float64(), datetime: pa.timestamp("us", "UTC")}
_CSV_ROWS = pyarrow.csv.WriteOptions(include_header=False, eol="\r\n")
_MAY_BE_FORMULA, _NEEDS_ESCAPES = r"^[^0-9A-Za-z]", r'["\\\x00-\x1f]'
# The writer remembers each group of rows until the end, so it must not get many small ones.
_PARQUET_GROUP_BYTES = 2**22


def _columns(listing: Listing[Any], rows: Rows) -> list[pa.Array]:
    flat = listing.flat(rows)
    return [pa.array(flat[name], _TYPES[kind]) for name, kind in listing.columns.items()]


def _changed(texts: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Only the `chosen` take the slow way through Python."""
    if not chosen.true_count:
        return texts
    changed = pa.array(map(change, texts.filter(chosen).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, chosen, changed)


def _csv(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    yield _csv_rows([pa.array([name]) for name in listing.columns])
    yield from listing.converted(session, lambda rows: _csv_rows(_columns(listing, rows)))


def _csv_rows(columns: list[pa.Array]) -> bytes:
    """All text is quoted, so a spreadsheet that splits on `;` finds no formula in a cell either."""
    table = pa.table({str(place): _csv_cells(column) for place, column in enumerate(columns)})
    pyarrow.csv.write_csv(table, file := pa.BufferOutputStream(), _CSV_ROWS)
    return file.getvalue().to_pybytes()


def _csv_cells(column: pa.Array) -> pa.Array:
    if column.type == _TYPES[datetime]:
        return pa.array([moment and iso(moment) for moment in column.to_pylist()], pa.string())
    if column.type == pa.string():
        return _changed(column, pc.match_substring_regex(column, _MAY_BE_FORMULA), guarded)
    return column


def _jsonl(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    def lines(rows: Rows) -> bytes:
        if not listing.by_column:
            return b"".join(to_json(item) + b"\n" for item in map(listing.item, rows))
        each = _side_by_side([*_json_object(listing.by_column(rows)), "\n"])
        [whole] = pc.binary_join(pa.ListArray.from_arrays([0, len(each)], each), "")
        return whole.as_buffer().to_pybytes()

    return listing.converted(session, lines)


def _side_by_side(parts: _Parts) -> pa.Array:
    """Each part costs a pass over the rows, so texts that follow one another are made one."""
    fewer: list[pa.Array | str] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        alike = list(run)
        fewer += ["".join(alike)] if is_text else alike
    return pc.binary_join_element_wise(*fewer, "")


def _json_object(fields: Fields) -> _Parts:
    for place, (name, field) in enumerate(fields.items()):
        yield f"{',' if place else '{'}{to_json(name).decode()}:"
        yield from _json_object(field) if isinstance(field, dict) else _json_values(field)
    yield "}"


def _json_values(cells: Any) -> _Parts:
    # Most batches have one round and one model.
    if isinstance(cells, list) and cells.count(cells[0]) == len(cells):
        return [to_json(cells[0], inf_nan_mode="null").decode()]
    column = pa.array(cells)
    if column.type != pa.string():
        return [_json_numbers(column).fill_null("null")]
    chosen = pc.match_substring_regex(column, _NEEDS_ESCAPES)
    quoted = ['"', _changed(column, chosen, lambda text: to_json(text)[1:-1].decode()), '"']
    return [_side_by_side(quoted).fill_null("null")] if column.null_count else quoted


def _json_numbers(numbers: pa.Array) -> pa.Array:
    """Arrow writes 1.0 as 1, which parses to another type, and NaN as what JSON lacks."""
    lacks_fraction = pc.invert(pc.greater(numbers, pc.floor(numbers)))
    return _changed(
        numbers.cast(pa.string()),
        lacks_fraction,
        lambda text: to_json(float(text), inf_nan_mode="null").decode(),
    )


def _parquet(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    schema = pa.schema({name: _TYPES[kind] for name, kind in listing.columns.items()})
    # Looking for repeats among numbers would take most of the time.
    texts = [name for name, kind in listing.columns.items() if kind is str]
    batches, file = listing.converted(session, partial(_columns, listing)), io.BytesIO()
    with closing(batches), pq.ParquetWriter(file, schema, use_dictionary=texts) as writer:
        for group in _groups(pa.table(columns, schema=schema) for columns in batches):
            writer.write_table(pa.concat_tables(group))
            yield file.getvalue()
            file.seek(0)
            file.truncate()
    yield file.getvalue()


def _groups(tables: Iterator[pa.Table]) -> Iterator[list[pa.Table]]:
    group, size = [], 0
    for table in tables:
        group.append(table)
        if (size := size + table.nbytes) >= _PARQUET_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


WRITERS = {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet}
