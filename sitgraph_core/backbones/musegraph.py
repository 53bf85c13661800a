"""MuseGraph (Tan et al., TPAMI 2025): a token budget for the most telling neighbours."""

import math
import random
from itertools import chain, takewhile

from sitgraph_core.backbones.base import Setup
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.language.prompts import Lesson, Prompt
from sitgraph_core.neighbours import MAX_CHOICES, Neighbours

_TITLE_TOKENS, _EXTRA_CENTRE_TOKENS = 12, 10
_MAX_TITLES = 4
_WALK_NODES, _WALK_STOP = 4, 0.15
_RATIONALE_SHARE = 0.1
_RATE = 0.003


class MuseGraph(Prompted):
    """Text alone, tuned with LoRA on direct answers and a few reasoned ones."""

    context_tokens = 88

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.add_lora(rank=8, alpha=16, rate=_RATE)
        self._experts = set(self.task.labels.subjects.tolist())

    def prompt(self, subject: int) -> Prompt:
        return self._describe(subject)[0]

    def lessons(self, subject: int, class_number: int) -> list[Lesson]:
        prompt, cited = self._describe(subject)
        if not cited or subject not in self._experts or self.rng.random() > _RATIONALE_SHARE:
            return [Lesson(prompt, [class_number])]
        # A template stands in for the original's teacher model.
        rationale = f" It is next to {_listed(cited)}, so"
        return [Lesson(Prompt(prompt.context, ["\nWhy?"]), [rationale, class_number])]

    def _describe(self, subject: int) -> tuple[Prompt, list[int]]:
        """The prompt, and the numbers that it gives the first end's neighbours."""
        ends, graph = self.task.around(subject)
        parts = [self._key_parts(end, graph) for end in ends]
        numbers: dict[int, int] = {}
        for neighbours, walks in parts:
            room = len(numbers) + _MAX_TITLES // len(ends)
            for node in chain(neighbours, *walks):
                if len(numbers) < room and node not in ends:
                    numbers.setdefault(node, len(numbers) + 1)
        routes = []
        for end, (_, walks) in zip(ends, parts, strict=True):
            near = [number for node, number in numbers.items() if graph.linked(end, node)]
            walked = [[numbers[node] for node in takewhile(numbers.get, walk)] for walk in walks]
            routes.append((near, [walk for walk in walked if len(walk) > 1]))

        structure = "".join(
            f"\nNear{_listed(near)}" + "".join(f" Walk{_listed(walk)}" for walk in walks[:1])
            for near, walks in routes
        )

        def write(tokens: int) -> str:
            room = tokens + _EXTRA_CENTRE_TOKENS // len(ends)
            centres = "\nText:".join(f" {self.text(end, room)}" for end in ends)
            titles = "".join(f"\n{at} {self.title(node, tokens)}" for node, at in numbers.items())
            return centres + titles + structure

        return Prompt(self.within_budget(write, _TITLE_TOKENS), ["\nAnswer:"]), routes[0][0]

    def _key_parts(self, centre: int, graph: Neighbours) -> tuple[list[int], list[list[int]]]:
        """Neighbours by falling energy, and walks to make up the mean degree."""

        def energy(node: int) -> int:
            words = self.task.graph.texts[node].count(" ") + 1
            return words * math.ceil(math.log(graph.degree(node) + 1))

        wanted, ranked = (
            max(1, int(graph.mean_degree)),
            sorted(graph.of(centre, MAX_CHOICES), key=energy, reverse=True),
        )
        bar = energy(centre) / 2
        kept = ranked[:wanted] + [node for node in ranked[wanted:] if energy(node) >= bar]
        rng, missing = random.Random(centre), min(wanted, _MAX_TITLES) - len(kept)
        return kept, [graph.walk(centre, _WALK_NODES, _WALK_STOP, rng)[1:] for _ in range(missing)]


def _listed(numbers: list[int]) -> str:
    return "(" + ",".join(map(str, numbers)) + ")"
