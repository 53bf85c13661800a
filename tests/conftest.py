import os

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


@pytest.fixture
def start_service(tmp_path, model_settings):
    # Imported here, so that the core's tests also run where only the core's libraries are.
    from tests.harness import Service

    started = []

    def start(**overrides):
        started.append(Service(tmp_path / "home", model_settings.model_dump() | overrides))
        return started[-1]

    yield start
    for service in started:
        service.close()


@pytest.fixture
def service(start_service):
    return start_service()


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
