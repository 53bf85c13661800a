"""The paper's own model (section 3.2): a graph encoder and a projector before a frozen LM."""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sitgraph_core import student
from sitgraph_core.backbones.base import Examples, Responses
from sitgraph_core.backbones.graph_encoder import GraphEncoder
from sitgraph_core.backbones.projector import Projector
from sitgraph_core.graph import Labels
from sitgraph_core.language.model import Tokens
from sitgraph_core.language.reader import Reader
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.text import opening

_HIDDEN_CHANNELS = 64
_ALIGN_STEPS, _ALIGN_BATCH, _ALIGN_RATE = 40, 32, 0.15
_MIXTURE_SPREAD = 3.0
_TUNE_STEPS, _TUNE_BATCH = 20, 32
# Faster, the projector drives every c to 1 within a round and leaves ξ nothing to filter by.
_CORRECTION_RATE, _CLASS_VECTOR_RATE, _DETAIL_RATE = 0.01, 0.002, 0.0001
# Against a prefix token: a trained position goes through the model twice, and in small batches.
_TRAINING_COST, _SCORING_COST = 5.0, 1.5

Rates = list[tuple[float, list[Tensor]]]


class Sit:
    """By default a round's work is bounded: the language model scores only a pool that fits its
    cache and trains on a sample of it, while the encoder takes in all of D_L in closed form and
    answers for the other nodes. With `exhaustive`, all of both goes through the language model.
    """

    def __init__(
        self,
        texts: Sequence[str],
        quick: QuickModel,
        reader: Reader,
        generator: torch.Generator,
        progress: Progress,
        *,
        exhaustive: bool,
    ) -> None:
        self._all_texts, self._quick, self._reader = texts, quick, reader
        self._generator, self._progress, self._exhaustive = generator, progress, exhaustive
        self._device = reader.model.hardware.device
        order = _by_priority(len(texts), quick.labels, reader.pool_size)
        self._pool = order if exhaustive else order[: reader.pool_size]
        self._pool_texts = self._texts(self._pool)
        self._prepared = self._pool_texts[: reader.pool_size]
        # A pool that overflows the cache has its texts read again each time.
        overflows = len(self._pool) > reader.pool_size
        self._reading_cost = overflows * sum(map(len, self._prepared)) / len(self._prepared)
        answers = reader.model.embed(reader.model.tensor(reader.instruction.answers)).float().cpu()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(generator.initial_seed())
            self._encoder = GraphEncoder(len(quick.weight), len(answers), _HIDDEN_CHANNELS)
            self._projector = Projector(answers, _HIDDEN_CHANNELS)
        self._set_head(quick.weight, quick.bias)
        self._trained = nn.ModuleDict({"encoder": self._encoder, "projector": self._projector})
        self._trained.to(self._device)
        # Every class must come up often enough, however many there are.
        self._align_steps = max(_ALIGN_STEPS, len(answers))

    def pretrain(self) -> None:
        """Teach the class vectors: after any text, the answers should follow a random mixture."""
        self._reader.prepare(self._prepared, self._progress)
        projector = self._projector

        def step() -> None:
            rows = torch.randint(len(self._prepared), (_ALIGN_BATCH,), generator=self._generator)
            noise = torch.randn(_ALIGN_BATCH, self._quick.num_classes, generator=self._generator)
            mixtures = (_MIXTURE_SPREAD * noise).softmax(dim=1).to(self._device)
            texts = [self._prepared[row] for row in rows.tolist()]
            self._backward(texts, lambda batch: projector(mixtures[batch]), mixtures)
            self._progress.advance("aligning", self._training_cost(_ALIGN_BATCH))

        _descend(
            step, self._align_steps, [(_ALIGN_RATE, [projector.class_vectors, projector.offset])]
        )

    def fit(self, examples: Examples) -> None:
        self._reader.prepare(self._prepared, self._progress)
        encoder, projector, quick = self._encoder, self._projector, self._quick
        weight, offsets = quick.weight, quick.bias
        if not self._exhaustive and len(examples.labels) > len(quick.labels):
            weight, offsets = student.learn(quick, examples)
        self._set_head(weight, offsets)
        batches = iter(self._draw(examples))

        def step() -> None:
            # A few labels fill a batch with repeats, each of which needs reading only once.
            rows, repeats = next(batches).unique(return_counts=True)
            drawn = examples.labels[rows]
            targets = F.one_hot(drawn.classes, self._quick.num_classes) * repeats[:, None]
            self._backward(
                self._texts(drawn.subjects),
                lambda batch: self._graph_tokens(drawn.subjects[batch]),
                targets.to(self._device),
            )
            self._progress.advance("tuning", self._training_cost(_TUNE_BATCH))

        rates: Rates = [
            (_CORRECTION_RATE, [encoder.correction.weight]),
            (_CLASS_VECTOR_RATE, [projector.class_vectors, projector.offset]),
            (_DETAIL_RATE, [*encoder.hidden.parameters(), projector.detail.weight]),
        ]
        _descend(step, self._tune_steps(len(examples.labels)), rates)

    @torch.no_grad()
    def predict(self) -> Responses:
        _, logits = self._encode(slice(None))
        confidence = torch.full((len(logits),), torch.nan, device=self._device)
        for batch in self._reader.batches(self._pool_texts):
            nodes = self._pool[batch]
            texts = [self._pool_texts[row] for row in batch]
            likelihoods = self._reader.log_likelihoods(texts, self._graph_tokens(nodes))
            logits[nodes] = likelihoods
            # Equations 2 and 3, for an answer of one token.
            confidence[nodes] = 1 + logits[nodes].amax(dim=1)
            self._progress.advance("scoring", self._scoring_cost(len(batch)))
        return Responses(logits.softmax(dim=1).cpu(), confidence.cpu())

    def state_dict(self) -> dict[str, Tensor]:
        return {name: value.cpu().clone() for name, value in self._trained.state_dict().items()}

    def resume(self, weights: dict[str, Tensor]) -> bool:
        shapes = {name: value.shape for name, value in self._trained.state_dict().items()}
        if fits := shapes == {name: value.shape for name, value in weights.items()}:
            self._trained.load_state_dict(weights)
        return fits

    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        aligned = pretrain * self._align_steps * _ALIGN_BATCH
        return (
            self._reader.tokens_to_prepare(self._prepared)
            + self._training_cost(aligned + self._tune_steps(num_examples) * _TUNE_BATCH)
            + self._scoring_cost(len(self._pool))
        )

    def _training_cost(self, prompts: int) -> float:
        return prompts * (self._reader.tokens_per_answer * _TRAINING_COST + self._reading_cost)

    def _scoring_cost(self, prompts: int) -> float:
        return prompts * (self._reader.tokens_per_answer * _SCORING_COST + self._reading_cost)

    def _tune_steps(self, num_examples: int) -> int:
        return max(_TUNE_STEPS, math.ceil(num_examples / _TUNE_BATCH) if self._exhaustive else 0)

    def _draw(self, examples: Examples) -> Tensor:
        """The rows of `examples` for each step: [steps, _TUNE_BATCH]."""
        size = len(examples.labels)
        draws = self._tune_steps(size) * _TUNE_BATCH
        if self._exhaustive:
            rows = torch.randperm(draws, generator=self._generator) % size
        else:
            weights = examples.shared_with_experts(self._quick.labels)
            weights = weights * torch.isin(examples.labels.subjects, self._pool)
            rows = torch.multinomial(weights, draws, replacement=True, generator=self._generator)
        return rows.view(-1, _TUNE_BATCH)

    def _texts(self, nodes: Tensor) -> list[Tokens]:
        limit = self._reader.text_tokens
        texts = [f" {opening(self._all_texts[node], limit)}" for node in nodes.tolist()]
        return self._reader.model.tokenize(texts, limit)

    def _set_head(self, weight: Tensor, offsets: Tensor) -> None:
        self._encoder.set_head(self._quick.view_scale, weight)
        self._offsets = offsets.expand(len(self._all_texts), -1)

    def _encode(self, nodes: Tensor | slice) -> tuple[Tensor, Tensor]:
        x, offsets = self._quick.views.x[nodes], self._offsets[nodes]
        return self._encoder(x.to(self._device), offsets.to(self._device))

    def _graph_tokens(self, nodes: Tensor) -> Tensor:
        hidden, logits = self._encode(nodes)
        return self._projector(logits.softmax(dim=1), hidden)

    def _backward(
        self, texts: list[Tokens], graph_tokens: Callable[[list[int]], Tensor], targets: Tensor
    ) -> None:
        """Accumulate the gradient of the answers' cross-entropy with `targets`, [rows, classes]."""
        for batch in self._reader.batches(texts):
            likelihoods = self._reader.log_likelihoods(
                [texts[row] for row in batch], graph_tokens(batch)
            )
            (-(targets[batch] * likelihoods).sum() / targets.sum()).backward()


def _by_priority(num_nodes: int, labels: Labels, pool_size: int) -> Tensor:
    """Labelled nodes for up to half of the pool, and then a random order.

    It is the same order in every round, so that new labels displace few cached prefixes.
    """
    order = fixed_sample(num_nodes, num_nodes)
    labelled = order[torch.isin(order, labels.subjects)][: math.ceil(pool_size / 2)]
    return torch.cat([labelled, order[~torch.isin(order, labelled)]])


def _descend(step: Callable[[], None], steps: int, rates: Rates) -> None:
    """Adam over the parameters at each rate, which falls to zero over the second half."""
    groups = [{"params": parameters, "lr": rate} for rate, parameters in rates]
    optimizer = torch.optim.Adam(groups, betas=(0.8, 0.95))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min(1, 2 - 2 * done / steps)
    )
    for _ in range(steps):
        optimizer.zero_grad()
        step()
        nn.utils.clip_grad_norm_([p for _, group in rates for p in group], 1.0)
        optimizer.step()
        schedule.step()
