"""Telling a file's format, from its content and its name."""

import re
from typing import BinaryIO

from sitgraph.app.errors import UnsupportedType
from sitgraph.app.files import label_studio, neo4j
from sitgraph.app.files.conventions import without_gephi_names
from sitgraph.app.files.delimited import DelimitedTable
from sitgraph.app.files.json_tables import LINES_SUFFIXES, read_json
from sitgraph.app.files.source import Source
from sitgraph.app.files.table import Contents, IsHeader, Table
from sitgraph.app.files.text import Text
from sitgraph.app.files.xml_graphs import XmlGraph

_START_BYTES = 4096
_BOMS = b"\xef\xbb\xbf\xfe\xff"
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[{\]])')
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?(graphml|gexf))")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"7z\xbc\xaf": "a 7z archive",
    b"\x1f\x8b": "compressed twice",
    b"%PDF-": "a PDF",
    b"SQLite format": "a database",
}


def open_file(
    file: BinaryIO,
    name: str,
    *,
    is_header: IsHeader,
    encoding: str | None = None,
    sheet: str | None = None,
    header: Table | None = None,
) -> Contents:
    """`file` is seekable, and stays open for as long as the tables are read.

    `header` is an earlier file that `is_lone_header`. Pass an upload's tables of nodes and edges
    through `conventions.together` afterwards.
    """
    contents = _read(Source(file, name), is_header, encoding, sheet, header)
    if contents.edges or contents.is_lone_header:
        return contents
    return Contents(without_gephi_names(label_studio.of_spreadsheet(contents.rows)))


def _read(
    source: Source,
    is_header: IsHeader,
    encoding: str | None,
    sheet: str | None,
    header: Table | None,
) -> Contents:
    start = source.open().read(_START_BYTES)
    # These two libraries are slow to import, and most uploads need neither.
    if start.startswith(b"PAR1"):
        from sitgraph.app.files.parquet import ParquetTable

        return Contents(ParquetTable(source))
    if start.startswith(b"PK\x03\x04"):
        from sitgraph.app.files.workbook import SheetTable

        worksheet = SheetTable(source, is_header, sheet)
        return neo4j.contents(worksheet, worksheet.header.cells)
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise UnsupportedType(
                f"{source.name} is {what}. Save it as CSV, xlsx, JSON or Parquet."
            )
    # Without its zeros, the start of UTF-16 reads as ASCII.
    start = start.replace(b"\0", b"").lstrip(_BOMS)
    if _XML.match(start):
        return XmlGraph(source, encoding).contents()
    text = Text(source, encoding)
    is_named_json = source.suffix in (".json", *LINES_SUFFIXES)
    if _JSON.match(start) or (is_named_json and start.strip()):
        return read_json(text, is_header)
    table = DelimitedTable(text, is_header, header)
    if neo4j.is_import_header(table.header.cells) and not next(table.batches(), None):
        return Contents(table, is_lone_header=True)
    return neo4j.contents(table, table.header.cells)
