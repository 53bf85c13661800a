import contextlib
import gzip
import io
import itertools
import json
import math
import re
import zipfile
from compression import zstd
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app.errors import Refusal
from sitgraph.app.files import text
from tests.files.reading import limited, opened, parquet, read, refusal, workbook

ROWS = [{"id": "007", "text": "NA"}, {"id": "1234567890123456789", "text": "né\n🙂"}]
GRAPHML = '<graphml><key id="t" attr.name="text"/><graph>{}</graph></graphml>'
FILES = {
    "csv": 'id,text\n007,NA\n1234567890123456789,"né\n🙂"\n'.encode(),
    "json": json.dumps(ROWS, indent=2).encode(),
    "utf-16 json": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
    "wrapped json": json.dumps({"errors": [{"code": 1}], "data": ROWS, "next": 2}).encode(),
    "jsonl": "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"),
    "xlsx": workbook(Posts=[["Posts"], [], ["ID", "Text "], *(list(r.values()) for r in ROWS)]),
    "parquet": parquet(pa.Table.from_pylist(ROWS)),
    "graphml": GRAPHML.format(
        "".join('<node id="{id}"><data key="t">{text}</data></node>'.format(**row) for row in ROWS)
    ).encode(),
}


def reddit_zst(content):
    """Two frames, whose windows are 2 GiB."""
    frames = b""
    for part in (content[:9], content[9:]):
        frame = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
        frames += frame.compress(part) + frame.flush()
    return frames


@pytest.mark.parametrize("pack", [bytes, gzip.compress, reddit_zst])
@pytest.mark.parametrize("format", FILES)
def test_every_format_is_known_by_its_content(format, pack):
    assert read(pack(FILES[format]), "RC_2024-01") == ROWS


@pytest.mark.parametrize(
    "whole",
    [*list(FILES.values())[1:], gzip.compress(FILES["csv"]), zstd.compress(FILES["csv"])],
    ids=[*list(FILES)[1:], "gz", "zst"],
)
def test_a_file_that_is_cut_short_is_refused(whole):
    assert refusal(whole[:-6], "posts").startswith("400 posts ")


@given(st.sampled_from(list(FILES)), st.integers(0, 10**4), st.binary(min_size=1, max_size=3))
def test_damage_gives_rows_or_a_refusal(format, at, noise):
    whole = FILES[format]
    at %= len(whole)
    with contextlib.suppress(Refusal):
        json.dumps(read(whole[:at] + noise + whole[at + len(noise) :]), allow_nan=False)


def test_nested_objects_become_dotted_columns():
    post = {"ID": 2**70, "account": {"acct": "a"}, "tags": [{"name": "x"}], "metadata": {"A": {}}}
    expected = [
        {"id": 2**70, "account.acct": "a", "tags": [{"name": "x"}], "metadata": {"A": {}}},
        {"id": 1, "late": True},
    ]
    lines = map(json.dumps, [post, {"id": 1, "account": None, "score": math.nan, "late": True}])
    assert read("\n".join(lines)) == expected
    assert read(json.dumps(post)) == expected[:1]


