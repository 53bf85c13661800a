"""What Algorithm 1 asks of a model, and what all of them do alike."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import torch
from torch import Tensor, nn

from sitgraph_core.backbones import registry
from sitgraph_core.config import Config
from sitgraph_core.errors import ModelError
from sitgraph_core.examples import Examples, Head, Responses
from sitgraph_core.models import Models
from sitgraph_core.progress import Progress
from sitgraph_core.sampling import fixed_sample
from sitgraph_core.tasks import Task

Weights = dict[str, Tensor]
Part = Literal["gnn", "projector", "head"]
_STAND_IN = ("stand_in.weight", "stand_in.offsets")


@dataclass(frozen=True)
class Setup:
    """Only experiments keep subjects `held_out` of the pool, or build a model `without` a part.

    `score` stands in for `Backbone.log_likelihoods`, so that a caller can spread that work.
    """

    task: Task
    config: Config
    models: Models
    progress: Progress = field(default_factory=Progress)
    round_number: int = 1
    held_out: Tensor = field(default_factory=lambda: torch.zeros(0, dtype=torch.long))
    without: Part | None = None
    score: Callable[[Backbone, Tensor], Tensor] | None = None

    @property
    def seed(self) -> int:
        return self.config.seed + self.round_number * 1_000_003

    @property
    def as_written(self) -> bool:
        return self.config.policy == "paper"


class Backbone(ABC):
    """A model over a task's subjects. All that it learns is in `trained`.

    A round's work is bounded: the backbone answers for a `pool`, and a linear head that has learned
    from the same examples stands in for it elsewhere.
    """

    stand_in_name = "student"
    starts_from_quick_model = False

    def __init__(self, setup: Setup) -> None:
        self.setup, self.task, self.progress = setup, setup.task, setup.progress
        self.device = setup.models.hardware.device
        self.generator = torch.Generator().manual_seed(setup.seed)
        self.rng = random.Random(setup.seed)
        self.trained = nn.ModuleDict()
        self.stand_in = self.quick_head = Head(self.task.quick.weight, self.task.quick.bias)

    @property
    @abstractmethod
    def model_identity(self) -> str:
        """The pretrained model that its weights are good for."""

    @property
    def scoring_identity(self) -> str:
        """Two machines with the same one, and the same weights, give the same answers."""
        return self.model_identity

    @property
    @abstractmethod
    def affordable(self) -> int:
        """How many subjects a round answers for, unless `config.pool_size` says."""

    @property
    def has_pretraining(self) -> bool:
        return type(self).pretrain is not Backbone.pretrain

    def pretrain(self) -> None:  # noqa: B027
        """Run the stages that need no labels. Resuming takes the place of this."""

    @abstractmethod
    def tune(self, examples: Examples) -> None:
        """Fine-tune, starting from the present weights (section 3.2)."""

    @abstractmethod
    def log_likelihoods(self, subjects: Tensor) -> Tensor:
        """log P(each class's answer), [len(subjects), num_classes], changing no weight."""

    @abstractmethod
    def inputs(self, subject: int) -> object:
        """All that the model is shown of a subject, so that tests can look for leaks."""

    @abstractmethod
    def round_cost(self, num_examples: int, *, pretrain: bool) -> float:
        """The work that one round will report to its `Progress`."""

    @cached_property
    def pool(self) -> Tensor:
        """Labelled subjects for up to half of it, and then others at random.

        They come in the same order in every round, so that new labels displace few cached prefixes.
        """
        size = self.setup.config.pool_size or self.affordable
        order = fixed_sample(len(self.task), len(self.task))
        order = order[~torch.isin(order, self.setup.held_out)]
        is_labelled = torch.isin(order, self.task.labels.subjects)
        first = order[is_labelled][: math.ceil(size / 2)]
        return torch.cat([first, order[~is_labelled], order[is_labelled][len(first) :]])[:size]

    def fit(self, examples: Examples) -> None:
        self.stand_in = self.taught_head(examples)
        self.tune(examples)

    def taught_head(self, examples: Examples) -> Head:
        has_pseudo_labels = len(examples.labels) > len(self.task.labels)
        return self.task.student(examples) if has_pseudo_labels else self.quick_head

    @torch.no_grad()
    def answer(self, subjects: Tensor) -> Responses:
        """The backbone's own answers (section 3.3), a row for each of `subjects`."""
        likelihoods = (self.setup.score or type(self).log_likelihoods)(self, subjects).cpu()
        # Equations 2 and 3, for an answer of one token.
        return Responses(likelihoods.softmax(dim=1), 1 + likelihoods.amax(dim=1))

    def predict(self) -> Responses:
        """Answers for every subject."""
        own = self.answer(self.pool)
        probabilities = self.stand_in.logits(self.task.quick.x).softmax(dim=1)
        confidence = torch.full((len(probabilities),), torch.nan)
        probabilities[self.pool], confidence[self.pool] = own.probabilities, own.confidence
        return Responses(probabilities, confidence)

    def draw(self, examples: Examples, count: int, among: Tensor | None = None) -> Tensor:
        """`count` rows of `examples`, each as often as its weight asks, in a random order."""
        if among is not None:
            rows = torch.isin(examples.labels.subjects, among).nonzero()[:, 0]
            return rows[self.draw(Examples(examples.labels[rows], examples.weights[rows]), count)]
        weights = examples.weights
        if not self.setup.as_written:
            weights = examples.shared_with_experts(self.task.labels)
        order = torch.randperm(len(weights), generator=self.generator)
        totals = weights[order].double().cumsum(dim=0)
        rows = order[torch.searchsorted(totals, (torch.arange(count) + 0.5) * totals[-1] / count)]
        return rows[torch.randperm(count, generator=self.generator)]

    def state_dict(self) -> Weights:
        weights = self.trained.state_dict() | dict(zip(_STAND_IN, self.stand_in, strict=True))
        return {name: value.cpu().contiguous().clone() for name, value in weights.items()}

    def resume(self, weights: Weights) -> bool:
        """Load a `state_dict` and return True, unless it was made for other shapes."""
        shapes = {name: value.shape for name, value in self.trained.state_dict().items()}
        own = {name: value for name, value in weights.items() if name not in _STAND_IN}
        if shapes != {name: value.shape for name, value in own.items()}:
            return False
        self.trained.load_state_dict(own)
        self.stand_in = Head(*map(weights.get, _STAND_IN, self.stand_in, strict=True))
        return True


def build(setup: Setup) -> Backbone:
    """The backbone that the config names, with initial weights that the seed fixes."""
    if problem := registry.not_installed(setup.config.backbone):
        raise ModelError(f"On this worker {problem}")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(setup.seed)
        backbone: Backbone = registry.installed()[setup.config.backbone].load()(setup)
    backbone.trained.to(backbone.device)
    return backbone
