"""The common part of backbones that write a prompt for each subject."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import torch
from torch import Tensor, nn

from sitgraph_core.backbones.base import Backbone, Setup
from sitgraph_core.backbones.descent import Rates, descend
from sitgraph_core.examples import Examples
from sitgraph_core.language.adapter import Adapter
from sitgraph_core.language.model import Tokens
from sitgraph_core.language.prompts import Lesson, Prompt, Prompter
from sitgraph_core.text import opening

_MAX_POOL = 1024
# For the contexts of lessons about no subject, which would displace the pool's.
_SPARE_SLOTS = 64
# The rates halve from round to round, or each would undo as much as it adds.
_MIN_RATE_SHARE = 0.25
_SENTENCE_END = re.compile(r"(?<=\w\w)[.?!](\s|$)")
# A trained position goes through the model twice, and in small batches.
_TRAINING_COST = 3.0


class Prompted(Backbone):
    """A subclass writes `prompt`, and calls `add_projector`, `add_lora` or both."""

    lead_in = "Text:"
    context_tokens = 24
    batch_size = 16
    epochs, min_steps, max_steps = 6, 12, 36

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        task = self.task
        texts = (setup.config.pool_size or _MAX_POOL) + len(setup.held_out) + _SPARE_SLOTS
        self.reader = setup.models.reader(
            task.question, task.answers, self.lead_in, texts, max(1, self.context_tokens)
        )
        self.prompter = Prompter(self.reader, self._graph_tokens)
        self.rates: list[tuple[float, list[Tensor]]] = []
        self.trained.register_buffer("rate_share", torch.ones(()))
        self.adapted: Callable[[], AbstractContextManager[None]] = nullcontext
        embeddings = self.reader.model.embed(
            self.reader.model.tensor(self.reader.instruction.answers)
        )
        self.width = embeddings.shape[1]
        self._word_scale = embeddings.float().square().mean().sqrt()

    @abstractmethod
    def prompt(self, subject: int) -> Prompt:
        """It must be the same at every call, and take the graph from `task.around(subject)`."""

    def lessons(self, subject: int, class_number: int) -> list[Lesson]:
        """What one example teaches."""
        return [Lesson(self.prompt(subject), [class_number])]

    def add_projector(self, projector: nn.Module, rate: float) -> None:
        """It maps a prompt's vectors to `width` numbers, in units of a word embedding's."""
        self.trained["projector"] = projector
        self.rates.append((rate, list(projector.parameters())))

    def add_lora(self, rank: int, alpha: int, rate: float) -> None:
        adapter = self.trained["lora"] = Adapter(self.reader.model, rank, alpha)
        self.adapted = adapter.attached
        self.rates.append((rate, list(adapter.parameters())))

    def text(self, node: int, tokens: int) -> str:
        return self.prompter.clip(self.task.graph.texts[node], tokens)

    def title(self, node: int, tokens: int) -> str:
        """A text's first sentence stands for its title. Capitals would cost more tokens."""
        start = opening(self.task.graph.texts[node], tokens)
        return self.prompter.clip(_SENTENCE_END.split(start, maxsplit=1)[0].lower(), tokens)

    def own_texts(self, ends: Sequence[int]) -> str:
        """A context of nothing but the subject's text, or its two texts."""
        room = self.context_tokens // len(ends) - 1
        return "\n".join(f" {self.text(end, room)}" for end in ends)

    def within_budget(self, write: Callable[[int], str], most: int) -> str:
        """The context that `write` makes with the most tokens for each title that still fit."""
        for tokens in range(most, 1, -1):
            if len(self.prompter.tokens(context := write(tokens))) <= self.context_tokens:
                return context
        return write(1)

    @property
    def _rate_share(self) -> Tensor:
        return self.trained.get_buffer("rate_share")

    @property
    def model_identity(self) -> str:
        # An adapter for tails alone is another model than one for whole prompts.
        on_whole_prompts = "lora" in self.trained and self.reader.tokens_reread > 0
        return self.reader.model.identity + on_whole_prompts * "/whole-prompts"

    @property
    def affordable(self) -> int:
        return min(_MAX_POOL, self.reader.pool_size)

    def inputs(self, subject: int) -> object:
        return self.prompt(subject)

    def tune(self, examples: Examples) -> None:
        self.read_pool()
        steps = self._steps(len(examples.labels))
        # Without a context to read, an example outside the pool costs no more than one in it.
        rows = self.draw(
            examples, steps * self.batch_size, self.pool if self.context_tokens else None
        )
        batches = iter(rows.view(steps, -1))

        def next_lessons() -> list[Lesson]:
            drawn = examples.labels[next(batches)]
            pairs = zip(drawn.subjects.tolist(), drawn.classes.tolist(), strict=True)
            return [lesson for pair in pairs for lesson in self.lessons(*pair)]

        rates = [(float(self._rate_share) * rate, weights) for rate, weights in self.rates]
        self.teach(next_lessons, steps, rates, "tuning")
        self._rate_share.div_(2).clamp_(min=_MIN_RATE_SHARE)

    def teach(
        self, next_lessons: Callable[[], Sequence[Lesson]], steps: int, rates: Rates, phase: str
    ) -> None:
        """One stage of training on the answers' cross-entropy."""

        def step() -> None:
            lessons = next_lessons()
            for _, losses in self.prompter.losses(lessons):
                (losses.sum() / len(lessons)).backward()
            self.progress.advance(phase, self.step_cost)

        with self.adapted():
            descend(step, steps, rates)

    def read_pool(self) -> None:
        self.reader.prepare(self._pool_contexts, self.progress)

    def log_likelihoods(self, subjects: Tensor) -> Tensor:
        result = torch.empty(len(subjects), len(self.task.answers), device=self.device)
        prompts = [self.prompt(subject) for subject in subjects.tolist()]
        with self.adapted():
            for batch, likelihoods in self.prompter.log_likelihoods(prompts):
                result[batch] = likelihoods
                self.progress.advance("scoring", len(batch) * self._prompt_cost)
        return result

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        return (
            self.reader.tokens_to_prepare(self._pool_contexts)
            + self._steps(num_examples) * self.step_cost
            + len(self.pool) * self._prompt_cost
        )

    @property
    def step_cost(self) -> float:
        return self.batch_size * self._prompt_cost * _TRAINING_COST

    @cached_property
    def _prompt_cost(self) -> int:
        return self.reader.tokens_reread + self.prompter.tail_length(self.prompt(0))

    @cached_property
    def _pool_contexts(self) -> list[Tokens]:
        subjects = self.pool[: self.reader.pool_size].tolist()
        return [self.prompter.context(self.prompt(subject)) for subject in subjects]

    def _steps(self, num_examples: int) -> int:
        """A few passes over a few examples, and one over a pool that is larger than usual."""
        most = max(
            self.max_steps, min(num_examples, self.setup.config.pool_size or 0) // self.batch_size
        )
        return max(self.min_steps, min(self.epochs * num_examples // self.batch_size, most))

    def _graph_tokens(self, vectors: Tensor) -> Tensor:
        return self._word_scale * self.trained["projector"](vectors)