@given(
    st.lists(st.fixed_dictionaries({"id": st.integers(), "text": st.text(min_size=1)})),
    st.sampled_from([None, 1]),
    st.booleans(),
    st.integers(1, 50),
)
def test_json_does_not_depend_on_where_blocks_end(rows, indent, is_wrapped, block_bytes):
    value = {"took": 1.5e10, "ids": [10**40], "nodes": rows} if is_wrapped else rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        assert read(json.dumps(value, indent=indent)) == rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"id": 1}\n{"id": }\n', "400 f line 2 is not valid JSON"),
        ('{"id": 1}\n7\n', "422 f line 2 is not a JSON object"),
        ('{"a": [{"id": 1}], "b": [{"id": 2}]}', "422 f has several lists: 'a', 'b'"),
        ('[{"id": 1, "ID": 2}]', "422 f has two columns named 'id'"),
        ('{"nodes": [{"id": 1}], "pairs": [{"source": 1}]}', "422 f has `pairs`"),
        (b"\xd0\xcf\x11\xe0\xa1", "415 f is an xls workbook"),
        (workbook(A=[["id"], [1, 2]] + [[1]] * 2), "422 f row 2 has a cell to the right"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_its_cause(content, expected):
    assert expected in refusal(content)


def test_a_spreadsheet_number_is_an_integer_only_if_it_kept_its_digits():
    cells = [7.0, 10**15 - 1, 1234567890123456789, 0.5, datetime(2024, 3, 1, 10), "a_x000D_\nb"]
    found = [row["id"] for row in read(workbook(A=[["id"], *([cell] for cell in cells)]))]
    assert found[3:] == [0.5, "2024-03-01T10:00:00", "a\nb"]
    assert list(map(type, found[:3])) == [int, int, float]


def test_one_sheet_is_chosen_or_the_candidates_are_named():
    notes, posts = [["Read me"], ["Some posts"]], [["id"], ["a"]]
    assert read(workbook(Notes=notes, Posts=posts, Empty=[])) == [{"id": "a"}]
    both = workbook(March=posts, April=[["id"], ["b"]])
    assert "'March', 'April'. Name one in `sheet`" in refusal(both)
    assert read(both, sheet="april") == [{"id": "b"}]
    assert "no sheet 'May'" in refusal(both, sheet="May")


def test_parquet_values_are_those_of_json():
    columns = {
        "id": [2**63 - 1, None],
        "at": pa.array([datetime(2024, 3, 1, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
        "score": [math.nan, 0.5],
        "big": [Decimal(10**25), None],
        "user": [{"name": "a", "since": date(2020, 1, 2)}, None],
        "tags": [["x"], None],
        "metadata": pa.array([[("k", "v")], None], pa.map_(pa.string(), pa.string())),
    }
    first, second = read(parquet(columns, row_group_size=1))
    assert first == {
        "id": 2**63 - 1,
        "at": "2024-03-01T00:00:00+00:00",
        "big": 10**25,
        "user.name": "a",
        "user.since": "2020-01-02",
        "tags": ["x"],
        "metadata": {"k": "v"},
    }
    assert second == {"score": 0.5}
    assert opened(parquet({"ID": pa.array([], pa.string())})).rows.columns == ["id"]


def test_no_damage_to_the_index_of_a_parquet_file_ends_the_process():
    whole = parquet({"id": [1], "tags": [["x"]]}, store_schema=False)
    outcomes = set()
    for at, change in itertools.product(range(len(whole)), (1, 2, 16)):
        try:
            read(whole[:at] + bytes([whole[at] ^ change]) + whole[at + 1 :])
            outcomes.add("read")
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def swollen_workbook():
    file = io.BytesIO(FILES["xlsx"])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", bytes(2**26))
    return file.getvalue()


def swollen_parquet():
    texts = pa.DictionaryArray.from_arrays([0] * 4000, ["x" * 10**6])
    return parquet({"text": texts}, compression="zstd")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (lambda: gzip.compress(b"id\n" + (b"a" * 9999 + b"\n") * 1000) * 999, "500 times its size"),
        (lambda: zstd.compress(b"id\n" + (b"a" * 9999 + b"\n") * 9999), "500 times its size"),
        (lambda: "id" + "\n" * 10**6, "MAX_ROW_BYTES"),
        (swollen_workbook, "500 times its size"),
        (swollen_parquet, "500 times its size"),
        (
            lambda: parquet({"a": pa.ListArray.from_arrays([0, 2**26], pa.nulls(2**26))}),
            "500 times",
        ),
        (lambda: "id\n" + "a" * 10**6, "MAX_ROW_BYTES"),
        (lambda: 'id\n"' + "a\n" * 10**6, "MAX_ROW_BYTES"),
        (lambda: '[{"id": "' + "a" * 10**6, "MAX_ROW_BYTES"),
        (lambda: GRAPHML.format(f'<node id="{"a" * 10**6}"/>'), "MAX_ROW_BYTES"),
        (lambda: parquet({"id": ["a" * 10**6]}), "MAX_ROW_BYTES"),
        (lambda: '[{"id": ' + "[" * 10**5, "MAX_NESTING"),
        (lambda: '[{"id": ' + "[" * 10**4 + "]" * 10**4 + "}]", "MAX_NESTING"),
        (lambda: '[{"id": ' + "[" * 50 + "]" * 50 + "}]", "MAX_NESTING"),
        (lambda: GRAPHML.format("<a>" * 50), "MAX_NESTING"),
    ],
)
def test_what_would_swell_in_memory_is_refused(content, expected):
    with limited(max_row_bytes=10**5):
        assert expected in refusal(content())


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_a_file_may_reach_the_limit_but_not_pass_it(pack):
    with limited(max_file_bytes=1003):
        assert len(read(pack(b"id\n" + b"a\n" * 500))) == 500
        assert "MAX_FILE_BYTES" in refusal(pack(b"id\n" + b"a\n" * 501))


def test_a_formula_that_a_spreadsheet_has_computed_gives_its_result():
    source, file = zipfile.ZipFile(io.BytesIO(workbook(a=[["id"], ["=1+1"]]))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as saved:
        for name in source.namelist():
            saved.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", source.read(name)))
    assert read(file.getvalue()) == [{"id": 2}]
