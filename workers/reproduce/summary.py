"""Picking figures out of a graph's results."""

from collections.abc import Mapping
from dataclasses import dataclass

from sitgraph.workers.reproduce.folder import Result
from sitgraph.workers.reproduce.plan import RATIO, Trial


@dataclass(frozen=True)
class Summary:
    results: Mapping[Trial, Result]

    def where(self, **wanted: object) -> Summary:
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

    def variants(self, task: str) -> dict[str, Summary]:
        """The rows of Table 1, by name."""
        own = self.where(task=task, ratio=RATIO)
        return {
            trial.variant: own.where(backbone=trial.backbone, without=trial.without)
            for trial in sorted(own.results)
            if trial.without in ("", "head")
        }

    def by_seed(self, arm: str, measure: str = "accuracy") -> dict[int, float]:
        results = self.where(arm=arm).results.items()
        return {trial.seed: result.scores[measure] for trial, result in results}

    def values(self, arm: str, measure: str = "accuracy") -> list[float]:
        return list(self.by_seed(arm, measure).values())

    def gains(self) -> list[float]:
        """Of Algorithm 1 as written over vanilla, on the same labels."""
        before, after = self.by_seed("vanilla"), self.by_seed("paper")
        return [after[seed] - before[seed] for seed in after if seed in before]

    def quick(self) -> list[float]:
        results = self.results.items()
        return list({trial.seed: result.quick_accuracy for trial, result in results}.values())
