"""Four-node data sets in the published layouts, and a local server for them."""

import gzip
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from sitgraph.app.datasets.service import SOURCES
from sitgraph.app.datasets.source import Expected

PAGE = b"<!DOCTYPE html>\n<html><body>Sign in to continue</body></html>\n"

CORA_GRAPH = {
    "cora.content": b"35\t0\t1\tNeural_Networks\n7\t1\t0\tCase_Based\n"
    b"900\t0\t0\tNeural_Networks\n12\t1\t1\tTheory\n",
    "cora.cites": b"35\t7\n7\t35\n35\t900\n35\t900\n12\t12\n",
}
CORA_TEXT = {
    "extractions/http:##a.edu#nets.ps": b"URL: a\nTitle: Nets  \nAuthor: A\nAbstract: On nets.\n"
    b"Reference: Title: Another paper\n",
    "extractions/http:##a.edu#stub.ps": b"Title: Nets (draft)\n",
    "extractions/http:##b.edu:80#Cases.ps": b"Title: Why cases?\nAbstract: Caf\xe9\x0ccases.\n",
    "extractions/http:##c.edu#untitled.ps": b"Title:\nAbstract: Only an abstract.\n",
    "extractions/http:##d.edu#blank.ps": b"URL: d\n",
    "extractions/http:##e.edu#other.ps": b"Title: Outside the subset\n",
    "papers": b"35\thttp:##a.edu#gone.ps\t[1]\n35\thttp:##a.edu#nets.ps\t[1]\n"
    b"35\thttp:##a.edu#stub.ps\t[1]\n7\thttp:##b.edu:80#cases.ps\t[2]\n"
    b"900\thttp:##c.edu#untitled.ps\n12\thttp:##d.edu#blank.ps\n5\thttp:##e.edu#other.ps\n6\n",
}

WIKI_DATA = {
    "features": [[0.5], [0.1], [0.2], [0.3]],
    "labels": [1, 0, 1, 0],
    "links": [[1, 0], [0], [], [2]],
    "test_mask": [True, False, True, False],
}
WIKI_METADATA = {
    "labels": {"0": "Databases", "1": "Operating systems"},
    "nodes": [
        {"id": 90 + n, "title": title, "label": label, "outlinks": [93], "tokens": text.split()}
        for n, (title, label, text) in enumerate(
            [
                ("Plan_9", "Operating systems", "from bell labs"),
                ("SQL", "Databases", "a query language"),
                ("Minix", "Operating systems", ""),
                ("B-tree", "Databases", "an index \ud83d"),
            ]
        )
    ],
}

ARXIV_TABLES = {
    "raw/edge.csv.gz": "3,0\n0,1\n1,0\n3,0\n2,2\n",
    "raw/node-label.csv.gz": "2\n0\n1\n2\n",
    "raw/node-feat.csv.gz": "0.1,0.2\n" * 4,
    "mapping/nodeidx2paperid.csv.gz": "node idx,paper id\n0,500\n1,20\n2,4000\n3,7\n",
    "mapping/labelidx2arxivcategeory.csv.gz": "label idx,arxiv category\n"
    "0,arxiv cs cc\n1,arxiv cs dc\n2,arxiv cs cl\n",
}
ARXIV_TEXT = (
    '7\tparsing\tWe parse\u2028"trees".\n20\t"p versus np\tStill open, alas.\n'
    "paper id\ttitle\tabstract\n\n99\tnot in the graph\tUnused.\n"
    "4000\tgossip\tRumours spread.\n500\ttagging\tWe tag.\n"
).encode()

EXPECTED = {
    "cora": Expected(nodes=4, classes=3, links=5, pairs=2, max_without_text=1),
    "wiki-cs": Expected(nodes=4, classes=2, links=4, pairs=2),
    "arxiv": Expected(nodes=4, classes=3, links=5),
}


def under(folder, members):
    return {f"{folder}/{name}": content for name, content in members.items()}


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def arxiv_members(tables=ARXIV_TABLES):
    return under("arxiv", {name: gzip.compress(text.encode()) for name, text in tables.items()})


def tape_members():
    return under("cora_orig", CORA_GRAPH | under("mccallum/cora", CORA_TEXT))


FILES = {
    "cora": {
        "cora.tgz": tarred(under("cora", CORA_GRAPH)),
        "cora-classify.tar.gz": tarred(under("cora", CORA_TEXT)),
    },
    "wiki-cs": {
        "data.json": json.dumps(WIKI_DATA).encode(),
        "metadata.json": json.dumps(WIKI_METADATA).encode(),
    },
    "arxiv": {
        "arxiv.zip": zipped(arxiv_members()),
        "titleabs.tsv.gz": tarred({"titleabs.tsv": ARXIV_TEXT}),
    },
}


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def small_source(name, address):
    source = SOURCES[name]
    files = tuple(replace(file, url=f"{address}/{file.name}") for file in source.files)
    return replace(source, files=files, expected=EXPECTED[name])


class FileServer(HTTPServer):
    """Serves each file through a redirect, as GitHub does."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {name: body for files in FILES.values() for name, body in files.items()}
        self.extra_headers = {}
        self.requested = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        folder, _, name = self.path.rpartition("/")
        if not folder:
            self.server.requested.append(name)
            self._reply(302, {"Location": f"/raw/{name}"}, b"")
        elif name in self.server.files:
            self._reply(200, self.server.extra_headers.get(name, {}), self.server.files[name])
        else:
            self._reply(404, {}, PAGE)

    def _reply(self, status, headers, body):
        self.send_response(status)
        for header, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
