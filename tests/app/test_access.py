"""Every route with every role, tokens that are limited to a graph, and the audit log."""

import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import select

from sitgraph.app.tables import LabelEvent, Table, now
from tests.toy import toy_graph, toy_upload

ROLES = ["viewer", "reviewer", "operator", "admin"]
PUBLIC = {"GET /healthz", "GET /readyz", "POST /sign-in"}
PAIRS = {"pairs": [{"source": "n1", "target": "n2"}]}
# The least role for each route, and a body that it accepts. In this order, each succeeds.
ROUTES = {
    "GET /me": ("viewer", None),
    "GET /limits": ("viewer", None),
    "GET /metrics": ("viewer", None),
    "GET /graphs": ("viewer", None),
    "POST /graphs": ("operator", {"name": "g", "nodes": [{"id": "a", "text": ""}]}),
    "GET /graphs/{graph}": ("viewer", None),
    "GET /graphs/{graph}/nodes": ("viewer", None),
    "GET /graphs/{graph}/nodes/count": ("viewer", None),
    "GET /graphs/{graph}/predictions/count": ("viewer", None),
    "GET /graphs/{graph}/metadata": ("viewer", None),
    "GET /graphs/{graph}/report": ("viewer", None),
    "POST /graphs/{graph}/nodes": ("operator", {"nodes": [{"id": "late", "text": "A late post"}]}),
    "GET /graphs/{graph}/predictions": ("viewer", None),
    "GET /graphs/{graph}/labels": ("viewer", None),
    "GET /graphs/{graph}/pseudo-labels": ("viewer", None),
    "GET /graphs/{graph}/export": ("viewer", None),
    "GET /nodes/{id}/prediction": ("viewer", None),
    "GET /nodes/{id}/explanation": ("viewer", None),
    "GET /graphs/{graph}/queue": ("viewer", None),
    "POST /graphs/{graph}/queue": ("operator", None),
    "GET /graphs/{graph}/suspect-labels": ("viewer", None),
    "POST /graphs/{graph}/labels": ("reviewer", {"labels": [{"node": "n3", "label": "benign"}]}),
    "POST /graphs/{graph}/leases": ("reviewer", None),
    "POST /graphs/{graph}/votes": ("reviewer", {"node": "n40", "answer": "escalate"}),
    "GET /graphs/{graph}/votes": ("viewer", None),
    "GET /graphs/{graph}/adjudications": ("operator", None),
    "POST /graphs/{graph}/adjudications": ("operator", {"node": "n40", "label": "benign"}),
    "GET /graphs/{graph}/reviewers": ("reviewer", None),
    "POST /graphs/{graph}/votes/withdraw": ("reviewer", {"node": "n40"}),
    "GET /graphs/{graph}/neighbours": ("viewer", None),
    "POST /graphs/{graph}/suspect-labels/confirm": (
        "reviewer",
        {"labels": [{"node": "n0", "label": "benign"}]},
    ),
    "PUT /graphs/{graph}/descriptions": ("operator", {"descriptions": {"benign": "Harmless"}}),
    "POST /graphs/{graph}/rounds": ("operator", None),
    "GET /graphs/{graph}/rounds": ("viewer", None),
    "GET /rounds/{round}": ("viewer", None),
    "GET /rounds/{round}/pseudo-labels": ("viewer", None),
    "POST /rounds/{round}/cancel": ("operator", None),
    "POST /rounds/{round}/promote": ("operator", None),
    "PUT /graphs/{graph}/pin": ("operator", None),
    "DELETE /graphs/{graph}/pin": ("operator", None),
    "POST /graphs/{graph}/audit": ("operator", {"size": 3}),
    "PATCH /graphs/{graph}/audit": ("operator", {"size": 4}),
    "GET /graphs/{graph}/audit": ("viewer", None),
    "GET /graphs/{graph}/audit/items": ("viewer", None),
    "GET /graphs/{graph}/error-rates": ("viewer", None),
    "GET /graphs/{graph}/audit/confusion": ("viewer", None),
    "GET /graphs/{graph}/audit/calibration": ("viewer", None),
    "GET /graphs/{graph}/audit/precision-curve": ("viewer", None),
    "GET /graphs/{graph}/accuracy-curve": ("viewer", None),
    "GET /graphs/{graph}/comparison": ("viewer", None),
    "GET /graphs/{graph}/thresholds": ("viewer", None),
    "POST /graphs/{graph}/audit/close": ("operator", None),
    "PATCH /graphs/{graph}": ("operator", {"name": "other"}),
    "GET /graphs/{graph}/edges": ("viewer", None),
    "GET /graphs/{graph}/feed": ("viewer", None),
    "GET /nodes/{id}/history": ("viewer", None),
    "GET /graphs/{graph}/label-history": ("viewer", None),
    "POST /graphs/{graph}/labels/withdraw": ("reviewer", {"labels": [{"node": "n3"}]}),
    "POST /graphs/{graph}/score": ("viewer", {"text": "garden"}),
    "GET /graphs/{graph}/classes": ("viewer", None),
    "POST /graphs/{graph}/classes/preview": ("viewer", {"add": ["spam"]}),
    "POST /graphs/{graph}/classes": ("operator", {"add": ["spam"]}),
    "POST /graphs/{graph}/questions": ("operator", {"name": "false"}),
    "DELETE /graphs/{graph}/questions": ("operator", None),
    "POST /graphs/{graph}/deletions": ("operator", {"nodes": ["n30"]}),
    "POST /graphs/{graph}/erasures/preview": ("operator", {"nodes": ["n31"]}),
    "POST /graphs/{graph}/erasures": ("operator", {"nodes": ["n31"]}),
    "POST /graphs/{graph}/links/score": ("viewer", PAIRS),
    "GET /graphs/{graph}/links/missing": ("viewer", None),
    "GET /graphs/{graph}/pairs": ("viewer", None),
    "POST /graphs/{graph}/webhooks": ("admin", {"url": "http://127.0.0.1/secret-path"}),
    "GET /graphs/{graph}/webhooks": ("admin", None),
    "GET /graphs/{graph}/webhooks/{webhook}/deliveries": ("admin", None),
    "DELETE /graphs/{graph}/webhooks/{webhook}": ("admin", None),
    "POST /tokens": ("admin", {"name": "new", "role": "viewer"}),
    "GET /tokens": ("admin", None),
    "DELETE /tokens/{token}": ("admin", None),
    "GET /audit-log": ("admin", None),
    "DELETE /graphs/{graph}": ("operator", None),
}
QUERIES = {
    "votes": {"node": "n40"},
    "neighbours": {"node": "n1"},
    "precision-curve": {"class": "benign"},
    "thresholds": {"class": "benign"},
    "missing": {"node": "n1"},
    "questions": {"question": "false"},
}


