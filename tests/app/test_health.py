import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sitgraph.app import logs
from sitgraph.app.tables import Lane
from sitgraph.workers.worker import Worker
from tests.deployment import wait_for
from tests.toy import toy_graph


def missing(service):
    reply = service.client.get("/readyz", headers={"Authorization": ""})
    assert reply.status_code == (503 if reply.json()["missing"] else 200)
    return reply.json()["missing"]


def test_a_round_says_that_it_lacks_a_worker_until_one_is_there(service):
    graph = service.create()
    assert "No worker serves the train lane" in service.rounds(graph)[0]["waiting_for"]
    train, live = (Worker(service.settings, lane) for lane in Lane)
    with train.present(lambda: True), live.present(lambda: False):
        wait_for(lambda: service.rounds(graph)[0]["waiting_for"] is None)
        assert missing(service) == ["workers"]
        with live.present(lambda: True):
            wait_for(lambda: missing(service) == [])
    train.stop()
    assert service.get(f"/graphs/{graph}")["jobs"][0]["waiting_for"]


@pytest.mark.postgres
def test_a_database_or_broker_that_is_away_is_named_and_its_return_needs_no_restart(
    start_service, postgres, redis
):
    service = start_service(broker_url=redis.url)
    graph, viewer = service.create(), service.token("viewer")
    redis.stop()
    assert missing(service) == ["broker", "workers"]
    service.label(graph, "n20")
    postgres.stop()
    try:
        assert missing(service) == ["database", "broker"]
        for headers in ({}, viewer):
            reply = service.client.get("/nodes/n20/prediction", headers=headers)
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert 'sitgraph_up{part="database"} 0.0' in service.client.get("/metrics").text
    finally:
        postgres.start()
    assert service.get("/nodes/n20/prediction")["source"] == "expert"


def test_metrics_count_work_and_requests_by_route(service):
    graph = service.create()
    service.step()
    service.get("/nodes/n20/prediction")
    text = service.client.get("/metrics").text
    values = {
        (sample.name.removeprefix("sitgraph_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["request_seconds_count", "GET", "/nodes/{id:path}/prediction", "200"] == 1
    assert (values["jobs_queued", "train"], values["jobs_queued", "live"]) == (1, 1)
    assert (values["nodes",], values["rounds", "queued"], values["workers", "train"]) == (90, 1, 0)
    assert values["job_wait_seconds", "live"] > 0
    assert graph not in text
    assert "n20" not in text


def test_a_failure_that_quotes_a_text_is_logged_without_it(service, caplog, monkeypatch):
    caplog.handler.setFormatter(logs.JsonFormatter())
    caplog.set_level(logging.INFO, "sitgraph")
    text = toy_graph()[0][0]

    def choke(*_):
        try:
            {}[text]
        except KeyError as error:
            raise RuntimeError(text) from error

    monkeypatch.setattr("sitgraph.workers.work.run_round", choke)
    graph = service.create()
    service.work()
    service.client.get("/graphs/test-token?token=test-token", headers={"X-Request-ID": "a b"})

    lines = [json.loads(line) for line in caplog.text.splitlines()]
    [failure] = [line for line in lines if line["message"] == "Job failed"]
    assert [each["type"] for each in failure["exceptions"]] == ["RuntimeError", "KeyError"]
    assert failure["exceptions"][0]["frames"][-1].endswith("in choke")
    assert (failure["kind"], failure["job_id"]) == ("round", 2)
    assert (
        lines[-1].items() >= {"route": "/graphs/{graph}", "status": 404, "actor": "admin"}.items()
    )
    assert lines[-1]["request_id"] != "a b"
    assert text not in caplog.text + service.get(f"/graphs/{graph}")["error"]
    assert "test-token" not in caplog.text
