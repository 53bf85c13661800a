"""Reading bytes as an upload would."""

import io
from contextlib import contextmanager

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sitgraph.app import limits
from sitgraph.app.errors import Refusal
from sitgraph.app.files.opening import open_file

KNOWN = {"id", "text", "label", "source", "target"}


def opened(content, name="f", **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return open_file(file, name, is_header=lambda cells: bool(KNOWN & set(cells)), **options)


def rows_of(table):
    """Without their empty cells."""
    return [
        {
            column: cells[row]
            for column, cells in batch.cells.items()
            if cells[row] not in ("", None)
        }
        for batch in table.batches()
        for row in range(len(batch.places))
    ]


def read(content, name="f", **options):
    return rows_of(opened(content, name, **options).rows)


def refusal(content, name="f", **options):
    def read_all():
        contents = opened(content, name, **options)
        for table in filter(None, (contents.rows, contents.edges)):
            for _ in table.batches():
                pass

    with pytest.raises(Refusal) as raised:
        read_all()
    return f"{raised.value.status} {raised.value}"


@contextmanager
def limited(**stated):
    previous = limits.in_force.set(limits.Limits(**stated))
    try:
        yield
    finally:
        limits.in_force.reset(previous)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()
