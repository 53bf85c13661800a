"""GraphGPT (Tang et al., SIGIR 2024): ground a GNN in text, then teach the LM to read it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import TransformerConv

from sitgraph_core.backbones.base import Setup
from sitgraph_core.backbones.descent import contrastive_loss, descend
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.backbones.subgraphs import Joined, Subgraph
from sitgraph_core.language.prompts import Lesson, Prompt
from sitgraph_core.neighbours import MAX_CHOICES, Neighbours

_FAN_OUTS, _MAX_NODES = (3, 2), 5
_CHANNELS, _HEADS, _LAYERS = 128, 8, 2
_GROUND_STEPS, _GROUND_BATCH, _GROUND_RATE = 120, 64, 0.001
_TEMPERATURE, _NEIGHBOUR_WEIGHT, _POOLED_NEIGHBOURS = 0.07, 10, 3
_MATCH_STEPS, _MATCH_BATCH, _MATCH_NODES, _TITLE_TOKENS = 24, 8, 3, 3
_MATCH_RATE, _RATE = 0.05, 0.2


class GraphGpt(Prompted):
    """A token for each node of a subgraph, after a marker. After grounding, the GNN is frozen."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._encoder = self.trained["encoder"] = _Encoder(self.task.node_vectors.shape[1])
        # One more column selects the marker, whose embedding is thus learned with the rest.
        self.add_projector(nn.Linear(_CHANNELS + 1, self.width), _RATE)

    def prompt(self, subject: int) -> Prompt:
        ends, graph = self.task.around(subject)
        limit = -(_MAX_NODES // -len(ends))
        return Prompt(
            self.own_texts(ends), [self._block(self._subgraph(end, graph, limit)) for end in ends]
        )

    def pretrain(self) -> None:
        self._ground()
        rates = [(_MATCH_RATE, self.trained["projector"].parameters())]
        self.teach(
            lambda: [self._matching() for _ in range(_MATCH_BATCH)], _MATCH_STEPS, rates, "aligning"
        )

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        stages = _GROUND_STEPS * self.batch_size + _MATCH_STEPS * self.step_cost
        return super().round_cost(num_examples, pretrain=pretrain) + pretrain * stages

    def _ground(self) -> None:
        """Match each node's state with its own text and with its neighbours'."""
        graph, vectors = self.task.unlabelled_graph, self.task.node_vectors
        texts = F.pad(vectors, (0, _CHANNELS - vectors.shape[1])).to(self.device)

        def step() -> None:
            centres = self.rng.sample(range(len(texts)), min(_GROUND_BATCH, len(texts)))
            parts = [self._subgraph(centre, graph, _MAX_NODES) for centre in centres]
            joined = Joined.of(parts, vectors, self.device)
            states = self._encoder(joined)[joined.centres]
            near = [graph.of(centre, MAX_CHOICES) or [centre] for centre in centres]
            pooled = texts[
                torch.tensor([self.rng.choices(nodes, k=_POOLED_NEIGHBOURS) for nodes in near])
            ]
            own, theirs = (
                contrastive_loss(states @ F.normalize(target).T / _TEMPERATURE)
                for target in (texts[centres], pooled.mean(dim=1))
            )
            (own + _NEIGHBOUR_WEIGHT * theirs).backward()
            self.progress.advance("aligning", self.batch_size)

        descend(step, _GROUND_STEPS, [(_GROUND_RATE, self._encoder.parameters())])

    def _matching(self) -> Lesson:
        """Given shuffled titles, write them in the order of the graph tokens."""
        centre = self.rng.randrange(self.task.graph.num_nodes)
        part = self._subgraph(centre, self.task.unlabelled_graph, _MATCH_NODES)
        titles = [f" {self.title(node, _TITLE_TOKENS)};" for node in reversed(part.nodes)]
        shuffled = "".join(self.rng.sample(titles, len(titles)))
        return Lesson(Prompt(f"{shuffled} In order:", [self._block(part)]), titles)

    def _subgraph(self, centre: int, graph: Neighbours, limit: int) -> Subgraph:
        return Subgraph.around(centre, graph, _FAN_OUTS, limit)

    @torch.no_grad()
    def _block(self, part: Subgraph) -> Tensor:
        states = self._encoder(Joined.of([part], self.task.node_vectors, self.device)).cpu()
        # The centre comes last, so that the answer follows it.
        block = F.pad(states.flip(0), (0, 1, 1, 0))
        block[0, -1] = 1
        return block


class _Encoder(nn.Module):
    """Attention along edges, with residuals. Its states have unit length."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.embed = nn.Linear(in_channels, _CHANNELS, bias=False)
        # The text side is frozen, so grounding starts where the two already agree.
        with torch.no_grad():
            nn.init.eye_(self.embed.weight).mul_(in_channels**0.5)
        self.attention = nn.ModuleList(
            TransformerConv(_CHANNELS, _CHANNELS // _HEADS, _HEADS, root_weight=False)
            for _ in range(_LAYERS)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(_CHANNELS) for _ in range(_LAYERS))

    def forward(self, joined: Joined) -> Tensor:
        states = self.embed(joined.x)
        for attention, norm in zip(self.attention, self.norms, strict=True):
            states = norm(states + attention(states, joined.edge_index))
        return F.normalize(states)
