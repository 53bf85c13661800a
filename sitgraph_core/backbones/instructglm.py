"""InstructGLM (Ye et al., Findings of EACL 2024): nodes as words, and edges as sentences."""

from collections.abc import Sequence

from torch import Tensor, nn

from sitgraph_core.backbones.base import Setup
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.language.prompts import Lesson, Prompt
from sitgraph_core.neighbours import MAX_CHOICES, Neighbours

_NEIGHBOURS = 4
_HIDDEN_CHANNELS = 128
_LINK_QUESTION_SHARE = 0.25
_NODE_RATE, _LORA_RATE = 0.25, 0.002
# The hop that is described, and whether the text is shown. The first is the one that predicts.
_VARIANTS = [(1, True), (1, True), (1, False), (2, True), (2, False), (0, True)]


class InstructGlm(Prompted):
    """A node's token is an MLP of its vector. LoRA learns several prompts, and links as well."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.add_projector(_NodeTokens(self.task.node_vectors.shape[1], self.width), _NODE_RATE)
        self.add_lora(rank=8, alpha=8, rate=_LORA_RATE)

    def prompt(self, subject: int) -> Prompt:
        return self._variant(subject, *_VARIANTS[0])

    def lessons(self, subject: int, class_number: int) -> list[Lesson]:
        lessons = [Lesson(self._variant(subject, *self.rng.choice(_VARIANTS)), [class_number])]
        if self.rng.random() < _LINK_QUESTION_SHARE:
            lessons.append(self._link_question())
        return lessons

    def _variant(self, subject: int, hop: int, with_text: bool) -> Prompt:
        ends, graph = self.task.around(subject)
        count = _NEIGHBOURS // len(ends)
        sentences = [piece for end in ends for piece in self._sentence(end, graph, hop, count)]
        return Prompt(self.own_texts(ends) if with_text else "", sentences)

    def _sentence(self, node: int, graph: Neighbours, hop: int, count: int) -> list[str | Tensor]:
        reached = graph.ego(node, [count] * hop)
        others = [
            other for other, via in reached.items() if other != node and (via == node) == (hop == 1)
        ]
        verb = " join" if hop == 1 else " near"
        itself = self._words([node])
        return [self._words(others[:count]), verb, itself] if others else [itself]

    def _link_question(self) -> Lesson:
        """About any node. The candidate is never among the neighbours that are listed."""
        graph, size = self.task.unlabelled_graph, self.task.graph.num_nodes
        node, candidate = self.rng.randrange(size), self.rng.randrange(size)
        if graph.degree(node) and self.rng.random() < 0.5:
            candidate = self.rng.choice(graph.of(node, MAX_CHOICES))
        sentence = self._sentence(node, graph.hiding((node, candidate)), 1, _NEIGHBOURS // 2)
        prompt = Prompt("", [*sentence, " and", self._words([candidate]), "?"])
        return Lesson(prompt, [" yes" if graph.linked(node, candidate) else " no"])

    def _words(self, nodes: Sequence[int]) -> Tensor:
        return self.task.node_vectors[list(nodes)]


class _NodeTokens(nn.Module):
    def __init__(self, in_channels: int, width: int) -> None:
        super().__init__()
        self.skip = nn.Linear(in_channels, width)
        self.deep = nn.Sequential(
            nn.Linear(in_channels, _HIDDEN_CHANNELS),
            nn.LayerNorm(_HIDDEN_CHANNELS),
            nn.ELU(),
            nn.Linear(_HIDDEN_CHANNELS, width),
        )

    def forward(self, vectors: Tensor) -> Tensor:
        # Scaled down, as its inputs are much larger than the skip's and Adam's steps are not.
        return self.skip(vectors) + self.deep(vectors) / _HIDDEN_CHANNELS