class World:
    """One of everything that a route can name."""

    def __init__(self, service):
        self.service, self.graph = service, service.create(size=45, rounds=1)
        self.links = service.create(size=30, task="link", rounds=0)
        service.work()
        hook = service.call("POST", f"/graphs/{self.graph}/webhooks", {"url": "http://127.0.0.1/"})
        token = service.call("POST", "/tokens", {"name": "spare", "role": "viewer"})
        self.names = {"id": "n20", "webhook": hook["id"], "token": token["id"]}
        self.waiting = service.label(self.graph, "n21")["round"]
        self.finished = service.rounds(self.graph)[0]["id"]

    def send(self, route, headers, **names):
        method, path = route.split()
        own = {
            "graph": self.links if re.search("links|pairs", path) else self.graph,
            "round": self.waiting if "cancel" in path else self.finished,
        }
        return self.service.client.request(
            method,
            path.format(**self.names | own | names),
            json=ROUTES[route][1],
            params=QUERIES.get(path.rpartition("/")[2]),
            headers=headers,
        )


@pytest.fixture
def world(start_service, hosts):
    service = start_service(webhook_networks="127.0.0.1")
    world = World(service)
    with service.working(service.work_live):
        yield world


def changes(service, **filters):
    return service.get("/audit-log", limit=1000, **filters)["items"]


