"""Messages go only to a receiver of the test's own, on loopback."""

import json
import ssl
import subprocess
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network

import anyio
import pytest
from sqlalchemy import update
from standardwebhooks import Webhook as Verifier

from sitgraph.app.tables import Delivery, Webhook, now
from sitgraph.app.webhooks import outbox
from sitgraph.app.webhooks.addresses import is_allowed
from sitgraph.app.webhooks.sender import Sender
from sitgraph.workers import publishing
from tests.toy import CLASSES, toy_upload


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, dict(self.headers), body))
        self.send_response(self.server.status)
        self.send_header("Location", self.server.location)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(hosts):
    hosts["hooks.test"] = ["127.0.0.1"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.status, server.location = [], 204, "/elsewhere"
        server.url = f"http://hooks.test:{server.server_port}/in?key=1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def service(start_service):
    return start_service(webhook_networks="127.0.0.1/32")


def subscribe(service, graph, receiver, **fields):
    hook = service.call("POST", f"/graphs/{graph}/webhooks", {"url": receiver.url} | fields)
    return hook["secret"], f"/graphs/{graph}/webhooks/{hook['id']}/deliveries"


def send(service, senders=1):
    async def all_at_once():
        async with anyio.create_task_group() as tasks:
            for key in list(outbox.due_webhooks(service.database)) * senders:
                tasks.start_soon(
                    Sender(service.database, service.settings.webhook_networks).send_due, key
                )

    anyio.run(all_at_once)


def let_time_pass(service):
    with service.database.write() as session:
        session.execute(update(Webhook).values(busy_until=now()))
        session.execute(update(Delivery).where(Delivery.due_at.is_not(None)).values(due_at=now()))


def messages(service, path):
    return service.get(path, limit=1000)["items"]


def test_a_finished_round_is_sent_once_and_the_reference_library_verifies_it(service, receiver):
    graph = service.create(rounds=1)
    secret, path = subscribe(service, graph, receiver)
    service.work()
    service.call("POST", f"/rounds/{service.label(graph, 'n20')['round']}/cancel")
    send(service, senders=3)
    send(service)

    events = [Verifier(secret).verify(body, headers) for _, headers, body in receiver.received]
    assert [
        (event["type"], event["data"]["status"], event["data"]["promoted"]) for event in events
    ] == [
        ("round.finished", "succeeded", True),
        ("round.finished", "cancelled", False),
    ]
    assert [event["data"]["round"] for event in events] == [
        each["id"] for each in service.rounds(graph)
    ]
    target, headers, _ = receiver.received[0]
    assert (target, headers["Host"]) == ("/in?key=1", f"hooks.test:{receiver.server_port}")
    assert [message["status"] for message in messages(service, path)] == ["delivered"] * 2
    assert secret not in json.dumps(
        [service.get(f"/graphs/{graph}/webhooks"), service.get("/audit-log")]
    )


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("certified", "status"), [("hooks.test", "delivered"), ("other.test", "waiting")]
)
def test_https_checks_the_certificate_against_the_name(
    service, receiver, tmp_path, monkeypatch, certified, status
):
    pem = tmp_path / "own.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    options = ["-addext", f"subjectAltName=DNS:{certified}", "-keyout", pem, "-out", pem]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(pem)
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    receiver.url = receiver.url.replace("http", "https")

    created = service.call("POST", "/graphs", toy_upload())
    _, path = subscribe(service, created["id"], receiver)
    service.call("POST", f"/rounds/{created['round']}/cancel")
    send(service)
    [message] = messages(service, path)
    assert message["status"] == status
    assert ("Hostname mismatch" in str(message["error"])) == (status == "waiting")


def test_following_the_crossings_gives_the_nodes_that_are_above_the_threshold(service, receiver):
    graph, thresholds = service.create(rounds=1), {CLASSES[0]: 0.5, CLASSES[2]: 0.8}
    _, path = subscribe(service, graph, receiver, rounds=False, thresholds=thresholds)
    wrong = {f"n{n}": CLASSES[(n + 1) % 3] for n in range(30, 60)}
    for step in (
        service.step,
        service.work,
        lambda: service.label(graph, **wrong),
        service.work,
        lambda: service.call("POST", f"/rounds/{service.rounds(graph)[0]['id']}/promote"),
        lambda: service.call("DELETE", f"/graphs/{graph}/pin"),
        lambda: service.label(graph, **{f"n{n}": "benign" for n in range(60)}),
    ):
        step()
        served, crossings = (
            service.predictions(graph),
            [each["data"] for each in messages(service, path)],
        )
        for name, threshold in thresholds.items():
            # Nodes that had an expert's label before the webhook was there never crossed.
            above = {f"n{n}" for n in range(9) if CLASSES[n % 3] == name}
            for crossing in [each for each in crossings if each["class"] == name]:
                assert (crossing["node"] in above) == (crossing["direction"] == "down")
                assert ((crossing["probability"] or 0) >= threshold) == (
                    crossing["direction"] == "up"
                )
                above ^= {crossing["node"]}
            assert above == {
                node for node, row in served.items() if row["probabilities"][name] >= threshold
            }
    kinds = {(each["direction"], each["by_expert"]) for each in crossings}
    assert kinds == {("up", False), ("up", True), ("down", False), ("down", True)}


