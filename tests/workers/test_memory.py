import pytest
import torch

from sitgraph_core.errors import is_out_of_memory
from sitgraph_core.language.model import LanguageModel

pytestmark = pytest.mark.sqlite


@pytest.fixture
def memory(monkeypatch):
    """The language model's batches, each of which asks for too much if it has over `rows` rows."""

    class Memory(list):
        rows = 1000

    memory, next_token = Memory(), LanguageModel.next_token

    def bounded(model, embeddings, *arguments, **options):
        memory.append(len(embeddings))
        if len(embeddings) > memory.rows:
            torch.empty(2**60, dtype=torch.uint8)
        return next_token(model, embeddings, *arguments, **options)

    monkeypatch.setattr(LanguageModel, "next_token", bounded)
    return memory


def test_the_batch_is_halved_until_it_fits_and_stays_so_for_that_graph(service, memory):
    roomy = service.create(rounds=1)
    service.work()
    memory.rows = max(memory) // 4
    graph = service.create(rounds=1)
    service.work()
    expected = service.predictions(roomy)
    for node, row in service.predictions(graph).items():
        assert row["probabilities"] == pytest.approx(expected[node]["probabilities"], abs=0.05)
        assert row["model"] == "sit+quick"

    memory.clear()
    service.label(graph, "n20")
    service.work()
    assert 1 < max(memory) <= memory.rows
    service.label(roomy, "n20")
    service.work()
    assert max(memory) > memory.rows


def test_a_job_that_fits_in_no_batch_fails_with_the_remedy(service, memory):
    memory.rows = 0
    graph = service.create(rounds=1)
    service.work()
    state = service.get(f"/graphs/{graph}")
    assert (state["busy"], state["counts"]["predictions"]) == (False, 90)
    assert "ran out of memory" in state["error"]


def test_a_job_whose_worker_was_killed_resumes_with_half_the_batch(start_service, memory):
    service = start_service(prefix_cache_bytes=0)
    service.create(rounds=1)
    service.work()
    whole = max(memory)
    service.create(rounds=1)
    service.step()
    service.claim()
    service.expire_leases()
    memory.clear()
    service.work()
    assert max(memory) < 0.6 * whole


def test_only_a_lack_of_memory_counts_as_one():
    assert is_out_of_memory(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert is_out_of_memory(MemoryError())
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))