def test_the_table_holds_every_route(service):
    paths = service.get("/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert routes == ROUTES.keys() | PUBLIC


@pytest.mark.parametrize("role", ROLES)
def test_a_role_may_do_what_is_its_due_and_each_change_is_logged(world, role):
    service, headers = world.service, world.service.token(role, name="ana")
    for route, (least, _) in ROUTES.items():
        before = len(changes(service, actor="ana"))
        reply = world.send(route, headers)
        logged = changes(service, actor="ana")[before:]
        if ROLES.index(role) < ROLES.index(least):
            assert (reply.status_code, logged) == (403, []), route
            assert f"needs the role `{least}`" in reply.json()["detail"]
            continue
        # Only an operator can start the audit that these read.
        lacks_audit = role in ROLES[:2] and re.search("audit|error-rates", route)
        assert reply.status_code == 404 if lacks_audit else reply.is_success, (route, reply.text)
        is_change = not route.startswith("GET") and not re.search("score|preview|leases", route)
        assert [entry["request_id"] for entry in logged] == [
            reply.headers["x-request-id"]
        ] * is_change
        if is_change and "tokens" not in route:
            assert logged[0]["graph"] == (
                reply.json()["id"] if route == "POST /graphs" else world.graph
            )


@pytest.mark.parametrize(
    "header",
    ["", "Bearer", "Bearer wrong", "Bearer sitgraph_x", "Basic test-token", "Bearer é".encode()],
)
def test_without_a_token_nothing_but_health_answers(service, header):
    headers = {"Authorization": header}
    assert service.call("GET", "/healthz", headers=headers) == {"status": "ok"}
    for method, path in map(str.split, ROUTES):
        assert "Authorization: Bearer" in service.refusal(401, method, path, headers=headers)


def test_to_a_token_of_another_graph_this_one_does_not_exist(world):
    service = world.service
    nodes = [{"id": "own", "text": "", "label": "a"}, {"id": "n0", "text": "", "label": "a"}]
    own = service.call("POST", "/graphs", {"name": "own", "nodes": nodes})["id"]
    headers = service.token("operator", graphs=[own])
    absent = {"graph": "0" * 16, "round": "0" * 16, "id": "none"}

    def told(route, **names):
        reply = world.send(route, headers, **names)
        return reply.status_code, re.sub("'(n20|none|[0-9a-f]{16})'", "", reply.text)

    for route in [route for route in ROUTES if "{" in route]:
        assert told(route) == told(route, **absent), route
        assert told(route)[0] in (403, 404), route
    for route in ("POST /graphs", "GET /metrics"):
        assert "not limited" in told(route)[1]

    def get(path):
        return service.client.get(path, headers=headers)

    assert [graph["id"] for graph in get("/graphs").json()["items"]] == [own]
    assert "Several graphs" in service.refusal(409, "GET", "/nodes/n0/prediction")
    assert get("/nodes/n0/prediction").json()["label"] == "a"
    for path, hidden in (
        ("/nodes/n0/prediction?graph={}", world.graph),
        ("/nodes/n0/prediction?graph={}", world.links),
        ("/graphs/{}/predictions?format=csv", world.graph),
        (f"/graphs/{own}/predictions?round={{}}", world.finished),
    ):
        seen, unknown = get(path.format(hidden)), get(path.format("0" * 16))
        assert (seen.status_code, seen.text.replace(hidden, "0" * 16)) == (404, unknown.text)


def test_a_token_ends_when_it_is_revoked_or_expires(start_service, monkeypatch):
    service, other_process = start_service(), start_service()
    ends = now() + timedelta(hours=1)
    revoked, expiring = (
        service.token("viewer"),
        service.token("viewer", expires_at=ends.isoformat()),
    )
    me = other_process.call("GET", "/me", headers=revoked)
    assert service.call("DELETE", f"/tokens/{me['id']}")["revoked_at"]
    assert "revoked" in other_process.refusal(401, "GET", "/me", headers=revoked)

    assert service.call("GET", "/me", headers=expiring)["role"] == "viewer"
    monkeypatch.setattr("sitgraph.app.auth.callers.now", lambda: ends)
    assert "expired" in service.refusal(401, "GET", "/me", headers=expiring)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"role": "owner"}, "'viewer', 'reviewer', 'operator' or 'admin'"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "in the past"),
        ({"graphs": ["forum"]}, "no graph 'forum'"),
        ({"name": "Admin"}, "the server itself"),
        ({"graphs": []}, "at least 1"),
        ({"role": "admin", "graphs": ["any"]}, "cannot be limited"),
    ],
)
def test_a_token_that_would_not_do_what_it_says_is_refused(service, fields, expected):
    assert expected in service.refusal(
        422, "POST", "/tokens", {"name": "a", "role": "viewer"} | fields
    )


