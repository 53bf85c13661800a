import gzip
import json
import re
import tracemalloc

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitgraph.app import limits
from sitgraph.app.errors import Invalid
from sitgraph.app.web import json_limits
from tests.toy import toy_upload

JSON = {"Content-Type": "application/json"}
GZIP = JSON | {"Content-Encoding": "gzip"}


def nodes(count, **fields):
    return [{"id": f"n{n}", "text": "t"} | fields for n in range(count)]


def upload(**fields):
    return {"json": {"name": "g", "nodes": nodes(2)} | fields}


def form(node_rows=2, edge_rows=0, text="t"):
    files = {
        "nodes": ("n.csv", "id,text\n\n" + "".join(f"n{n},{text}\n" for n in range(node_rows))),
        "edges": ("e.csv", "source,target\r" + "n0,n1\r" * edge_rows),
    }
    return {"data": {"name": "g"}, "files": files}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("name", "request_of"),
    [
        ("nodes", lambda n: upload(nodes=nodes(n))),
        ("nodes", lambda n: form(node_rows=n)),
        ("edges", lambda n: upload(edges=[{"source": "n0", "target": "n1"}] * n)),
        ("edges", lambda n: form(edge_rows=n)),
        ("text_characters", lambda n: upload(nodes=nodes(1, text="é" * n))),
        ("text_characters", lambda n: form(text="é" * n)),
        ("classes", lambda n: upload(classes=list(map(str, range(n))))),
        ("classes", lambda n: upload(nodes=[{"id": k, "text": "", "label": k} for k in range(n)])),
        ("nesting", lambda n: upload(nodes=nodes(1, metadata=nested(n - 3)))),
        ("rounds", lambda n: upload(config={"rounds": n})),
    ],
)
def test_an_upload_may_reach_a_limit_but_not_pass_it(start_service, name, request_of):
    service = start_service(**{f"max_{name}": 60})
    assert service.client.post("/graphs", **request_of(60)).status_code == 201
    options = request_of(61)
    detail = service.refusal(422, "POST", "/graphs", options.pop("json", None), **options)
    assert "limit of 60" in detail
    assert f"SITGRAPH_MAX_{name.upper()}" in detail
    assert service.get("/limits")[f"max_{name}"] == 60


def test_other_requests_have_limits_too(start_service):
    service = start_service(max_labels=2, max_rounds=60, max_page_size=2000, max_request_bytes=900)
    graph, label = f"/graphs/{service.create()}", {"node": "n1", "label": "benign"}
    service.call("POST", f"{graph}/labels", {"labels": [label] * 2})
    service.call("POST", f"{graph}/rounds", {"count": 60})
    for path in ("nodes", "queue", "predictions"):
        service.get(f"{graph}/{path}", limit=2000)
        assert "MAX_PAGE_SIZE" in service.refusal(422, "GET", f"{graph}/{path}?limit=2001")
    for status, path, body, name in (
        (422, "labels", {"labels": [label] * 3}, "MAX_LABELS"),
        (413, "labels", {"labels": [label] * 30}, "MAX_REQUEST_BYTES"),
        (422, "rounds", {"count": 61}, "MAX_ROUNDS"),
        (422, "rounds", {"config": nested(50)}, "MAX_NESTING"),
    ):
        assert name in service.refusal(status, "POST", f"{graph}/{path}", body)


def test_lowering_a_limit_leaves_what_is_stored_usable(start_service):
    graph = start_service().create(rounds=9)
    service = start_service(max_classes=2, max_nodes=5, max_rounds=3, max_text_characters=1)
    service.label(graph, "n20")
    service.call("POST", f"/graphs/{graph}/rounds")
    assert len(service.get(f"/graphs/{graph}/nodes")["items"]) == 90
    body = {"labels": [{"node": "n1", "label": "new"}], "new_classes": ["new"]}
    assert "MAX_CLASSES" in service.refusal(422, "POST", f"/graphs/{graph}/labels", body)


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(start_service):
    service = start_service(max_body_bytes=1000)
    assert "limit of 1000 bytes" in service.refusal(413, "POST", "/graphs", toy_upload())
    for path in ("/graphs", "/graphs/any/labels"):
        chunked = {"content": iter([b" " * 600] * 2), "headers": JSON}
        assert "limit of 1000 bytes" in service.refusal(413, "POST", path, **chunked)


def test_a_form_has_the_limit_of_files_and_not_that_of_json(start_service):
    service = start_service(max_body_bytes=1000, max_file_bytes=3000, max_request_bytes=500)
    service.call("POST", "/graphs", **form(node_rows=200))
    assert "MAX_FILE_BYTES" in service.refusal(413, "POST", "/graphs", **form(node_rows=500))
    whole = service.client.build_request("POST", "/graphs", **form(node_rows=500))
    headers = {"Content-Type": whole.headers["content-type"]}
    for options in (
        {"content": iter([whole.read()]), "headers": headers},
        {"content": gzip.compress(whole.read()), "headers": GZIP | headers},
    ):
        assert "MAX_FILE_BYTES" in service.refusal(413, "POST", "/graphs", **options)
    wordy = form() | {"data": {"name": "g", "classes": "c," * 300}}
    assert "MAX_REQUEST_BYTES" in service.refusal(413, "POST", "/graphs", **wordy)


