"""Picking figures out of a graph's results."""

from collections.abc import Mapping
from dataclasses import dataclass

from sitgraph.workers.reproduce.folder import Result
from sitgraph.workers.reproduce.plan import RATIO, Trial

ARMS = ("vanilla", "paper", "guarded")


@dataclass(frozen=True)
class Summary:
    results: Mapping[Trial, Result]

    def where(self, **wanted: object) -> "Summary":
        return Summary(
            {
                trial: result
                for trial, result in self.results.items()
                if all(getattr(trial, name) == value for name, value in wanted.items())
            }
        )

    @property
    def seeds(self) -> int:
        return len({trial.seed for trial in self.results})

    def variants(self, task: str) -> list[tuple[str, str]]:
        """The backbones of Table 1, each with the part that it lacks."""
        trials = self.where(task=task, ratio=RATIO).results
        return sorted({(t.backbone, t.without) for t in trials if t.without in ("", "head")})

    def values(self, arm: str, measure: str = "accuracy") -> list[float]:
        """One for each seed, in order."""
        by_seed = {
            trial.seed: result.scores[arm][measure]
            for trial, result in self.results.items()
            if arm in result.scores
        }
        return [by_seed[seed] for seed in sorted(by_seed)]
