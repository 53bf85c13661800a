"""GraphCLIP (Zhu et al., WWW 2025): match subgraphs with sentences. Nothing is generated."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GPSConv, SAGEConv, global_mean_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

from sitgraph_core.backbones.base import Backbone, Setup
from sitgraph_core.backbones.descent import contrastive_loss, descend
from sitgraph_core.backbones.subgraphs import Joined, Subgraph
from sitgraph_core.examples import Examples
from sitgraph_core.neighbours import Neighbours
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.text import opening

_FAN_OUTS, _MAX_NODES = (8, 3, 2), 12
_CHANNELS, _HEADS, _LAYERS, _WALK_STEPS, _POSITION_CHANNELS = 128, 4, 2, 8, 8
_MAX_SUMMARIES, _SUMMARY_NEIGHBOURS, _CENTRE_TOKENS, _TITLE_TOKENS = 2048, 3, 10, 4
_PRETRAIN_STEPS, _BATCH, _PRETRAIN_RATE = 60, 128, 0.002
_FEATURE_DROPOUT, _EDGE_DROPOUT, _PERTURBATIONS, _PERTURBATION = 0.3, 0.2, 3, 0.01
_TUNE_STEPS, _TUNE_BATCH, _PROMPT_RATE, _PROJECTOR_RATE, _SCALE_RATE = 40, 64, 0.01, 0.002, 0.05
_MAX_POOL = 8192
# Against scoring one subgraph.
_TRAINING_COST, _SUMMARY_COST = 3, 30


class GraphClip(Backbone):
    """A node takes the nearest class sentence, and a pair is as likely as its ends are alike."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._text_encoder = setup.models.text_encoder
        self._sentences = self._text_encoder.encode(self.task.sentences).to(self.device)
        sizes = self.task.node_vectors.shape[1], self._sentences.shape[1]
        self._model = self.trained["graph"] = _GraphModel(
            *sizes, 0 if setup.without == "gnn" else _LAYERS
        )
        self._model.projector.requires_grad_(setup.without != "projector")

    @property
    def model_identity(self) -> str:
        return self._text_encoder.identity

    @property
    def affordable(self) -> int:
        return _MAX_POOL

    def inputs(self, subject: int) -> list[Subgraph]:
        ends, graph = self.task.around(subject)
        return [self._subgraph(end, graph) for end in ends]

    def pretrain(self) -> None:
        """Tell each subgraph's summary from the others', under dropout and adversarial noise."""
        centres = fixed_sample(self.task.graph.num_nodes, _MAX_SUMMARIES).tolist()
        parts = [self._subgraph(centre, self.task.unlabelled_graph) for centre in centres]
        summaries, model = self._summaries(parts), self._model
        model.text_centre.copy_(summaries.mean(dim=0))

        def step() -> None:
            rows = self.rng.sample(range(len(parts)), min(_BATCH, len(parts)))
            joined = self._augmented([parts[row] for row in rows])
            noise = torch.zeros_like(joined.x, requires_grad=True)
            for _ in range(_PERTURBATIONS):
                vectors = model(replace(joined, x=joined.x + noise))
                (
                    contrastive_loss(model.match(vectors, summaries[rows])) / _PERTURBATIONS
                ).backward()
                assert noise.grad is not None
                noise = (noise.detach() + _PERTURBATION * noise.grad.sign()).requires_grad_()
            self.progress.advance("aligning", _TRAINING_COST * _PERTURBATIONS * _BATCH)

        encoder = [value for name, value in model.named_parameters() if name != "prompt"]
        descend(step, _PRETRAIN_STEPS, [(_PRETRAIN_RATE, encoder)])

    def tune(self, examples: Examples) -> None:
        """The GPS layers stay frozen. All of a class's examples are positives of its sentence."""
        model, batches = (
            self._model,
            iter(self.draw(examples, _TUNE_STEPS * _TUNE_BATCH).view(_TUNE_STEPS, -1)),
        )

        def step() -> None:
            drawn = examples.labels[next(batches)]
            logits, classes = self._logits(drawn.subjects), drawn.classes.to(self.device)
            if self.task.is_link:
                loss = F.cross_entropy(logits, classes)
            else:
                loss = contrastive_loss(logits, F.one_hot(classes, logits.shape[1]))
            loss.backward(inputs=tuned)
            self.progress.advance("tuning", _TRAINING_COST * _TUNE_BATCH)

        rates = [
            (_PROMPT_RATE, [model.prompt]),
            (_PROJECTOR_RATE, list(model.projector.parameters())),
            (_SCALE_RATE, [model.log_scale, model.link_threshold]),
        ]
        tuned = [value for _, group in rates for value in group if value.requires_grad]
        descend(step, _TUNE_STEPS, rates)

    def log_likelihoods(self, subjects: Tensor) -> Tensor:
        logits = []
        for batch in subjects.split(_BATCH):
            logits.append(self._logits(batch))
            self.progress.advance("scoring", len(batch))
        return torch.cat(logits).log_softmax(dim=1)

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        summaries = min(self.task.graph.num_nodes, _MAX_SUMMARIES) * _SUMMARY_COST
        stages = summaries + _TRAINING_COST * _PERTURBATIONS * _BATCH * _PRETRAIN_STEPS
        return pretrain * stages + _TRAINING_COST * _TUNE_STEPS * _TUNE_BATCH + len(self.pool)

    def _logits(self, subjects: Tensor) -> Tensor:
        model, parts = self._model, [part for at in subjects.tolist() for part in self.inputs(at)]
        vectors = model(Joined.of(parts, self.task.node_vectors, self.device))
        if not self.task.is_link:
            return model.match(vectors, self._sentences)
        likeness = (vectors[0::2] * vectors[1::2]).sum(dim=1, keepdim=True)
        return F.pad(model.log_scale.exp() * (likeness - model.link_threshold), (1, 0))

    def _subgraph(self, centre: int, graph: Neighbours) -> Subgraph:
        return Subgraph.around(
            centre, graph, _FAN_OUTS, 1 if self.setup.without == "gnn" else _MAX_NODES
        )

    def _summaries(self, parts: Sequence[Subgraph]) -> Tensor:
        """Extractive, and free of labels: the start of the centre's text and of its neighbours'."""
        texts, vectors = self.task.graph.texts, []
        for start in range(0, len(parts), _BATCH):
            summaries = [
                " ".join(
                    opening(texts[node], _TITLE_TOKENS if at else _CENTRE_TOKENS)
                    for at, node in enumerate(part.nodes[: 1 + _SUMMARY_NEIGHBOURS])
                )
                for part in parts[start : start + _BATCH]
            ]
            vectors.append(self._text_encoder.encode(summaries))
            self.progress.advance("reading", len(summaries) * _SUMMARY_COST)
        return torch.cat(vectors).to(self.device)

    def _augmented(self, parts: Sequence[Subgraph]) -> Joined:
        thinned = [
            replace(part, edges=[edge for edge in part.edges if self.rng.random() > _EDGE_DROPOUT])
            for part in parts
        ]
        joined = Joined.of(thinned, self.task.node_vectors, self.device)
        kept = torch.rand(joined.x.shape, generator=self.generator) > _FEATURE_DROPOUT
        return replace(joined, x=joined.x * kept.to(self.device) / (1 - _FEATURE_DROPOUT))