def test_a_form_takes_descriptions_for_as_many_classes_as_json_does(service):
    descriptions = {str(number): "x" * 2000 for number in range(600)}
    fields = {
        "name": "g",
        "classes": ",".join(descriptions),
        "descriptions": json.dumps(descriptions),
    }
    assert (
        service.call("POST", "/graphs", **form() | {"data": fields})["descriptions"] == descriptions
    )


def test_gzip_is_read_in_a_body_and_in_a_form(service):
    packed = gzip.compress(json.dumps(toy_upload()).encode())
    assert service.call("POST", "/graphs", content=packed, headers=GZIP)["counts"]["nodes"] == 90
    files = {"nodes": ("n.CSV.GZ", gzip.compress(b"id,text\na,b\n"))}
    assert service.call("POST", "/graphs", data={"name": "g"}, files=files)["counts"]["nodes"] == 1
    assert "gzip" in service.refusal(400, "POST", "/graphs", content=packed[:-9], headers=GZIP)
    brotli = JSON | {"Content-Encoding": "br"}
    assert "Use gzip" in service.refusal(415, "POST", "/graphs", content=packed, headers=brotli)


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("status", "options"),
    [
        (413, lambda: {"content": gzip.compress(bytes(10**7)) * 50, "headers": GZIP}),
        (413, lambda: {"files": {"nodes": ("n.gz", gzip.compress(bytes(10**7)) * 50)}}),
        (422, lambda: {"content": b'{"nodes": [' + b"{}," * 10**6 + b"{}]}", "headers": JSON}),
        (422, lambda: {"files": {"nodes": ("n.csv", b"id,text\n" + b"a,\n" * 10**6)}}),
        (422, lambda: {"content": b'{"links": [' + b"{}," * 10**6 + b"{}]}", "headers": JSON}),
        (413, lambda: {"files": {"nodes": ("n.csv", b"id,text\n" + b"ab," * 10**6)}}),
        (422, lambda: {"content": json.dumps(dict.fromkeys(range(10**5), 0)), "headers": JSON}),
    ],
    ids=["gzip body", "gzip file", "objects", "rows", "other objects", "cells", "keys"],
)
def test_what_would_swell_in_memory_is_refused_first(start_service, status, options):
    service, options = (
        start_service(
            max_body_bytes=4 * 10**6,
            max_file_bytes=4 * 10**6,
            max_row_bytes=10**6,
            max_nodes=1000,
            max_values=500_000,
        ),
        options(),
    )
    if "files" in options:
        options["data"] = {"name": "g"}
    tracemalloc.start()
    try:
        assert re.search(
            "SITGRAPH_MAX|100000 keys", service.refusal(status, "POST", "/graphs", **options)
        )
        assert tracemalloc.get_traced_memory()[1] < 60 * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("role", "status"), [(None, 401), ("reviewer", 403)])
def test_an_upload_that_may_not_be_made_is_refused_before_it_is_read(service, role, status):
    headers, events = (service.token(role) if role else {}) | JSON, []

    async def receive():
        events.append("read")
        return {"type": "http.disconnect"}

    async def send(message):
        events.append(message.get("status"))

    scope = {"type": "http", "method": "POST", "path": "/graphs", "query_string": b""}
    scope["headers"] = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    anyio.run(service.client.app, scope, receive, send)
    assert events[0] == status


def test_each_token_has_its_own_rate_for_each_minute(start_service, monkeypatch):
    service, clock = start_service(max_requests_per_minute=3), [6015.0]
    monkeypatch.setattr("sitgraph.app.web.gate.time", lambda: clock[0])
    other = service.token("viewer")
    assert [service.client.get("/me").status_code for _ in range(3)] == [200, 200, 429]
    assert "SITGRAPH_MAX_REQUESTS_PER_MINUTE" in service.refusal(429, "GET", "/me")
    assert service.client.get("/me").headers["retry-after"] == "45"
    service.call("GET", "/me", headers=other)
    clock[0] += 45
    service.get("/me")


def test_what_a_database_cannot_compare_is_no_crash(service):
    graph = service.create()
    for path in ("/nodes/a%00/prediction", f"/graphs/{graph}/nodes?id=%00"):
        assert "%00" in service.refusal(400, "GET", path)
    assert service.get(f"/graphs/{graph}/nodes", cursor=2**62)["items"] == []


TRICKY = st.text('"\\[]{},: é', max_size=6) | st.sampled_from(['"nodes": [', "nodes"])
VALUES = st.recursive(
    TRICKY | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner)
)


def depth(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, inner), default=0) if isinstance(value, dict | list) else 0


@given(
    st.lists(VALUES, max_size=6), VALUES, st.integers(1, 40), st.sampled_from(["utf-8", "utf-16"])
)
def test_the_scan_of_json_agrees_with_the_parser(items, other, window, encoding):
    body, stated = (
        {"before": other, "nodes": items, "after": [other] * 9},
        limits.Limits(max_nodes=3, max_nesting=4),
    )
    previous, passed = limits.in_force.set(stated), True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_limits, "_WINDOW_BYTES", window)
        try:
            json_limits.check_json(
                json.dumps(body, ensure_ascii=False).encode(encoding), "It", is_upload=True
            )
        except Invalid:
            passed = False
    limits.in_force.reset(previous)
    assert passed == (len(items) <= 3 and depth(body) <= 4)
