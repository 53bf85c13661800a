"""The paper's own model (section 3.2): a graph encoder and a projector before a frozen LM."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from sitgraph_core.backbones.base import Backbone, Setup
from sitgraph_core.backbones.descent import Rates, descend
from sitgraph_core.backbones.graph_encoder import GraphEncoder
from sitgraph_core.backbones.projector import Projector
from sitgraph_core.examples import Examples, Head
from sitgraph_core.language.model import Tokens
from sitgraph_core.text import opening

_HIDDEN_CHANNELS = 64
_CACHED_PAIRS = 2048
_ALIGN_STEPS, _ALIGN_BATCH, _ALIGN_RATE = 40, 32, 0.15
_MIXTURE_SPREAD = 3.0
_TUNE_STEPS, _TUNE_BATCH = 20, 32
# Faster, the projector drives every c to 1 within a round and leaves ξ nothing to filter by.
_CORRECTION_RATE, _CLASS_VECTOR_RATE, _DETAIL_RATE = 0.01, 0.002, 0.0001
# Against a prefix token: a trained position goes through the model twice, and in small batches.
_TRAINING_COST, _SCORING_COST = 5.0, 1.5


class Sit(Backbone):
    """The language model scores a pool that fits its cache and trains on a sample of it, while the
    encoder takes in all of D_L in closed form and answers for the other subjects. With Algorithm 1
    as written, all of both goes through the language model.
    """

    stand_in_name = "encoder"
    starts_from_quick_model = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        task = self.task
        # A pair must be read alike however many are asked about.
        texts = max(_CACHED_PAIRS, setup.config.pool_size or 0) if task.is_link else len(task)
        reader = self.reader = setup.models.reader(task.question, task.answers, "Text:", texts)
        self._prepared = self._texts(self.pool[: reader.pool_size])
        # A pool that overflows the cache has its texts read again each time.
        overflows = len(self.pool) > reader.pool_size
        self._reading_cost = overflows * sum(map(len, self._prepared)) / len(self._prepared)
        answers = reader.model.embed(reader.model.tensor(reader.instruction.answers)).float().cpu()
        self._encoder = GraphEncoder(len(task.quick.weight), len(answers), _HIDDEN_CHANNELS)
        self._projector = Projector(answers, _HIDDEN_CHANNELS)
        if setup.without == "projector":
            self._projector.scramble()
        self.trained.update({"encoder": self._encoder, "projector": self._projector})
        self._set_head(self.stand_in)
        # Every class must come up often enough, however many there are.
        self._align_steps = max(_ALIGN_STEPS, len(answers)) * (setup.without != "projector")

    @property
    def model_identity(self) -> str:
        return self.reader.model.identity

    @property
    def scoring_identity(self) -> str:
        return f"{self.model_identity}/{self.reader.text_tokens}"

    @property
    def affordable(self) -> int:
        return len(self.task) if self.setup.as_written else self.reader.pool_size

    def inputs(self, subject: int) -> tuple[list[Tokens], Tensor]:
        return self._texts(torch.tensor([subject])), self.task.quick.x[subject]

    def pretrain(self) -> None:
        """Teach the class vectors: after any text, the answers should follow a random mixture."""
        self.reader.prepare(self._prepared, self.progress)
        projector = self._projector

        def step() -> None:
            rows = torch.randint(len(self._prepared), (_ALIGN_BATCH,), generator=self.generator)
            noise = torch.randn(_ALIGN_BATCH, len(self.task.answers), generator=self.generator)
            mixtures = (_MIXTURE_SPREAD * noise).softmax(dim=1).to(self.device)
            texts = [self._prepared[row] for row in rows.tolist()]
            self._backward(texts, lambda batch: projector(mixtures[batch]), mixtures)
            self.progress.advance("aligning", self._cost(_ALIGN_BATCH, _TRAINING_COST))

        if self._align_steps:
            rates = [(_ALIGN_RATE, [projector.class_vectors, projector.offset])]
            descend(step, self._align_steps, rates)

    def fit(self, examples: Examples) -> None:
        # As written, pseudo-labels teach only through the language model.
        self._set_head(self.quick_head if self.setup.as_written else self.taught_head(examples))
        self.tune(examples)
        self.stand_in = self.stand_in._replace(weight=self._encoder.linear_weight().cpu())

    def tune(self, examples: Examples) -> None:
        self.reader.prepare(self._prepared, self.progress)
        encoder, projector = self._encoder, self._projector
        steps = self._tune_steps(len(examples.labels))
        batches = iter(self.draw(examples, steps * _TUNE_BATCH, self.pool).view(steps, -1))

        def step() -> None:
            # A few labels fill a batch with repeats, each of which needs reading only once.
            rows, repeats = next(batches).unique(return_counts=True)
            drawn = examples.labels[rows]
            targets = F.one_hot(drawn.classes, len(self.task.answers)) * repeats[:, None]
            self._backward(
                self._texts(drawn.subjects),
                lambda batch: self._graph_tokens(drawn.subjects[batch]),
                targets.to(self.device),
            )
            self.progress.advance("tuning", self._cost(_TUNE_BATCH, _TRAINING_COST))

        rates: Rates = [
            (_CORRECTION_RATE, [encoder.correction.weight]),
            (_CLASS_VECTOR_RATE, [projector.class_vectors, projector.offset]),
            (_DETAIL_RATE, [*encoder.hidden.parameters(), projector.detail.weight]),
        ]
        descend(step, steps, rates)

    def log_likelihoods(self, subjects: Tensor) -> Tensor:
        result = torch.empty(len(subjects), len(self.task.answers), device=self.device)
        texts = self._texts(subjects)
        for batch in self.reader.batches(texts):
            result[batch] = self.reader.log_likelihoods(
                [texts[row] for row in batch], self._graph_tokens(subjects[batch])
            )
            self.progress.advance("scoring", self._cost(len(batch), _SCORING_COST))
        return result

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        aligned = pretrain * self._align_steps * _ALIGN_BATCH
        return (
            self.reader.tokens_to_prepare(self._prepared)
            + self._cost(aligned + self._tune_steps(num_examples) * _TUNE_BATCH, _TRAINING_COST)
            + self._cost(len(self.pool), _SCORING_COST)
        )

    def _cost(self, prompts: int, per_position: float) -> float:
        return prompts * ((self.reader.tokens_reread + 1) * per_position + self._reading_cost)

    def _tune_steps(self, num_examples: int) -> int:
        full_pass = math.ceil(num_examples / _TUNE_BATCH)
        return max(_TUNE_STEPS, full_pass if self.setup.as_written else 0)

    def _texts(self, subjects: Tensor) -> list[Tokens]:
        """The two ends of a pair share the room."""
        task, ends = self.task, self.task.ends_per_subject
        limit = self.reader.text_tokens // ends
        nodes = [node for subject in subjects.tolist() for node in task.ends(subject)]
        texts = [f" {opening(task.graph.texts[node], limit)}" for node in nodes]
        tokens = self.reader.model.tokenize(texts, limit)
        return [sum(tokens[start : start + ends], ()) for start in range(0, len(tokens), ends)]

    def _set_head(self, head: Head) -> None:
        if self.setup.without == "head":
            head = Head(*map(torch.zeros_like, head))
        self._encoder.set_head(self.task.quick.view_scale, head.weight)
        self.stand_in = head

    def _graph_tokens(self, subjects: Tensor) -> Tensor:
        x = self.task.quick.x[subjects]
        offsets = self.stand_in.offsets.expand(len(self.task), -1)[subjects]
        hidden, logits = self._encoder(x.to(self.device), offsets.to(self.device))
        return self._projector(logits.softmax(dim=1), hidden)

    def _backward(
        self, texts: list[Tokens], graph_tokens: Callable[[list[int]], Tensor], targets: Tensor
    ) -> None:
        """Accumulate the gradient of the answers' cross-entropy with `targets`, [rows, classes]."""
        for batch in self.reader.batches(texts):
            likelihoods = self.reader.log_likelihoods(
                [texts[row] for row in batch], graph_tokens(batch)
            )
            (-(targets[batch] * likelihoods).sum() / targets.sum()).backward()