class _GraphModel(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, layers: int) -> None:
        super().__init__()
        self.prompt = nn.Parameter(torch.zeros(in_channels))
        self.embed = nn.Linear(in_channels, _CHANNELS - _POSITION_CHANNELS)
        self.position = nn.Linear(_WALK_STEPS, _POSITION_CHANNELS)
        norm = {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}}
        self.layers = nn.ModuleList(
            GPSConv(_CHANNELS, SAGEConv(_CHANNELS, _CHANNELS), _HEADS, **norm)
            for _ in range(layers)
        )
        self.projector = nn.Linear(2 * _CHANNELS, out_channels)
        self.log_scale = nn.Parameter(torch.tensor(1 / 0.07).log())
        self.link_threshold = nn.Parameter(torch.tensor(0.25))
        self.text_centre = nn.Buffer(torch.zeros(out_channels))

    def forward(self, joined: Joined) -> Tensor:
        """A unit vector for each subgraph."""
        x = (joined.x + self.prompt) * len(self.prompt) ** 0.5
        states = torch.cat([self.embed(x), self.position(_return_chances(joined))], dim=1)
        for layer in self.layers:
            states = layer(states, joined.edge_index, joined.owners)
        both = [global_mean_pool(states, joined.owners), states[joined.centres]]
        return F.normalize(self.projector(torch.cat(both, dim=1)))

    def match(self, vectors: Tensor, sentences: Tensor) -> Tensor:
        return self.log_scale.exp() * vectors @ F.normalize(sentences - self.text_centre).T


def _return_chances(joined: Joined) -> Tensor:
    """Each node's chance that a random walk is back on it after 1, 2, … steps."""
    _, real = to_dense_batch(joined.owners, joined.owners)
    step = F.normalize(to_dense_adj(joined.edge_index, joined.owners), p=1, dim=2)
    chances, walk = [], step
    for _ in range(_WALK_STEPS):
        chances.append(walk.diagonal(dim1=1, dim2=2)[real])
        walk = walk @ step
    return torch.stack(chances, dim=1)
