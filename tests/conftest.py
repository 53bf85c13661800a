import os
import socket

import pytest
from hypothesis import settings as hypothesis_settings

from sitgraph_core.config import ModelSettings
from sitgraph_core.models import Models
from tests.toy import save_language_model, save_model

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("SITGRAPH_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def model_settings(tmp_path_factory):
    return ModelSettings(
        precision="float32",
        language_model=save_language_model(tmp_path_factory.mktemp("language-model")),
        text_encoder=save_model(tmp_path_factory.mktemp("text-encoder"), "bert"),
    )


@pytest.fixture(scope="session")
def models(model_settings):
    return Models(model_settings)


@pytest.fixture(scope="session")
def model_environment(model_settings):
    chosen = model_settings.model_dump(exclude_unset=True)
    return {f"SITGRAPH_{name.upper()}": value for name, value in chosen.items()}


def throwaway(name, **options):
    # Imported here and below, so that the core's tests run where only the core's libraries are.
    from tests import servers

    try:
        with getattr(servers, name)(**options) as server:
            yield server
    except servers.NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgres():
    yield from throwaway("Postgres", durable=False)


@pytest.fixture
def redis():
    yield from throwaway("Redis")


@pytest.fixture
def postgres_url(postgres):
    yield (url := postgres.create_database())
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """None is SQLite's default. Tests marked `sqlite` or `postgres` run on that one alone."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


def pytest_collection_modifyitems(items):
    def is_ruled_out(item):
        chosen = getattr(item, "callspec", None) and item.callspec.params.get("database_url")
        other = {"sqlite": "postgres", "postgres": "sqlite"}.get(chosen)
        return other and item.get_closest_marker(other)

    items[:] = [item for item in items if not is_ruled_out(item)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that lacks a program fails."""
    report = yield
    if report.skipped and os.environ.get("CI") and "not installed" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture
def start_service(tmp_path, model_settings, database_url):
    from tests.harness import Service

    started = []

    def start(home=tmp_path / "home", **overrides):
        settings = model_settings.model_dump() | {"database_url": database_url} | overrides
        started.append(Service(home, settings))
        return started[-1]

    yield start
    for service in started:
        service.close()


@pytest.fixture
def service(start_service):
    return start_service()


@pytest.fixture
def hosts(monkeypatch):
    """The only names that webhooks can resolve, each to its addresses."""
    known = {"127.0.0.1": ["127.0.0.1"]}

    def resolve(host):
        if host not in known:
            raise socket.gaierror("Name or service not known")
        return known[host]

    monkeypatch.setattr("sitgraph.app.webhooks.addresses.resolve", resolve)
    return known


@pytest.fixture
def after(monkeypatch):
    """Run `action` each time `owner.name` has been called."""

    def patch(owner, name, action):
        original = getattr(owner, name)

        def patched(*arguments, **options):
            result = original(*arguments, **options)
            action(*arguments)
            return result

        monkeypatch.setattr(owner, name, patched)

    return patch


@pytest.fixture(scope="session", autouse=True)
def brief_pretraining():
    """The toy graph needs far fewer steps than a real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sitgraph_core.backbones.graphclip._PRETRAIN_STEPS", 6)
        patch.setattr("sitgraph_core.backbones.graphgpt._GROUND_STEPS", 10)
        patch.setattr("sitgraph_core.backbones.graphgpt._MATCH_STEPS", 4)
        yield


@pytest.fixture
def restless(monkeypatch):
    """Rounds on the toy graph settle at once; with this, a series runs to its end."""
    monkeypatch.setattr("sitgraph_core.rounds.is_settled", lambda *_: False)
