import pytest
import torch

from sitgraph_core.class_names import name_heads
from sitgraph_core.graph import Graph, Labels
from sitgraph_core.quick import QuickModel
from sitgraph_core.transforms import Transforms
from sitgraph_core.views import build_views
from tests.toy import CLASSES, toy_graph


@pytest.fixture(scope="session")
def graph(models):
    texts, _, edges = toy_graph()
    return Graph(texts, models.text_encoder.encode(texts), torch.tensor(edges).T)


@pytest.fixture(scope="session")
def transforms():
    return Transforms()


@pytest.fixture(scope="session")
def views(graph, transforms):
    return build_views(graph, transforms)


@pytest.fixture(scope="session")
def heads(views, models, transforms):
    return name_heads(views, CLASSES, models.text_encoder.encode(CLASSES), transforms)


@pytest.fixture(scope="session")
def quick(views, labels, heads):
    return QuickModel(views, labels, heads)


@pytest.fixture(scope="session")
def truth():
    return torch.tensor(toy_graph()[1])


@pytest.fixture(scope="session")
def labels(truth):
    return Labels(torch.arange(9), truth[:9])
