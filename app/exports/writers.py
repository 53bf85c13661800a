"""A listing as the pieces of a file."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from sqlalchemy.orm import Session

from sitgraph.app.exports.listing import Listing
from sitgraph.app.files.formulas import guarded


def _jsonl(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    for items in listing.items(session):
        yield "".join(f"{item.model_dump_json()}\n" for item in items).encode()


def _csv(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    for rows in chain([[list(listing.columns)]], listing.rows(session)):
        text = io.StringIO()
        # With all text quoted, a spreadsheet that splits on `;` finds no formula in a cell either.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_csv_cell, row) for row in rows)
        yield text.getvalue().encode()


def _csv_cell(cell: object) -> object:
    if isinstance(cell, datetime):
        return iso(cell)
    return guarded(cell) if isinstance(cell, str) else cell


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def _parquet(session: Session, listing: Listing[Any]) -> Iterator[bytes]:
    # It is slow to import, and most servers never need it.
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), float: pa.float64(), datetime: pa.timestamp("us", "UTC")}
    schema = pa.schema({name: types[kind] for name, kind in listing.columns.items()})
    file = io.BytesIO()
    with pq.ParquetWriter(file, schema) as writer:
        for rows in listing.rows(session):
            writer.write_table(pa.table(list(map(list, zip(*rows, strict=True))), schema=schema))
            yield file.getvalue()
            file.seek(0)
            file.truncate()
    yield file.getvalue()


WRITERS = {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet}
