"""InstructGraph (Wang et al., Findings of ACL 2024): graphs as code, tuning, and then DPO."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from sitgraph_core.backbones.base import Setup
from sitgraph_core.backbones.descent import descend
from sitgraph_core.backbones.prompted import Prompted
from sitgraph_core.examples import Examples
from sitgraph_core.language.prompts import Lesson, Prompt
from sitgraph_core.neighbours import MAX_CHOICES, Neighbours

_MAX_NODES = 5
_TITLE_TOKENS, _EXTRA_TARGET_TOKENS = 12, 10
_STRUCTURE_SHARE = 0.125
_RATE = 0.0015
_DPO_STEPS, _DPO_RATE, _DPO_BETA = 4, 0.00005, 0.1


class InstructGraph(Prompted):
    """Text alone, with LoRA. A neighbour shows its class only if an expert gave it."""

    context_tokens = 88

    def __init__(self, setup: Setup) -> None:
        # The targets come first in every prompt, so naming them is part of the shared instruction.
        targets = list(range(setup.task.ends_per_subject))
        self.lead_in = f'Graph[name="posts"] {{\ntarget = {targets};\nnode_text = {{'
        super().__init__(setup)
        self.add_lora(rank=8, alpha=32, rate=_RATE)
        labels = self.task.labels
        known = (
            ()
            if self.task.is_link
            else zip(labels.subjects.tolist(), labels.classes.tolist(), strict=True)
        )
        self._known = {node: self.task.answers[number] for node, number in known}

    def prompt(self, subject: int) -> Prompt:
        ends, graph = self.task.around(subject)
        nodes = _subgraph(ends, graph)
        edges = ",".join(f"{i}-{j}" for i, j in graph.edges_among(nodes))

        def words(node: int, tokens: int) -> str:
            if node in ends:
                return self.text(node, tokens + _EXTRA_TARGET_TOKENS // len(ends))
            if node in self._known:
                return f"class={self.prompter.clip(self._known[node], tokens)}"
            return self.title(node, tokens)

        def write(tokens: int) -> str:
            texts = (words(node, tokens).replace('"', "'") for node in nodes)
            entries = ",".join(f'{number}:" {text}"' for number, text in enumerate(texts))
            return f"{entries}}}; edges=[{edges}]"

        return Prompt(self.within_budget(write, _TITLE_TOKENS), ["} Answer:"])

    def lessons(self, subject: int, class_number: int) -> list[Lesson]:
        prompt = self.prompt(subject)
        lessons = [Lesson(prompt, [class_number])]
        if self.rng.random() < _STRUCTURE_SHARE:
            question, answer = self._structure_question(subject)
            lessons.append(Lesson(Prompt(prompt.context, [f"}} {question}"]), [answer]))
        return lessons

    def tune(self, examples: Examples) -> None:
        super().tune(examples)
        self._prefer_right_answers(examples)

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        return super().round_cost(num_examples, pretrain=pretrain) + _DPO_STEPS * self.step_cost

    def _structure_question(self, subject: int) -> tuple[str, str]:
        """It needs no label: the edge list holds the answer."""
        ends, graph = self.task.around(subject)
        nodes = _subgraph(ends, graph)
        edges = graph.edges_among(nodes)
        if len(nodes) < 3 or self.rng.random() < 0.5:
            node = self.rng.randrange(len(nodes))
            return f"degree({node})=", str(sum(node in edge for edge in edges))
        i, j = sorted(self.rng.sample(range(len(nodes)), 2))
        return f"edge({i}-{j})?", " yes" if (i, j) in edges else " no"

    def _prefer_right_answers(self, examples: Examples) -> None:
        """DPO against a random wrong class. The reference is the model as tuning left it."""
        drawn = examples.labels[self.draw(examples, _DPO_STEPS * self.batch_size, self.pool)]
        prompts, classes = list(map(self.prompt, drawn.subjects.tolist())), len(self.task.answers)
        wrong = drawn.classes + torch.randint(1, classes, (len(drawn),), generator=self.generator)
        signs = (F.one_hot(drawn.classes, classes) - F.one_hot(wrong % classes, classes)).to(
            self.device
        )
        reference = torch.empty(len(drawn), device=self.device)
        starts = iter(range(0, len(drawn), self.batch_size))

        def step() -> None:
            start = next(starts)
            for batch, likelihoods in self.prompter.log_likelihoods(
                prompts[start : start + self.batch_size]
            ):
                rows = start + torch.tensor(batch)
                margin = (likelihoods * signs[rows]).sum(dim=1) - reference[rows]
                (-F.logsigmoid(_DPO_BETA * margin).sum() / self.batch_size).backward()
            self.progress.advance("tuning", self.step_cost)

        with self.adapted():
            with torch.no_grad():
                for batch, likelihoods in self.prompter.log_likelihoods(prompts):
                    reference[batch] = (likelihoods * signs[batch]).sum(dim=1)
            descend(step, _DPO_STEPS, [(_DPO_RATE, self.trained.parameters())])


def _subgraph(ends: Sequence[int], graph: Neighbours) -> list[int]:
    """The ends, then their joined two-hop neighbourhoods: what they share goes first."""
    around = [list(graph.ego(end, (_MAX_NODES, _MAX_NODES), _MAX_NODES)) for end in ends]
    shared = [
        node
        for node in graph.of(ends[0], MAX_CHOICES)
        if all(graph.linked(end, node) for end in ends)
    ]
    by_turns = [nodes[at] for at in range(_MAX_NODES) for nodes in around if at < len(nodes)]
    return list(dict.fromkeys([*ends, *shared[:1], *by_turns]))[:_MAX_NODES]
