"""A listing as the pieces of a file, written a column at a time."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic_core import to_json
from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Fields, Listing, Rows, iso
from sitgraph.app.files.formulas import guarded

_TYPES = {str: pa.string(), float: pa.float64(), datetime: pa.timestamp("us", "UTC")}
_CSV_ROWS = pyarrow.csv.WriteOptions(include_header=False, eol="\r\n")
_MAY_BE_FORMULA, _NEEDS_ESCAPES = r"^[^0-9A-Za-z]", r'["\\\x00-\x1f]'
# The writer remembers each group of rows until the end, so it must not get many small ones.
_PARQUET_GROUP_BYTES = 2**22


def _columns(listing: Listing[Any], rows: Rows) -> list[pa.Array]:
    flat = listing.flat(rows)
    return [pa.array(flat[name], _TYPES[kind]) for name, kind in listing.columns.items()]


def _changed(texts: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """Only those that match `pattern` take the slow way through Python."""
    matches = pc.match_substring_regex(texts, pattern)
    if not matches.true_count:
        return texts
    changed = pa.array(map(change, texts.filter(matches).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, matches, changed)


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
    return _changed(column, _MAY_BE_FORMULA, guarded) if column.type == pa.string() else column


def _jsonl(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    def lines(rows: Rows) -> bytes:
        if not listing.by_column:
            return b"".join(to_json(item) + b"\n" for item in map(listing.item, rows))
        each = pc.binary_join_element_wise(*_json_object(listing.by_column(rows)), "\n", "")
        [whole] = pc.binary_join(pa.ListArray.from_arrays([0, len(each)], each), "")
        return whole.as_buffer().to_pybytes()

    return listing.converted(session, lines)


def _json_object(fields: Fields) -> Iterator[pa.Array | str]:
    """Its parts: a text is the same in every line, and a column has a cell for each."""
    for place, (name, field) in enumerate(fields.items()):
        yield f"{',' if place else '{'}{to_json(name).decode()}:"
        yield from _json_object(field) if isinstance(field, dict) else [_json_cells(field)]
    yield "}"


def _json_cells(cells: Any) -> pa.Array:
    column = pa.array(cells)
    if column.type == pa.string():
        escaped = _changed(column, _NEEDS_ESCAPES, lambda text: to_json(text)[1:-1].decode())
        return pc.binary_join_element_wise('"', escaped, '"', "").fill_null("null")
    # Arrow would write 1.0 as 1, which parses to another type.
    numbers = to_json(column.to_numpy(zero_copy_only=False).tolist(), inf_nan_mode="null")[1:-1]
    return pc.split_pattern(pa.array([numbers], pa.string()), ",").values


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
