import asyncio
import csv
import io
from urllib.parse import quote

import httpx
import pytest

from tests.toy import CLASSES, true_label


@pytest.fixture
def graph(service):
    graph = service.create(rounds=1)
    service.work()
    return graph


def upload_pair(service, node_id, label):
    nodes = [
        {"id": node_id, "text": "flag", "label": label},
        {"id": "b", "text": "", "label": "ham"},
    ]
    return service.call("POST", "/graphs", {"name": "g", "nodes": nodes})["id"]


def exported_csv(service, graph):
    reply = service.client.get(f"/graphs/{graph}/predictions?format=csv")
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(reply.text)))


def test_first_predictions_come_from_the_quick_model_without_the_language_model(start_service):
    service = start_service(language_model="/no/such/folder")
    graph = service.create()
    service.step()
    rows = service.predictions(graph).values()
    assert {(row["model"], row["round"], row["sit_confidence"]) for row in rows} == {
        ("quick", None, None)
    }
    assert sum(row["label"] == true_label(row["node"]) for row in rows) > 75
    assert service.get(f"/graphs/{graph}")["busy"]


def test_a_prediction_is_the_same_by_every_route(service, graph):
    one = service.get("/nodes/n40/prediction")
    assert list(one) == [
        "node",
        "label",
        "confidence",
        "probabilities",
        "source",
        "round",
        "model",
        "sit_confidence",
    ]
    assert (
        one["confidence"]
        == one["probabilities"][one["label"]]
        == max(one["probabilities"].values())
    )
    assert (one["model"], one["round"]) == ("sit+quick", service.rounds(graph)[0]["id"])
    assert service.predictions(graph)["n40"] == one
    assert service.get(f"/graphs/{graph}/predictions", id="n40")["items"] == [one]
    flat = {f"p({name})": one["probabilities"][name] for name in CLASSES} | one
    del flat["probabilities"]
    assert {
        key: type(flat[key])(cell) for key, cell in exported_csv(service, graph)[40].items()
    } == flat


@pytest.mark.parametrize(
    ("filters", "holds"),
    [
        ({"label": "Benign"}, lambda row: row["label"] == "benign"),
        ({"source": "expert"}, lambda row: row["source"] == "expert"),
        ({"source": "model"}, lambda row: row["source"] == "model"),
        (
            {"min_confidence": 0.8, "max_confidence": 0.99},
            lambda row: 0.8 <= row["confidence"] <= 0.99,
        ),
    ],
)
def test_filters_pick_what_they_say(service, graph, filters, holds):
    expected = list(filter(holds, service.predictions(graph).values()))
    assert 0 < len(expected) < 90
    assert service.get(f"/graphs/{graph}/predictions", **filters)["items"] == expected


def test_an_export_that_cannot_start_is_refused(service):
    path = f"/graphs/{service.create()}/predictions"
    assert "Did you mean 'benign'" in service.refusal(422, "GET", f"{path}?format=csv&label=benin")
    assert "format" in service.refusal(422, "GET", f"{path}?format=xml")
    assert "no graph" in service.refusal(404, "GET", "/graphs/none/predictions?format=jsonl")


@pytest.mark.parametrize("node_id", ["r/a/b", "Édouard", "a b?c#d", "x/prediction", "/"])
def test_any_id_can_be_looked_up(service, node_id):
    upload_pair(service, node_id, "spam")
    assert service.get(f"/nodes/{quote(node_id, safe='')}/prediction")["node"] == node_id


def test_an_id_in_several_graphs_needs_the_graph(service):
    first, second = upload_pair(service, "a", "spam"), upload_pair(service, "a", "scam")
    detail = service.refusal(409, "GET", "/nodes/a/prediction")
    assert first in detail
    assert second in detail
    assert service.get("/nodes/a/prediction", graph=second)["label"] == "scam"
    assert "no node 'z'" in service.refusal(404, "GET", "/nodes/z/prediction")
    assert "no graph" in service.refusal(404, "GET", "/nodes/a/prediction?graph=none")


def test_a_plain_read_opens_no_session_and_is_never_stale(service, graph, monkeypatch):
    twin = upload_pair(service, "n40", "spam")
    limited = service.token("viewer", graphs=[twin])
    assert service.call("GET", "/nodes/n40/prediction", headers=limited)["label"] == "spam"
    assert "no node" in service.refusal(404, "GET", "/nodes/n41/prediction", headers=limited)
    hidden = f"/nodes/n40/prediction?graph={graph}"
    assert "no graph" in service.refusal(404, "GET", hidden, headers=limited)
    for label in CLASSES:
        service.label(graph, n40=label)
        with monkeypatch.context() as patch:
            patch.delattr(type(service.database), "read")
            found = service.get("/nodes/n40/prediction", graph=graph)
        assert (found["label"], found["probabilities"][label]) == (label, 1)


@pytest.mark.postgres
def test_reads_share_a_few_connections_and_outlive_them(service, graph, postgres, database_url):
    expected = service.predictions(graph)
    ours = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"

    async def read_all():
        transport = httpx.ASGITransport(service.client.app)
        options = {"base_url": "http://api", "headers": dict(service.client.headers)}
        async with httpx.AsyncClient(transport=transport, **options) as client:
            for _ in range(2):
                paths = (f"/nodes/{node}/prediction" for node in expected)
                replies = await asyncio.gather(*map(client.get, paths))
                assert [reply.json() for reply in replies] == list(expected.values())
                ended = postgres.run(f"SELECT pg_terminate_backend(pid, 5000) {ours}", database_url)
                assert len(ended) <= 32

    asyncio.run(read_all())


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)"])
def test_csv_cells_never_run_as_formulas(service, formula):
    graph = upload_pair(service, formula, formula)
    row = exported_csv(service, graph)[0]
    assert row["node"] == row["label"] == f"'{formula}"
    assert service.predictions(graph)[formula]["label"] == formula
