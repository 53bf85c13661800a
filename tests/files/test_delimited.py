import csv
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sitgraph.app.files import formulas, text
from tests.files.reading import opened, read, refusal

CLEAN = 'id,text,label\n007,"Café, ""NA""\nnext",spam\nr/2,null,NA\n'
ROWS = [
    {"id": "007", "text": 'Café, "NA"\nnext', "label": "spam"},
    {"id": "r/2", "text": "null", "label": "NA"},
]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("id,text,label", " ID , Text ,LABEL"),
        "Text\nSource,a forum\n\n" + CLEAN + "\n,,\n",
        CLEAN + '\ufeff"ID",Text,Label\n',
        'sep=;\nid;text;label\n007;"Café, ""NA""\nnext";spam\nr/2;null;NA',
        ',id,text,label,\n0,007,"Café, ""NA""\nnext",spam ,\n1,r/2,null,NA\n',
        *map(CLEAN.encode, ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_rows(saved):
    assert read(saved) == ROWS


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "I don’t think it’s “free” – see you at the café"),
        ("cp1250", "To jest fałszywa wiadomość, dziękuję"),
        ("cp1251", "Это ложная новость. Купите сейчас дёшево"),
        ("shift_jis", "これは偽のニュースです"),
        ("gbk", "这是一条假新闻"),
        ("utf-8", "🙂"),
    ],
)
def test_an_encoding_is_found_however_late_it_shows(encoding, words):
    saved = "id,text\n" + f"a,{'plain ' * 200}\n" * 2000 + f'b,"{words}"\n'
    assert read(saved.encode(encoding))[-1]["text"] == words


@pytest.mark.parametrize("words", ["win £500 now", "naïve idea"])
def test_a_doubtful_encoding_must_be_stated(words):
    saved = f"id,text\na,{words}\n".encode("cp1252")
    assert "give `encoding`, perhaps" in refusal(saved)
    assert read(saved, encoding="Windows-1252")[0]["text"] == words


@pytest.mark.parametrize(
    ("saved", "options", "expected"),
    [
        ("id,text\na,Привет\n".encode() + b"b,caf\xe9\n", {}, "400 f line 3 is not UTF-8"),
        (CLEAN.encode("cp1252"), {"encoding": "utf8"}, "400 f line 2 is not UTF-8"),
        (CLEAN, {"encoding": "zlib"}, "422 encoding: 'zlib' is unknown"),
        (CLEAN + '4,"open,\n5,x,\n', {}, "400 f line 5 is malformed"),
        (CLEAN + "4,one, two,ham\n", {}, "400 f line 5 has 4 cells"),
        (CLEAN + "4,one\n", {}, "400 f line 5 has 2 cells"),
        ('id\ttext\na\t"Hi\nb\tyou"\n', {}, "400 f line 2 is malformed: a quote there runs on"),
        ("id,text,Text\n1,x,y\n", {}, "422 f has two columns named 'text'"),
        ("\n \n", {}, "It is empty"),
    ],
)
def test_a_bad_file_names_its_cause(saved, options, expected):
    assert expected in refusal(saved, **options)


def test_unknown_columns_still_give_the_likeliest_header():
    table = opened("Posts, March\n\nnr;Beitrag;Autor\n1;eins, zwei, drei, vier;a\n2;x;b\n").rows
    assert (table.columns, table.delimiter) == (["nr", "beitrag", "autor"], ";")


def test_only_our_own_exports_lose_an_apostrophe():
    assert read("id,text\n'=a,'@b\n") == [{"id": "'=a", "text": "'@b"}]
    [row] = read("node,label,purpose,actor,created_at\n'=a,'b,,''@c,\n")
    assert row == {"node": "=a", "label": "'b", "actor": "'@c"}


@given(st.text("'=+-@ \t\r\na"))
def test_the_guard_is_undone_exactly(cell):
    assert formulas.unguarded(formulas.guarded(cell)) == cell
    assert not formulas.guarded(cell).lstrip().startswith(tuple("=+-@"))


@given(
    st.lists(st.text("ab1 ,;\t|\"'\né\u2028🙂").map(str.strip).filter(bool)),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 40),
)
def test_rows_and_lines_do_not_depend_on_where_blocks_end(texts, delimiter, quoting, block_bytes):
    assume(delimiter != "\t" or not any("\t" in cell and "\n" in cell for cell in texts))
    rows, file = [{"id": str(n), "text": cell} for n, cell in enumerate(texts)], io.StringIO()
    writer = csv.DictWriter(file, ["id", "text"], delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        assert read(file.getvalue()) == rows
        lines = [line for batch in opened(file.getvalue()).rows.batches() for line in batch.places]
    assert lines == [2 + n + "".join(texts[:n]).count("\n") for n in range(len(texts))]
