"""The base of each task's summary: what evaluation asks about one run, besides its metrics."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats, blocks
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.summary import Summary
from reportgen.results.records import Curves, Thresholds


@dataclass(frozen=True)
class Details:
    """What a report shows of a model's scores, besides metrics."""

    per_class: dict[str, Floats] = field(default_factory=dict)
    curves: Curves | None = None


@dataclass(frozen=True)
class TaskSummary(Summary):
    """A summary that knows which metrics it serves, and also gives curves, per-class figures and cut-offs."""

    metrics: dict[str, Metric]  # those that will ask
    in_depth: bool  # whether `details` will be asked for

    @abstractmethod
    def details(self) -> Details: ...

    def thresholds(self, runs: int) -> Thresholds | None:
        """What each cut-off gives in a mean run, where the rows are those of several runs, one after another."""
        return None

    def impossible_rows(self) -> int:
        """Those where the truth was given probability 0."""
        if not (self.model.is_probability and "log_loss" in self.metrics):
            return 0
        count, probability, found = self.truth.design.count, self.truth_probability(), 0
        for rows in blocks(self.truth.design.size):
            is_impossible = probability(rows) == 0
            found += int(np.count_nonzero(is_impossible) if count is None else count[rows][is_impossible].sum())
        return found
