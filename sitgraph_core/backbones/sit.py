"""The paper's own model (section 3.2): a graph encoder and a projector before a frozen LM."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sitgraph_core.backbones.base import Examples, Responses
from sitgraph_core.backbones.graph_encoder import GraphEncoder
from sitgraph_core.backbones.projector import Projector
from sitgraph_core.language.model import Tokens
from sitgraph_core.language.reader import Reader
from sitgraph_core.progress import Progress
from sitgraph_core.quick import QuickModel
from sitgraph_core.text import opening

_HIDDEN_CHANNELS = 64
_ALIGN_STEPS, _ALIGN_BATCH, _ALIGN_RATE = 40, 32, 0.15
_MIXTURE_SPREAD = 3.0
_TUNE_STEPS, _TUNE_BATCH = 20, 64
# Faster, the projector drives every c to 1 within a round and leaves ξ nothing to filter by.
_CORRECTION_RATE, _CLASS_VECTOR_RATE, _DETAIL_RATE = 0.02, 0.002, 0.0001
# Against a prefix token: a trained position goes through the model twice, and in small batches.
_TRAINING_COST, _SCORING_COST = 5.0, 1.5

Rates = list[tuple[float, list[Tensor]]]


class Sit:
    """The language model answers for the nodes in `pool`, and the tuned encoder for the rest."""

    def __init__(
        self,
        texts: Sequence[str],
        quick: QuickModel,
        reader: Reader,
        pool: Tensor,
        generator: torch.Generator,
        progress: Progress,
    ) -> None:
        self._all_texts, self._x, self._reader, self._pool = texts, quick.views.x, reader, pool
        self._generator, self._progress = generator, progress
        self._device = reader.model.hardware.device
        self._has_label = quick.has_label.to(self._device)
        self._pool_texts = self._texts(pool)
        self._prepared = self._pool_texts[: reader.pool_size]
        answers = reader.model.embed(reader.model.tensor(reader.instruction.answers)).float().cpu()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(generator.initial_seed())
            self._encoder = GraphEncoder(quick, _HIDDEN_CHANNELS)
            self._projector = Projector(answers, _HIDDEN_CHANNELS)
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
            noise = torch.randn(_ALIGN_BATCH, len(self._has_label), generator=self._generator)
            mixtures = (_MIXTURE_SPREAD * noise).softmax(dim=1).to(self._device)
            texts = [self._prepared[row] for row in rows.tolist()]
            self._backward(texts, lambda batch: projector(mixtures[batch]), mixtures)
            self._progress.advance("aligning", self._training_cost(_ALIGN_BATCH))

        _descend(
            step, self._align_steps, [(_ALIGN_RATE, [projector.class_vectors, projector.offset])]
        )

    def fit(self, examples: Examples) -> None:
        self._reader.prepare(self._prepared, self._progress)
        encoder, projector = self._encoder, self._projector
        encoder.solve_head(examples)

        def step() -> None:
            rows = torch.multinomial(
                examples.weights, _TUNE_BATCH, replacement=True, generator=self._generator
            )
            # A few labels fill a batch with repeats, each of which needs reading only once.
            rows, repeats = rows.unique(return_counts=True)
            drawn = examples.labels[rows]
            targets = F.one_hot(drawn.classes, len(self._has_label)) * repeats[:, None]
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
        _descend(step, _TUNE_STEPS, rates)

    @torch.no_grad()
    def predict(self) -> Responses:
        _, logits = self._encoder(self._x.to(self._device))
        confidence = torch.full((len(logits),), torch.nan, device=self._device)
        for batch in self._reader.batches(self._pool_texts):
            nodes = self._pool[batch]
            texts = [self._pool_texts[row] for row in batch]
            likelihoods = self._reader.log_likelihoods(texts, self._graph_tokens(nodes))
            logits[nodes] = likelihoods.masked_fill(~self._has_label, -torch.inf)
            # Equations 2 and 3, for an answer of one token.
            confidence[nodes] = 1 + logits[nodes].amax(dim=1)
            self._progress.advance("scoring", self._scoring_cost(len(batch)))
        return Responses(logits.softmax(dim=1).cpu(), confidence.cpu())

    def state_dict(self) -> dict[str, Tensor]:
        return {name: value.cpu().clone() for name, value in self._trained.state_dict().items()}

    def load_state_dict(self, weights: dict[str, Tensor]) -> None:
        self._trained.load_state_dict(weights)

    def round_cost(self, *, pretrain: bool) -> float:
        trained = _TUNE_STEPS * _TUNE_BATCH + pretrain * self._align_steps * _ALIGN_BATCH
        return (
            self._reader.tokens_to_prepare(self._prepared)
            + self._training_cost(trained)
            + self._scoring_cost(len(self._pool))
        )

    def _training_cost(self, prompts: int) -> float:
        return prompts * self._reader.tokens_per_answer * _TRAINING_COST

    def _scoring_cost(self, prompts: int) -> float:
        return prompts * self._reader.tokens_per_answer * _SCORING_COST

    def _texts(self, nodes: Tensor) -> list[Tokens]:
        limit = self._reader.text_tokens
        texts = [f" {opening(self._all_texts[node], limit)}" for node in nodes.tolist()]
        return self._reader.model.tokenize(texts, limit)

    def _graph_tokens(self, nodes: Tensor) -> Tensor:
        hidden, logits = self._encoder(self._x[nodes].to(self._device))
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
