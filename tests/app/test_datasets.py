import errno
import gzip
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from sitgraph.app import cli
from sitgraph.app.datasets.arxiv_categories import CATEGORIES
from sitgraph.app.datasets.service import SOURCES
from sitgraph.app.demo.dataset import Dataset
from sitgraph.app.uploads.form import Form, FormFile
from sitgraph.app.uploads.service import try_creating
from tests.app.dataset_files import (
    ARXIV_TABLES,
    ARXIV_TEXT,
    CORA_GRAPH,
    CORA_TEXT,
    EXPECTED,
    FILES,
    PAGE,
    WIKI_DATA,
    WIKI_METADATA,
    FileServer,
    arxiv_members,
    save,
    small_source,
    tape_members,
    tarred,
    under,
    zipped,
)

GRAPHS = {
    "cora": (
        [
            ("35", "Nets. On nets.", "Neural Networks"),
            ("7", "Why cases? Caf\ufffd cases.", "Case Based"),
            ("900", "Only an abstract.", "Neural Networks"),
            ("12", "", "Theory"),
        ],
        [("35", "7"), ("7", "35"), ("900", "35")],
    ),
    "wiki-cs": (
        [
            ("0", "Plan 9. from bell labs", "Operating systems"),
            ("1", "SQL. a query language", "Databases"),
            ("2", "Minix", "Operating systems"),
            ("3", "B-tree. an index ?", "Databases"),
        ],
        [("0", "1"), ("2", "3")],
    ),
    "arxiv": (
        [
            ("0", "tagging. We tag.", "Computation and language"),
            ("1", '"p versus np. Still open, alas.', "Computational complexity"),
            ("2", "gossip. Rumours spread.", "Distributed, parallel and cluster computing"),
            ("3", 'parsing. We parse "trees".', "Computation and language"),
        ],
        [("0", "1"), ("1", "0"), ("3", "0")],
    ),
}
each_dataset = pytest.mark.parametrize("name", FILES)
each_file = pytest.mark.parametrize(
    ("name", "file"), [(name, file) for name in FILES for file in FILES[name]]
)


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Every source points at this server, and both home and the current folder are empty."""
    server = FileServer()
    for name in FILES:
        monkeypatch.setitem(SOURCES, name, small_source(name, server.address))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    yield server
    server.stop()


@pytest.fixture
def downloads(tmp_path):
    return tmp_path / "Downloads"


def get(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["sitgraph", "datasets", "get", *map(str, arguments)])
        cli.main()


def refusal(*arguments):
    """The message, once it is clear that it is one line and that nothing was written."""
    before = sorted(Path().rglob("*"))
    with pytest.raises(SystemExit) as stopped:
        get(*arguments)
    assert "\n" not in stopped.value.code
    assert sorted(Path().rglob("*")) == before
    return stopped.value.code


def written(folder):
    data = Dataset.read(Path(folder))
    return tuple([tuple(row.values()) for row in rows] for rows in (data.nodes, data.edges))


def cached():
    return sorted(path.name for path in Path.home().rglob("*") if path.is_file())


@each_dataset
def test_a_download_becomes_a_graph_folder(name):
    get(name)
    assert written(name) == GRAPHS[name]
    assert sorted(path.name for path in Path().rglob("*")) == sorted(
        [name, "SOURCE.md", "edges.csv", "nodes.csv"]
    )
    assert cached() == []


@each_dataset
def test_the_upload_form_accepts_the_folder(name):
    get(name)
    with Path(name, "nodes.csv").open("rb") as nodes, Path(name, "edges.csv").open("rb") as edges:
        files = [FormFile("nodes", "nodes.csv", nodes), FormFile("edges", "edges.csv", edges)]
        report = try_creating(Form([], files))
    assert sorted(report.classes) == sorted({label for _, _, label in GRAPHS[name][0]})
    assert (report.nodes, report.edges, report.problems) == (4, {"link": len(GRAPHS[name][1])}, [])


def test_the_folder_says_where_it_came_from(server):
    get("cora")
    text = Path("cora/SOURCE.md").read_text()
    counts = "4 nodes (1 without text), 3 edges, 3 classes"
    for fact in ("McCallum", "Licence", f"{server.address}/cora.tgz", counts):
        assert fact in text


def test_each_arxiv_category_has_its_own_name():
    assert len(set(CATEGORIES.values())) == 40


def test_the_command_loads_no_torch():
    code = "import sys, sitgraph.app.datasets.service; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


class TestDownload:
    def test_a_failure_of_the_second_file_keeps_the_first(self, server):
        text = server.files.pop("titleabs.tsv.gz")
        message = refusal("arxiv")
        assert f"titleabs.tsv.gz from {server.address}/titleabs.tsv.gz: HTTP 404" in message
        assert "--from" in message
        server.files["titleabs.tsv.gz"] = text
        get("arxiv")
        assert server.requested == ["arxiv.zip", "titleabs.tsv.gz", "titleabs.tsv.gz"]

    def test_deleting_the_file_that_a_refusal_names_fetches_only_that_one(self, server):
        server.files["metadata.json"] = b'{"labels": {'
        path, cause = refusal("wiki-cs").removeprefix("sitgraph: ").split(": ")
        assert "Delete that file" in cause
        Path(path).unlink()
        server.files |= FILES["wiki-cs"]
        get("wiki-cs")
        assert server.requested == ["data.json", "metadata.json", "metadata.json"]

    def test_a_broken_transfer_is_not_kept(self, server):
        server.extra_headers["cora-classify.tar.gz"] = {"Content-Length": 10**6}
        assert "cora-classify.tar.gz: the connection failed" in refusal("cora")
        assert cached() == ["cora.tgz"]

    def test_a_web_page_is_not_kept(self, server):
        server.files["cora.tgz"] = PAGE
        server.extra_headers["cora.tgz"] = {"Content-Type": "text/html; charset=utf-8"}
        assert "cora.tgz: the server sent a web page" in refusal("cora")
        assert cached() == []

    def test_an_unreachable_server_is_named(self, server):
        server.stop()
        assert f"{server.address}/cora.tgz: the connection failed" in refusal("cora")

    def test_a_gzip_file_labelled_as_an_encoding_stays_compressed(self, server):
        server.files["titleabs.tsv.gz"] = gzip.compress(ARXIV_TEXT)
        server.extra_headers["titleabs.tsv.gz"] = {"Content-Encoding": "gzip"}
        get("arxiv")
        assert written("arxiv") == GRAPHS["arxiv"]


class TestOut:
    def test_missing_parents_are_made(self):
        get("cora", "--out", "data/graphs/papers")
        assert written("data/graphs/papers") == GRAPHS["cora"]

    def test_the_current_folder_is_filled_if_it_is_empty(self):
        get("cora", "--out", ".")
        assert written(".") == GRAPHS["cora"]
        assert len(list(Path().iterdir())) == 3

    @pytest.mark.parametrize("file", ["cora", "cora/nodes.csv"])
    def test_nothing_is_overwritten_or_fetched(self, server, file):
        save(Path(), {file: b"mine"})
        assert "cora exists and is not an empty folder" in refusal("cora")
        assert (Path(file).read_bytes(), server.requested) == (b"mine", [])

    @pytest.mark.parametrize("out", ["cora", "."])
    def test_a_full_disk_leaves_no_files_and_keeps_the_downloads(self, monkeypatch, out):
        def fail(*_, **__):
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(Path, "write_text", fail)
        assert f"cannot write {out}: No space left" in refusal("cora", "--out", out)
        assert cached() == sorted(FILES["cora"])


class TestFrom:
    @each_dataset
    def test_files_may_have_any_names_and_order(self, server, downloads, name):
        paths = save(downloads, dict(zip("ab", FILES[name].values(), strict=True)))
        get(name, "--from", *reversed(paths))
        assert written(name) == GRAPHS[name]
        assert (server.requested, sorted(downloads.iterdir())) == ([], paths)

    @each_dataset
    @pytest.mark.parametrize("copy", ["{} (1).{}", "{}(2).{}", "{}-2.{}", "{} 2.{}"])
    def test_a_folder_gives_its_newest_copies(self, downloads, name, copy):
        for broken in save(downloads, dict.fromkeys(FILES[name], PAGE)):
            os.utime(broken, (0, 0))
        save(downloads, {copy.format(*n.rsplit(".", 1)): body for n, body in FILES[name].items()})
        save(downloads, {"cora.pdf": b"", "data.csv": b"", "arxiv/notes.txt": b""})
        get(name, "--from", downloads)
        assert written(name) == GRAPHS[name]

    @pytest.mark.parametrize(
        ("name", "files"),
        [
            ("cora", {"cora_orig (1).zip": zipped(tape_members())}),
            ("cora", {n.replace(":", "_"): body for n, body in tape_members().items()}),
            ("cora", under("cora", CORA_GRAPH) | under("cora 2", CORA_TEXT)),
            (
                "cora",
                {n.split(".")[0] + ".tar": gzip.decompress(b) for n, b in FILES["cora"].items()},
            ),
            ("arxiv", arxiv_members() | {"titleabs.tsv": ARXIV_TEXT}),
            ("arxiv", FILES["arxiv"] | {"titleabs.tsv.gz": gzip.compress(ARXIV_TEXT)}),
        ],
        ids=["tape", "tape on windows", "unpacked", "gunzipped", "unzipped", "plain gzip"],
    )
    def test_other_forms_give_the_same_graph(self, downloads, name, files):
        save(downloads, files)
        get(name, "--from", downloads)
        assert written(name) == GRAPHS[name]

    def test_a_missing_path_is_named(self, downloads):
        assert f"{downloads} does not exist" in refusal("cora", "--from", downloads)

    def test_a_folder_without_the_files_is_named(self, downloads):
        save(downloads, FILES["cora"])
        assert "has neither data.json nor metadata.json" in refusal("wiki-cs", "--from", downloads)

    @each_file
    def test_a_missing_file_is_named_with_its_address(self, server, downloads, name, file):
        save(downloads, {other: body for other, body in FILES[name].items() if other != file})
        cause, remedy = refusal(name, "--from", downloads).split(". Pass ")
        assert f" {file} " in cause
        assert f"{server.address}/{file}" in remedy


class TestChecks:
    @each_file
    def test_a_web_page_is_refused(self, downloads, name, file):
        save(downloads, FILES[name] | {file: PAGE})
        assert f"{downloads / file}: it is a web page" in refusal(name, "--from", downloads)

    @each_file
    @pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
    def test_a_truncated_file_is_refused(self, downloads, name, file, share):
        whole = FILES[name][file]
        save(downloads, FILES[name] | {file: whole[: int(len(whole) * share)]})
        assert refusal(name, "--from", downloads).startswith(f"sitgraph: {downloads / file}: ")

    @pytest.mark.parametrize(
        ("count", "cause"),
        [
            ("nodes", "cora.tgz: it has 4 nodes, not 0"),
            ("classes", "cora.tgz: it has 3 classes, not 0"),
            ("links", "cora.tgz: it has 5 links, not 0"),
            ("pairs", "cora.tgz: it has 2 linked pairs, not 0"),
            ("max_without_text", "cora-classify.tar.gz: it has no text for 1 of the 4 nodes"),
        ],
    )
    def test_a_wrong_count_is_refused(self, monkeypatch, count, cause):
        expected = replace(EXPECTED["cora"], **{count: 0})
        monkeypatch.setitem(SOURCES, "cora", replace(SOURCES["cora"], expected=expected))
        assert cause in refusal("cora")
        assert cached() == sorted(FILES["cora"])

    @pytest.mark.parametrize(
        ("members", "cause"),
        [
            ({"cora.cites": b"35\t8\n"}, "cora.content lacks 1 of the papers"),
            ({"cora.cites": b"35\n"}, "it does not have the published layout"),
            ({"cora.content": b"35 A\n35 A\n7 B\n12 C\n", "cora.cites": b""}, "it has 3 distinct"),
        ],
    )
    def test_a_faulty_cora_graph_is_refused(self, server, members, cause):
        server.files["cora.tgz"] = tarred(CORA_GRAPH | members)
        assert f"cora.tgz: {cause}" in refusal("cora")

    @pytest.mark.parametrize(
        ("file", "document", "cause"),
        [
            ("data.json", WIKI_DATA | {"links": [[1, 0], [0], [], [4]]}, "does not exist"),
            ("data.json", WIKI_DATA | {"links": [[1, 0], [0], [], [-1]]}, "does not exist"),
            ("data.json", WIKI_DATA | {"labels": [1, 1, 0, 0]}, "in one order"),
            ("metadata.json", WIKI_METADATA | {"nodes": WIKI_METADATA["nodes"][:3]}, "same"),
            ("metadata.json", WIKI_METADATA | {"labels": []}, "published layout"),
            ("metadata.json", None, "published layout"),
        ],
    )
    def test_a_faulty_wiki_file_is_refused(self, server, file, document, cause):
        server.files[file] = json.dumps(document).encode()
        message = refusal("wiki-cs")
        assert f"/{file}" in message
        assert cause in message

    def test_every_arxiv_paper_needs_text(self, server):
        server.files["titleabs.tsv.gz"] = gzip.compress(ARXIV_TEXT.replace(b"4000", b"4001"))
        assert "tsv.gz: it has no text for 1 of the 4 nodes, such as node 2" in refusal("arxiv")

    def test_an_arxiv_archive_needs_its_tables(self, server):
        server.files["arxiv.zip"] = zipped(arxiv_members(ARXIV_TABLES | {"raw/edge.csv.gz": ""}))
        assert "arxiv.zip: the file `edge.csv.gz`" in refusal("arxiv")
