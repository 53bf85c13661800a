"""What a team might use instead. Each returns probabilities, and none has validation labels."""

import tempfile
from collections.abc import Callable
from functools import cache, partial

import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch_geometric.nn import APPNP, GCN, CorrectAndSmooth
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import remove_self_loops, to_torch_csr_tensor, to_undirected

from benchmarks.tasks import Task
from sitgraph_core.config import ModelSettings
from sitgraph_core.graph import Labels

Learner = Callable[[Task, Labels, int], Tensor]
TOKENS = 128


@cache
def _edges(task: Task) -> Tensor:
    return to_undirected(remove_self_loops(task.edge_index)[0], num_nodes=len(task.texts))


@cache
def _adjacency(task: Task) -> Tensor:
    return to_torch_csr_tensor(*gcn_norm(_edges(task), num_nodes=len(task.texts)))


@cache
def text_features(task: Task) -> Tensor:
    return task.vectors(TOKENS)


@cache
def pagerank_features(task: Task) -> Tensor:
    return F.normalize(APPNP(10, 0.1, normalize=False)(text_features(task), _adjacency(task)))


def logistic_regression(c: float = 10) -> LogisticRegression:
    return LogisticRegression(C=c, class_weight="balanced", max_iter=1000)


def _regress(task: Task, x: Tensor, labels: Labels, c: float) -> Tensor:
    model = logistic_regression(c).fit(x[labels.subjects].numpy(), labels.classes.numpy())
    probabilities = torch.zeros(len(x), len(task.classes))
    probabilities[:, model.classes_] = torch.from_numpy(model.predict_proba(x.numpy())).float()
    return probabilities


def text_regression(task: Task, labels: Labels, seed: int, c: float = 10) -> Tensor:
    return _regress(task, text_features(task), labels, c)


def pagerank_regression(task: Task, labels: Labels, seed: int, c: float = 10) -> Tensor:
    return _regress(task, pagerank_features(task), labels, c)


def gcn(task: Task, labels: Labels, seed: int, vectors: Tensor | None = None) -> Tensor:
    torch.manual_seed(seed)
    x = text_features(task) if vectors is None else vectors
    adjacency, size = _adjacency(task), len(task.classes)
    model = GCN(x.shape[1], 64, 2, size, dropout=0.5, normalize=False)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
    balance = 1 / labels.counts(size).clamp(min=1)
    for _ in range(100):
        optimizer.zero_grad()
        F.cross_entropy(model(x, adjacency)[labels.subjects], labels.classes, balance).backward()
        optimizer.step()
    return model.eval()(x, adjacency).softmax(dim=1).detach()


def correct_and_smooth(task: Task, labels: Labels, seed: int) -> Tensor:
    """Over the text regression, with the settings of the paper's citation graphs."""
    model = CorrectAndSmooth(50, 0.8, 50, 0.8)
    known = F.one_hot(labels.classes, len(task.classes)).float(), labels.subjects, _edges(task)
    scores = model.smooth(model.correct(text_regression(task, labels, seed), *known), *known)
    return F.normalize(scores.clamp(min=1e-9), p=1)


def setfit(task: Task, labels: Labels, seed: int) -> Tensor:
    """The same encoder, tuned on 10 positive and 10 negative pairs for each label."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(
        ModelSettings().text_encoder, head_params={"class_weight": "balanced"}
    )
    model.model_body.max_seq_length = TOKENS
    texts = [task.texts[node] for node in labels.subjects.tolist()]
    examples = Dataset.from_dict({"text": texts, "label": labels.classes.tolist()})
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, num_iterations=10, seed=seed, report_to="none", save_strategy="no"
        )
        Trainer(model, arguments, examples).train()
    return torch.as_tensor(model.predict_proba(task.texts))


def least_sure_first(task: Task, learner: Learner, budget: int, seed: int) -> list[int]:
    """The usual active learning: random nodes until two classes are seen, then the least sure."""
    noise = torch.rand(len(task.texts), generator=torch.Generator().manual_seed(seed))

    def choose(labels: Labels, count: int) -> list[int]:
        can_learn = len(labels.classes.unique()) > 1
        sureness = learner(task, labels, seed).amax(dim=1) if can_learn else noise.clone()
        sureness[labels.subjects] = torch.inf
        return sureness.topk(count, largest=False).indices.tolist()

    return task.chosen_labels(choose, budget)


PEERS: dict[str, Learner] = {
    "text": text_regression,
    "gcn": gcn,
    "pagerank": pagerank_regression,
    # Less regularised, which calibrates them better where there are many classes.
    "text-c100": partial(text_regression, c=100),
    "pagerank-c100": partial(pagerank_regression, c=100),
    "correct-and-smooth": correct_and_smooth,
    "setfit": setfit,
}
