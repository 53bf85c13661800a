"""The API and Celery workers as real processes, on a real PostgreSQL and Redis."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.deployment import deployment, lanes, wait_for
from tests.toy import toy_upload

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path, model_environment, postgres_url, redis):
    urls = {"SITGRAPH_DATABASE_URL": postgres_url, "SITGRAPH_BROKER_URL": redis.url}
    with deployment(tmp_path / "cluster", model_environment | urls) as started:
        yield started


def readiness(api):
    return api.client.get("/readyz").json()


@pytest.mark.sqlite
def test_the_two_urls_are_the_whole_switch(cluster, start_service, redis):
    with ThreadPoolExecutor() as pool:
        api, other_api, *_ = pool.map(lambda _: cluster.serve(), range(3))
    assert len(cluster.logged("Migrated the database")) == 1

    upload = toy_upload(rounds=1)
    created = api.client.post("/graphs", json=upload, headers={"X-Request-ID": "upload-1"}).json()
    waiting = other_api.call("GET", f"/rounds/{created['round']}")
    assert "No worker serves the train lane" in waiting["waiting_for"]
    assert readiness(api)["missing"] == ["workers"]
    assert cluster.command("worker", "--check").returncode == 1

    worker = cluster.worker("--device=cpu")
    list(other_api.watch(created["id"]))
    assert readiness(api) == {"missing": [], "workers": {"train": 1, "live": 1}, "detail": "Ready."}
    assert cluster.command("worker", "--check").returncode == 0

    embedded = start_service()
    graph = embedded.call("POST", "/graphs", upload)["id"]
    embedded.work()
    expected = embedded.predictions(graph)
    for node, row in api.predictions(created["id"]).items():
        assert row["probabilities"] == pytest.approx(expected[node]["probabilities"], abs=1e-3)

    # Every line is JSON, and the ids lead from the request to its jobs.
    logs = [json.loads(line) for line in cluster.log_lines()]
    queued = {
        line["job_id"] for line in logs if line.get("request_id") == "upload-1" and "job_id" in line
    }
    assert len(queued) == 2
    assert queued <= {line["job_id"] for line in cluster.logged("Job ended")}
    secrets = [api.token, redis.password, *(node["text"] for node in upload["nodes"])]
    assert not [secret for secret in secrets if secret in "".join(cluster.log_lines())]

    redis.stop()
    assert "broker" in readiness(api)["missing"]
    redis.start()
    worker.terminate()
    assert worker.wait() == 0
    assert readiness(api)["workers"] == {"train": 0, "live": 0}


def test_sigterm_hands_the_job_back_long_before_its_lease_ends(cluster, postgres, postgres_url):
    cluster.settings |= {"SITGRAPH_LEASE_SECONDS": "3600", "SITGRAPH_PREFIX_CACHE_BYTES": "0"}
    api, worker = cluster.serve(), cluster.worker("--lanes=train")
    created = api.call("POST", "/graphs", toy_upload(size=3000, rounds=1))
    path = f"/rounds/{created['round']}"
    wait_for(lambda: api.call("GET", path)["progress"] > 0)
    assert lanes(worker).keys() == {"train"}
    worker.send_signal(signal.SIGTERM)
    assert worker.wait() == 0
    assert "No worker" in api.call("GET", path)["waiting_for"]

    cluster.worker()
    *_, state = api.watch(created["id"])
    assert state["served_round"] == created["round"]
    query = "SELECT attempt, crashes FROM jobs WHERE kind = 'round'"
    assert postgres.run(query, postgres_url) == [(2, 0)]


def test_a_worker_without_its_device_takes_no_jobs(cluster):
    cluster.worker("--lanes=train", "--device=cuda:99")
    [line] = wait_for(lambda: cluster.logged("This worker takes no jobs"))
    assert "no GPU cuda:99" in line["exceptions"][0]["message"]
    assert cluster.command("worker", "--check", "--lanes=train").returncode == 1


def test_a_start_that_cannot_work_says_why_and_keeps_the_password(cluster, postgres, tmp_path):
    assert "--device" in cluster.command("worker", "--device=tpu").stderr
    assert "train and live" in cluster.command("worker", "--lanes=fast").stderr
    cluster.settings["SITGRAPH_DATABASE_URL"] = postgres.url("absent")
    for command in (["worker"], ["serve", "--port=0"]):
        complaint = cluster.command(*command).stderr
        assert complaint.endswith('"absent" does not exist. Check SITGRAPH_DATABASE_URL.\n')
        assert postgres.password not in complaint
    cluster.settings["SITGRAPH_DATABASE_URL"] = ""
    assert "Set SITGRAPH_DATABASE_URL" in cluster.command("worker", "--home", tmp_path).stderr
    cluster.settings["SITGRAPH_BROKER_URL"] = ""
    assert "set SITGRAPH_BROKER_URL" in cluster.command("worker").stderr
