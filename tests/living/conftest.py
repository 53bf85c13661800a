import pytest


@pytest.fixture
def graph(service):
    """The toy graph, served by the quick model."""
    graph = service.create(labelled=18, rounds=0)
    service.work()
    return graph


@pytest.fixture
def trained(service):
    """The toy graph, served by a round."""
    graph = service.create(labelled=18, rounds=1, promote="always")
    service.work()
    return graph
