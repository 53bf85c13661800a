"""Which trials the paper's tables and figure need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

RATIO = 0.01
RATIOS = (0.003, RATIO, 0.03, 0.1, 0.3)
# Vanilla has as many rounds as the others, so a gain is not one of longer tuning alone.
ARMS = ("vanilla", "paper", "guarded")
RATIO_BACKBONE = "graphclip"
ABLATED_BACKBONES = ("graphclip", "sit")
ABLATED_PARTS = ("gnn", "projector", "filter")


@dataclass(frozen=True)
class Protocol:
    """What all trials share. `None` means every subject."""

    rounds: int
    threshold: float
    pool_size: int | None
    test_size: int | None


@dataclass(frozen=True, order=True)
class Trial:
    """One series of rounds. Trials of one task and backbone can share a prefix cache."""

    task: str
    backbone: str
    without: str
    ratio: float
    seed: int
    arm: str

    @property
    def variant(self) -> str:
        return self.backbone + (f" without {self.without}" if self.without else "")

    def __str__(self) -> str:
        return f"{self.task}, {self.variant}, ratio {self.ratio}, seed {self.seed}, {self.arm}"


def plan(
    experiments: Sequence[str], tasks: Sequence[str], backbones: Sequence[str], seeds: int
) -> list[Trial]:
    settings = {setting for name in experiments for setting in _settings(name, backbones)}
    return sorted(
        Trial(task, backbone, without, ratio, seed, arm)
        for (task, backbone, without, ratio), seed, arm in product(settings, range(seeds), ARMS)
        if task in tasks and backbone in backbones and (without != "filter" or arm == "paper")
    )


def _settings(experiment: str, backbones: Sequence[str]) -> Iterator[tuple[str, str, str, float]]:
    if experiment == "table1":
        # The head that `sit` starts from is the quick model's, so it is also shown without.
        variants = [(backbone, "") for backbone in backbones] + [("sit", "head")]
        yield from ((task, *variant, RATIO) for task in ("node", "link") for variant in variants)
    elif experiment == "figure3":
        yield from (("node", RATIO_BACKBONE, "", ratio) for ratio in RATIOS)
    else:
        variants = list(product(ABLATED_BACKBONES, ("", *ABLATED_PARTS)))
        yield from (("node", *variant, RATIO) for variant in variants)
