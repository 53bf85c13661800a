"""The Compose deployment, as far as it can be tested without a Docker engine."""

import re
import secrets
from contextlib import ExitStack

import httpx
import pytest

from sitgraph.app.local_service import LocalService
from tests import compose
from tests.compose import Refused, instructions, resolve
from tests.deployment import wait_for
from tests.servers import NotInstalled, program
from tests.toy import toy_upload

SECRETS = {
    "SITGRAPH_ADMIN_TOKEN": secrets.token_hex(24),
    "POSTGRES_PASSWORD": f"{secrets.token_hex(24)} @:/%#$x",
    "REDIS_PASSWORD": secrets.token_hex(24),
}
GPU = {"COMPOSE_PROFILES": "gpu", "WORKER_LANES": "live"}
OURS = ("api", "worker", "gpu-worker")


@pytest.fixture(scope="module")
def installed():
    try:
        compose.client(), program("initdb"), program("redis-server")
    except NotInstalled as missing:
        pytest.skip(str(missing))


pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("installed")]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return resolve(tmp_path_factory.mktemp("compose"), SECRETS | GPU)


@pytest.fixture(scope="module")
def api_programs(tmp_path_factory):
    return compose.build("api", tmp_path_factory.mktemp("api"))


def mounts(service):
    return {volume["source"]: volume["target"] for volume in service.get("volumes", [])}


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(tmp_path, secret):
    with pytest.raises(Refused, match=f"required variable {secret} .* set it in .env"):
        resolve(tmp_path, {name: value for name, value in SECRETS.items() if name != secret})


def test_only_the_api_is_published_and_on_loopback_unless_told(tmp_path, services):
    def published(services):
        return [
            (name, port["host_ip"], port["published"])
            for name, service in services.items()
            for port in service.get("ports", [])
        ]

    assert published(services) == [("api", "127.0.0.1", "8000")]
    assert not [name for name in services if "network_mode" in services[name]]
    moved = resolve(tmp_path, SECRETS | {"API_ADDRESS": "0.0.0.0", "API_PORT": "80"})
    assert published(moved) == [("api", "0.0.0.0", "80")]
    # Docker cannot forward to a container's own loopback.
    assert "--host=0.0.0.0" in instructions("api", "CMD")[-1]


def test_only_the_api_has_the_admin_token(services):
    token = SECRETS["SITGRAPH_ADMIN_TOKEN"]
    assert [name for name in services if token in str(services[name])] == ["api"]


def test_services_start_in_order_and_come_back(services):
    assert {service["restart"] for service in services.values()} == {"unless-stopped"}
    for name in OURS:
        awaited = {other: how["condition"] for other, how in services[name]["depends_on"].items()}
        assert awaited == {"postgres": "service_healthy", "redis": "service_healthy"}
        assert services[name]["init"]


def test_nothing_runs_as_root(services):
    def user(service):
        return service.get("user") or instructions(service["build"]["target"], "USER")[-1]

    expected = dict.fromkeys(OURS, "sitgraph") | {"postgres": "postgres", "redis": "redis"}
    assert {name: user(service) for name, service in services.items()} == expected


def test_data_and_models_are_on_volumes_that_their_user_owns(services):
    assert services["postgres"]["image"] == "postgres:17", "Check the new image's data path."
    assert mounts(services["postgres"]) == {"postgres": "/var/lib/postgresql/data"}
    for name in OURS:
        target = services[name]["build"]["target"]
        cache = {"models": compose.image_environment(target)["HF_HOME"]}
        assert mounts(services[name]) == ({"backups": "/backups"} if name == "api" else cache)
        [owned] = [line for line in instructions(target, "RUN") if "--owner sitgraph" in line]
        assert set(mounts(services[name]).values()) <= set(owned.split())


def test_only_the_gpu_profile_asks_for_a_gpu(tmp_path, services):
    [device] = services["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"]
    assert device == {"driver": "nvidia", "count": 1, "capabilities": ["gpu"]}
    assert "--device=cuda" in services["gpu-worker"]["command"]
    plain = resolve(tmp_path, SECRETS)
    assert plain.keys() == {"api", "worker", "postgres", "redis"}
    assert not [name for name in plain if "deploy" in plain[name]]


@pytest.mark.parametrize("target", ["worker", "gpu-worker"])
def test_workers_get_the_torch_that_is_tested(target):
    [tested] = re.findall(r"torch==\S+", (compose.ROOT / "Makefile").read_text())
    assert set(re.findall(r"torch==\S+", " ".join(instructions(target, "RUN")))) == {tested}


def test_the_api_image_has_no_torch(api_programs):
    with pytest.raises(Refused, match="No module named 'torch'"):
        compose.run([api_programs / "python", "-I", "-c", "import torch"])


@pytest.mark.parametrize("profile", [{}, GPU], ids=["cpu", "gpu"])
def test_the_very_commands_serve_a_round(tmp_path, api_programs, model_environment, profile):
    services = resolve(tmp_path, SECRETS | profile | model_environment)
    with ExitStack() as stack:
        local, started = compose.Processes(services, tmp_path, api_programs, stack), {}
        for name in ("postgres", "redis", *(name for name in OURS if name in services)):
            assert not local.is_healthy(name)
            started[name] = process = local.start(name)
            wait_for(lambda name=name, it=process: it.poll() is not None or local.is_healthy(name))
            assert process.poll() is None

        token = SECRETS["SITGRAPH_ADMIN_TOKEN"]
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{local.api_port}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            trust_env=False,
        )
        api = LocalService(stack.enter_context(client), token, started["api"])
        assert api.call("GET", "/readyz")["workers"] == {"train": 1, "live": 1}
        with local.redis.client() as redis:
            assert redis.config_get("requirepass") == {"requirepass": SECRETS["REDIS_PASSWORD"]}

        upload = toy_upload(rounds=1, promote="always")
        created = api.call("POST", "/graphs", upload)
        *_, state = api.watch(created["id"])
        assert state["served_round"] == created["round"]
        predictions = api.predictions(created["id"])
        assert predictions.keys() == {node["id"] for node in upload["nodes"]}

        local.exec("api", "sitgraph", "backup", "/backups/toy.db")
        client.delete(f"/graphs/{created['id']}").raise_for_status()
        local.exec("api", "sitgraph", "restore", "--replace", "/backups/toy.db")
        assert api.predictions(created["id"]) == predictions

        for name in started.keys() & {"worker", "gpu-worker"}:
            started[name].terminate()
            grace = int(services[name]["stop_grace_period"].removesuffix("s"))
            assert started[name].wait(grace) == 0
            assert not local.is_healthy(name)