def test_no_secret_is_stored_or_shown_again(service):
    body, headers = {"name": "ana", "role": "viewer"}, {"Idempotency-Key": "k"}
    created = service.call("POST", "/tokens", body, headers=headers)
    assert service.call("POST", "/tokens", body, headers=headers) == created | {"secret": None}
    with service.database.read() as session:
        stored = repr(
            [session.execute(select(table)).all() for table in Table.metadata.sorted_tables]
        )
    assert created["id"] in stored
    assert created["secret"][-20:] not in stored + json.dumps(service.get("/tokens"))


def test_labels_bear_the_tokens_name_and_only_an_operator_adds_classes(service):
    graph, headers = service.create(), service.token("reviewer", name="ana")
    path, body = f"/graphs/{graph}/labels", {"labels": [{"node": "n20", "label": "benign"}]}
    service.call("POST", path, body, headers=headers)
    with service.database.read() as session:
        assert session.scalars(select(LabelEvent.actor).filter_by(subject=20)).all() == ["ana"]
    assert "new_classes" in service.refusal(
        403, "POST", path, body | {"new_classes": ["x"]}, headers=headers
    )


def test_the_log_says_who_did_what_and_outlasts_the_graph(service):
    started, graph = now(), service.create(size=150, rounds=0)
    service.work()
    service.label(graph, *(f"n{n}" for n in range(120)))
    assert changes(service)[-1]["details"]["labels"][0] == {"node": "n0", "label": "benign"}
    service.call("DELETE", f"/graphs/{graph}")
    created, served, labelled, deleted = entries = changes(
        service, graph=graph, since=started.isoformat()
    )
    assert [(entry["actor"], entry["action"]) for entry in entries] == [
        ("admin", "create_graph"),
        ("sitgraph", "serve_predictions"),
        ("admin", "submit_labels"),
        ("admin", "delete_graph"),
    ]
    assert created["details"] == {
        "name": "toy",
        "nodes": 150,
        "edges": 450,
        "labels": 9,
        "id": graph,
    }
    assert labelled["details"]["labels"][0] == {"label": "benign"}
    assert (len(labelled["details"]["labels"]), labelled["details"]["labels_count"]) == (100, 120)
    assert changes(service, since=deleted["at"]) == [deleted]
    assert changes(service, action="serve_predictions") == [served]
    assert not [text for text in toy_graph(150)[0] if text in json.dumps(entries)]


@pytest.mark.parametrize(
    "key", ["language_model", "text_encoder", "device", "home", "database_url"]
)
def test_a_caller_chooses_no_model_path_or_address(service, key):
    assert "unknown key" in service.refusal(422, "POST", "/graphs", toy_upload(**{key: "x"}))
    path = f"/graphs/{service.create()}/rounds"
    assert "unknown key" in service.refusal(422, "POST", path, {"config": {key: "x"}})
