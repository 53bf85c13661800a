"""Large files load as a job. Here, all count as large."""

import gzip
from contextlib import suppress

import pytest

from sitgraph.app.uploads import creating
from sitgraph.workers.leases import Lease
from tests.uploads.forms import form, joins, nodes, refusal, upload

FILES = {
    "nodes": "id,text,label,by,to\n"
    + "".join(f"n{n},t{n},{'ab'[n] if n < 2 else ''},u{n % 3},n{2 * n}\n" for n in range(30)),
    "edges": "source,target\n" + "".join(f"n{n},n{n + 1}\n" for n in range(29)),
    "engagements": "user,post\nu,n1\nu,n1\nu,n2\n",
    "author": "by",
    "parent": "to",
    "config": '{"rounds": 0}',
}
OF_A_LOAD = {"loads", "load_parts", "nodes", "edges", "memberships", "labels", "label_events"}


@pytest.fixture
def large(start_service, monkeypatch):
    monkeypatch.setattr("sitgraph.app.uploads.loads.PART_BYTES", 100)
    monkeypatch.setattr("sitgraph.workers.loading._TRANSACTION_SECONDS", 0)
    monkeypatch.setattr("sitgraph.workers.loading._SQLITE_PAUSE_SECONDS", 0)
    return start_service(inline_upload_bytes=0)


def content(service, graph):
    path = f"/graphs/{graph['id']}"
    return nodes(service, graph), joins(service, graph), service.get(f"{path}/report")


def test_a_job_gives_the_graph_that_a_request_would(service, large, after):
    reports = []
    after(Lease, "report", lambda _, phase, done, left: reports.append((phase, done)))
    options = form(name="g", **FILES) | {"headers": {"Idempotency-Key": "k"}}
    first, again = (large.client.post("/graphs", **options) for _ in range(2))
    graph = first.json()
    assert (first.status_code, again.status_code, again.json()) == (202, 202, graph)
    assert (graph["busy"], graph["jobs"][0]["kind"], graph["counts"]["nodes"]) == (True, "load", 0)
    path = f"/graphs/{graph['id']}"
    assert "loading" in large.refusal(409, "POST", f"{path}/nodes", **form(nodes="id,text\na,x\n"))

    large.step()
    assert list(dict(reports))[-2:] == ["checking", "storing"]
    assert [done for _, done in reports] == sorted(done for _, done in reports)
    assert not {"loads", "load_parts"} & large.filled_tables()
    large.work()
    assert large.get(path)["counts"]["predictions"] == 30
    assert content(large, graph) == content(service, upload(service, **FILES))


@pytest.mark.sqlite
def test_sqlite_has_a_large_cache_only_while_it_stores(large, monkeypatch):
    def cache_size(session):
        return session.connection().exec_driver_sql("PRAGMA cache_size").scalar()

    def fail(edges, first, session, question):
        sizes.append(cache_size(session))
        drivers.append(session.connection().connection.driver_connection)
        raise KeyboardInterrupt

    with large.database.read() as session:
        usual, sizes, drivers = cache_size(session), [], []
    upload(large, **FILES)
    monkeypatch.setattr(creating, "_insert_edges", fail)
    with pytest.raises(KeyboardInterrupt):
        large.step()
    assert sizes[0] < 10 * usual < 0
    assert drivers[0].execute("PRAGMA cache_size").fetchone() == (usual,)


def test_a_job_resumes_after_a_crash(service, large, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    graph = upload(large, **FILES)
    with monkeypatch.context() as patch:
        patch.setattr(creating, "_insert_members", crash)
        with pytest.raises(KeyboardInterrupt):
            large.step()
    assert large.row_counts()["edges"] > 0
    large.expire_leases()
    large.step()
    assert content(large, graph) == content(service, upload(service, **FILES))


@pytest.mark.parametrize("fault", [KeyboardInterrupt, RuntimeError])
def test_a_job_that_cannot_finish_leaves_nothing(large, monkeypatch, fault):
    def fail(*_):
        raise fault

    graph = upload(large, **FILES)
    monkeypatch.setattr(creating.Creation, "finish", fail)
    for _ in range(4):
        with suppress(KeyboardInterrupt):
            large.step()
        large.expire_leases()
    state = large.get(f"/graphs/{graph['id']}")
    assert (state["busy"], bool(state["error"])) == (False, True)
    assert not OF_A_LOAD & large.filled_tables()


def test_bad_input_fails_the_job_in_the_words_of_a_request(service, large):
    bad = FILES | {"edges": FILES["edges"] + "n1,z\n"}
    graph = upload(large, **bad)
    large.work()
    assert large.get(f"/graphs/{graph['id']}")["error"] == refusal(service, **bad)
    assert not OF_A_LOAD & large.filled_tables()
    assert "no column 'writer'" in refusal(large, **FILES | {"author": "writer"})


def test_a_failed_addition_stays_on_record_until_an_erasure(large):
    path = f"/graphs/{(graph := large.create(rounds=0))}"
    assert large.call("POST", f"{path}/nodes", **form(nodes="id,text\nsecret,x\nsecret,y\n"))[
        "loading"
    ]
    assert "loading" in large.refusal(409, "POST", f"{path}/erasures", {"nodes": ["n1"]})
    large.work()
    large.label(graph, "n20")
    assert "duplicate id 'secret'" in large.get(f"{path}/report")["problems"][0]
    large.call("POST", f"{path}/erasures", {"nodes": ["n1"]})
    large.refusal(404, "GET", f"{path}/report")


def test_deleting_the_graph_takes_its_files(large):
    large.call("DELETE", f"/graphs/{upload(large, **FILES)['id']}")
    assert not OF_A_LOAD & large.filled_tables()


@pytest.mark.sqlite
def test_the_limits_are_those_of_the_api(service, start_service):
    graph = upload(start_service(inline_upload_bytes=0, max_nodes=29), **FILES)
    service.work()
    assert "limit of 29" in service.get(f"/graphs/{graph['id']}")["error"]


@pytest.mark.sqlite
def test_a_small_file_that_unpacks_to_a_large_one_is_large(start_service):
    service = start_service(inline_upload_bytes=2000)
    for length, status in ((1000, 201), (3000, 202)):
        packed = ("n.csv.gz", gzip.compress(b"id,text\na," + b"x" * length))
        assert service.client.post("/graphs", **form(name="g", nodes=packed)).status_code == status


@pytest.mark.sqlite
def test_a_key_covers_the_files_and_the_query(service):
    key, path = {"Idempotency-Key": "k"}, "/graphs"
    service.call("POST", path, **form(name="g", nodes="id,text\na,x\n"), headers=key)
    for address, text in ((path, "y"), (f"{path}?dry_run=false", "x")):
        other = form(name="g", nodes=f"id,text\na,{text}\n")
        assert "another request" in service.refusal(422, "POST", address, **other, headers=key)
