"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sitgraph.app import limits
from sitgraph.app.files.grid import check_columns
from sitgraph.app.files.records import flattened, plain
from sitgraph.app.files.source import BLOCK_BYTES, Source
from sitgraph.app.files.table import Batch, Table, column_name, in_column

_BATCH_ROWS, _BATCH_BYTES = 4096, 2**23


class ParquetTable(Table):
    def __init__(self, source: Source) -> None:
        self.name, self._source, self._file = source.name, source, source.seekable()
        with self._reading():
            self._metadata = pq.read_metadata(self._file)
            self._leaves = list(self._metadata.schema)
            self._check_sizes()
            schema = self._metadata.schema.to_arrow_schema()
            self._ranges = _named_ranges(schema, self._metadata.num_rows)
            self.columns = list(map(column_name, [*self._ranges, *schema.names]))
        check_columns(self.name, self.columns)
        if first := next(self.batches(), None):
            self.columns = list(first.cells)

    def where(self, place: int, column: object = None) -> str:
        return in_column(f"{self.name} row {place}", column)

    def batches(self) -> Iterator[Batch]:
        place = 1
        with self._reading():
            for piece in self._pieces():
                rows = slice(place - 1, place - 1 + len(piece))
                named = [(name, list(numbers[rows])) for name, numbers in self._ranges.items()]
                named += zip(piece.schema.names, map(_cells, piece.columns), strict=True)
                cells = flattened(self.name, named)
                if place > 1:
                    cells = {column: [None] * len(piece) for column in self.columns} | cells
                yield Batch(cells, range(place, place + len(piece)))
                place += len(piece)

    def _pieces(self) -> Iterator[Any]:
        # Left as dictionaries, repeated texts can be measured before they are spelt out.
        texts = [leaf.path for leaf in self._leaves if leaf.physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(
            self._file, read_dictionary=texts, buffer_size=BLOCK_BYTES, pre_buffer=False
        )
        expanded = 0
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_BATCH_ROWS, [group], use_threads=False):
                batch.validate(full=True)
                expanded += _bytes_of(batch.columns)
                self._source.check_expanded(expanded)
                yield from self._halved(batch)

    def _halved(self, batch: Any) -> Iterator[Any]:
        size, half = _bytes_of(batch.columns), len(batch) // 2
        if not half:
            limits.check("row_bytes", size, "bytes", f"A row of {self.name}")
        if half and size > min(_BATCH_BYTES, limits.limit("row_bytes")):
            yield from self._halved(batch.slice(0, half))
            yield from self._halved(batch.slice(half))
        else:
            yield batch

    def _check_sizes(self) -> None:
        groups = list(map(self._metadata.row_group, range(self._metadata.num_row_groups)))
        size = sum(group.total_byte_size + group.num_rows * group.num_columns for group in groups)
        self._source.check_expanded(size)
        if lists := [at for at, leaf in enumerate(self._leaves) if leaf.max_repetition_level]:
            # `column` aborts the process if the index is damaged, whereas a scan raises an error.
            pq.ParquetFile(self._file, buffer_size=BLOCK_BYTES).reader.scan_contents(lists)
            items = [group.column(at).num_values for group in groups for at in lists]
            self._source.check_expanded(size + sum(items))
            limits.check("values", max(items, default=0), "cells", self.name)
        levels = max((leaf.path.count(".") for leaf in self._leaves), default=0)
        limits.check("nesting", levels, "levels of nesting", self.name)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
            raise self._source.damaged(error) from None


def _named_ranges(schema: Any, rows: int) -> dict[str, range]:
    """Of an index such as the ids 1, 2, 3, pandas saves only the ends, and no column."""
    with suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError):
        [index] = schema.pandas_metadata["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        if isinstance(name := index["name"], str) and name not in schema.names:
            return {name: numbers} if len(numbers) == rows else {}
    return {}


def _cells(array: Any) -> list[Any]:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    cells = array.to_pylist(maps_as_pydicts="lossy")
    is_plain = pa.types.is_string(array.type) or pa.types.is_integer(array.type)
    return cells if is_plain else list(map(plain, cells))


def _bytes_of(arrays: list[Any]) -> int:
    size = 0
    for array in arrays:
        if isinstance(array, pa.DictionaryArray):
            size += pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
        elif isinstance(array, pa.StructArray):
            size += _bytes_of(array.flatten())
        elif isinstance(array, pa.MapArray):
            start, end = array.offsets[0].as_py(), array.offsets[-1].as_py()
            size += _bytes_of([array.values[start:end]])
        elif isinstance(array, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
            size += _bytes_of([array.flatten()])
        else:
            size += array.nbytes
    return size