def test_a_class_that_is_newer_than_the_predictions_can_be_watched(service, receiver):
    graph = service.create(rounds=0)
    service.work()
    body = {"labels": [{"node": "n20", "label": "benign"}], "new_classes": ["spam"]}
    service.call("POST", f"/graphs/{graph}/labels", body)
    _, path = subscribe(service, graph, receiver, thresholds={"Spam": 1})
    service.label(graph, n30="spam")
    [message] = messages(service, path)
    assert message["data"].items() >= {"node": "n30", "class": "spam", "previous": 0}.items()


def test_an_event_that_is_rolled_back_leaves_no_message(service, receiver, after):
    graph = service.create(rounds=1)
    service.step()
    _, path = subscribe(service, graph, receiver, thresholds={"benign": 0.9})
    after(publishing.rounds, "continue_series", lambda *_: 1 / 0)
    service.work()
    assert [message["data"].get("status") for message in messages(service, path)] == ["failed"]


@pytest.mark.parametrize("status", [500, 307])
def test_a_message_is_retried_under_the_same_id_and_no_redirect_is_followed(
    service, receiver, status
):
    graph = service.create(rounds=1)
    _, path = subscribe(service, graph, receiver)
    service.work()
    receiver.status = status
    for _ in range(2):
        send(service)
    [message] = messages(service, path)
    assert (message["status"], message["attempts"]) == ("waiting", 1)
    assert str(status) in message["error"]

    receiver.status = 200
    let_time_pass(service)
    send(service)
    assert service.get(path, status="delivered")["items"][0]["attempts"] == 2
    [first, second] = [
        (target, headers["webhook-id"], body) for target, headers, body in receiver.received
    ]
    assert first == second


@pytest.mark.parametrize(("status", "location"), [(503, "/"), (302, "login:page")])
def test_a_receiver_that_keeps_failing_is_given_up_on(service, receiver, status, location):
    graph = service.create(rounds=1)
    _, path = subscribe(service, graph, receiver)
    service.work()
    receiver.status, receiver.location = status, location
    for _ in range(12):
        send(service)
        let_time_pass(service)
    [message] = messages(service, path)
    assert (message["status"], message["attempts"], len(receiver.received)) == ("failed", 10, 10)


def test_a_backlog_for_a_dead_receiver_gets_one_attempt_at_a_time_and_ages_out(
    service, receiver, monkeypatch
):
    graph = service.create(rounds=0)
    _, path = subscribe(service, graph, receiver, thresholds={"benign": 0.5})
    service.work()
    receiver.status = 503
    send(service)
    assert len(receiver.received) == 1 < len(service.get(path, status="waiting")["items"])
    monkeypatch.setattr(outbox, "now", lambda: now() + timedelta(days=5))
    send(service)
    assert service.get(path, status="waiting")["items"] == []


def test_a_private_address_is_refused_at_first_and_at_every_attempt(
    start_service, service, receiver
):
    graph, strict = service.create(rounds=1), start_service()
    detail = strict.refusal(422, "POST", f"/graphs/{graph}/webhooks", {"url": receiver.url})
    assert "SITGRAPH_WEBHOOK_NETWORKS" in detail
    _, path = subscribe(service, graph, receiver)
    service.work()
    send(strict)
    assert (receiver.received, messages(service, path)[0]["error"]) == ([], detail)


def test_a_name_is_refused_if_any_of_its_addresses_is(service, receiver, hosts):
    hosts["hooks.test"].append("127.0.0.2")
    path = f"/graphs/{service.create()}/webhooks"
    assert "private" in service.refusal(422, "POST", path, {"url": receiver.url})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"url": "file:///x"}, "'http' or 'https'"),
        ({"url": "http://absent.test/"}, "cannot be found"),
        ({"thresholds": {"benign": 1.5}}, "less than or equal to 1"),
        ({"thresholds": {"bening": 0.5}}, "Did you mean 'benign'"),
        ({"thresholds": {"benign": 0.5, "Benign": 0.6}}, "twice"),
        ({"rounds": False}, "never be called"),
    ],
)
def test_a_bad_webhook_names_its_cause(service, receiver, fields, expected):
    path = f"/graphs/{service.create()}/webhooks"
    assert expected in service.refusal(422, "POST", path, {"url": receiver.url} | fields)


def test_only_public_unicast_addresses_pass_by_default():
    """Arithmetic on addresses: nothing connects."""
    refused = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 192.0.0.8
        224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.1.2.3 ::10.1.2.3
        ::ffff:100.64.0.1 64:ff9b::10.1.2.3 2002:a01:203::1 2001::1"""
    assert [each for each in refused.split() if is_allowed(ip_address(each), [])] == []
    assert all(
        is_allowed(ip_address(each), []) for each in ("1.2.3.4", "2a00::1", "::ffff:1.2.3.4")
    )
    assert is_allowed(ip_address("::ffff:10.1.2.3"), [ip_network("10.0.0.0/8")])
