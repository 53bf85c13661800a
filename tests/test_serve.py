"""`sitgraph serve` as real processes."""

import json
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import psutil
import pytest

from sitgraph.app.local_service import local_service, sign_in_link
from tests.deployment import lanes, wait_for
from tests.toy import toy_upload, true_label


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_long_round(service):
    """Returns the graph and its round, in mid-round."""
    created = service.call("POST", "/graphs", toy_upload(size=3000, rounds=1))
    wait_for(lambda: service.call("GET", f"/rounds/{created['round']}")["progress"] > 0)
    return created["id"], created["round"]


@pytest.fixture
def environment(model_environment):
    # Without the cache a round lasts long enough to be interrupted.
    return model_environment | {"SITGRAPH_LEASE_SECONDS": "2", "SITGRAPH_PREFIX_CACHE_BYTES": "0"}


def test_after_kill_9_in_mid_round_every_label_is_there_and_the_round_completes(
    tmp_path, environment
):
    labels = [{"node": f"n{n}", "label": true_label(f"n{n}")} for n in range(20, 30)]
    with local_service(tmp_path, environment) as service:
        graph, interrupted = start_long_round(service)
        children = lanes(service.process)
        waiting = service.call("POST", f"/graphs/{graph}/labels", {"labels": labels})["round"]
        for process in [*children.values(), service.process]:
            process.kill()

    with local_service(tmp_path, environment) as service:
        assert service.call("GET", f"/rounds/{interrupted}")["status"] == "running"
        *_, state = service.watch(graph)
        rounds = service.call("GET", f"/graphs/{graph}/rounds")["items"]
        assert [(r["id"], r["status"]) for r in rounds] == [
            (interrupted, "succeeded"),
            (waiting, "succeeded"),
        ]
        assert (state["counts"]["labels"], state["counts"]["predictions"]) == (19, 3000)
        predictions = service.predictions(graph)
        assert all(predictions[label["node"]]["source"] == "expert" for label in labels)


def test_a_dead_lane_is_restarted_and_none_outlives_the_api(tmp_path, environment):
    with local_service(tmp_path, environment) as service:
        graph, _ = start_long_round(service)
        lanes(service.process)["train"].kill()
        *_, state = service.watch(graph)
        assert state["served_round"]
        children = lanes(service.process)
        assert children.keys() == {"train", "live"}
        service.process.kill()
        wait_for(lambda: all(map(has_ended, children.values())))


def test_it_listens_on_loopback_and_a_refusal_reaches_a_client_that_is_still_sending(
    tmp_path, environment
):
    with local_service(tmp_path, environment | {"SITGRAPH_MAX_BODY_BYTES": "1000"}) as service:
        sockets = psutil.Process(service.process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        request = urllib.request.Request(
            str(service.client.base_url.join("/graphs")),
            data=b" " * 50_000_000,
            headers={"Authorization": f"Bearer {service.token}"},
        )
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        assert "limit of 1000 bytes" in json.load(refusal.value)["detail"]


def test_an_id_with_percent_signs_is_decoded_once(tmp_path, environment):
    nodes = [{"id": "%C3%89/é", "text": "", "label": "spam"}]
    with local_service(tmp_path, environment) as service:
        service.call("POST", "/graphs", {"name": "g", "nodes": nodes})
        assert service.call("GET", "/nodes/%25C3%2589%2F%C3%A9/prediction")["node"] == "%C3%89/é"


def test_a_start_that_fails_names_the_option_to_change(tmp_path):
    def complaint(port):
        command = [
            sys.executable,
            "-m",
            "sitgraph.app.cli",
            "serve",
            f"--home={tmp_path}",
            f"--port={port}",
        ]
        return subprocess.run(
            command, capture_output=True, text=True, check=False, timeout=120
        ).stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert complaint(taken.getsockname()[1]).endswith("Choose another --port or --host.\n")
    (tmp_path / "sitgraph.db").write_text("not a database " * 100)
    assert complaint(0).endswith("file is not a database. Check --home.\n")


def test_the_link_that_is_printed_at_start_signs_in_once(tmp_path, model_environment):
    with local_service(tmp_path, model_environment) as service:
        address, _, code = sign_in_link(tmp_path).partition("#/sign-in?code=")
        assert "<title>SIT-Graph" in service.client.get(address).text
        headers = {"Authorization": f"Bearer {code}"}
        replies = [service.client.post("/sign-in", headers=headers) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [201, 401]
