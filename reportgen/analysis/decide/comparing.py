"""The table of pairwise comparisons, corrected for their number: in the deciding metric, and over all the others."""

import itertools
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.arrays import dot
from reportgen.metrics.catalogue import Metric
from reportgen.results.plain import cases
from reportgen.results.records import SIGNIFICANCE, Comparison, Disagreement
from reportgen.statistics.differences import holm
from reportgen.statistics.pooling import recorded


class Comparisons(Struct, frozen=True, dict=True):
    measurements: Measurements
    deciding: Metric

    @cached_property
    def table(self) -> dict[tuple[str, str, str], Comparison]:
        """By metric and the two names, in the order that the models were given."""
        items = [item for key in self.measurements.metrics for item in self._on(key)]
        chosen = {_test_of(item) for item in items if item.metric == self.deciding.key}
        others = {test: item.p for item in items if (test := _test_of(item)) not in chosen}
        across = dict(zip(others, holm(list(others.values())), strict=True))
        verified = {_test_of(item) for item in self._wins_of_leader(items)}
        items = [
            replace(item, p_across_metrics=across.get(_test_of(item)), rank_verified=_test_of(item) in verified)
            for item in items
        ]
        return {(item.metric, item.a, item.b): item for item in items}

    def _wins_of_leader(self, items: list[Comparison]) -> list[Comparison]:
        """Return the leader's pairs on the deciding metric if it wins them all, and otherwise none.

        This is rank verification: a two-sided test already pays for picking the leader after looking.
        """
        leader = next(iter(self.measurements.values(self.deciding.key)))
        pairs = [item for item in items if item.metric == self.deciding.key and leader in (item.a, item.b)]
        return pairs if all(item.p < SIGNIFICANCE for item in pairs) else []

    def _on(self, key: str) -> list[Comparison]:
        known = self.measurements.values(key)
        pairs = itertools.combinations([name for name in self.measurements.models if name in known], 2)
        found = {pair: self.measurements.difference(key, *pair) for pair in pairs}
        adjusted = holm([difference.p for difference in found.values()])
        return [recorded(*pair, key, found[pair], p) for pair, p in zip(found, adjusted, strict=True)]

    def between(self, key: str, a: str, b: str) -> Comparison | None:
        found = self.table.get((key, a, b)) or self.table.get((key, b, a))
        return found and found.seen_from(a)

    def beats(self, key: str, a: str, b: str) -> bool:
        found = self.between(key, a, b)
        return bool(found and found.real and self.measurements.metrics[key].is_gain(found.difference))

    def disagreement(self, a: str, b: str) -> Disagreement | None:
        """Among runs, a case counts by how much larger a share of them gets it right."""
        of_a, of_b = self.measurements.models[a], self.measurements.models[b]
        if not (of_a.answers and of_b.answers and of_a.truth is of_b.truth):
            return None
        lead, mass = of_a.share_right - of_b.share_right, of_a.truth.cells.design.mass
        gains = np.maximum(lead, 0), np.maximum(-lead, 0)
        only_a, only_b = (float(own.sum()) if mass is None else dot(own, mass) for own in gains)
        return Disagreement(a, b, cases(only_a), cases(only_b))

    def disagreements(self) -> list[Disagreement]:
        pairs = itertools.combinations(self.measurements.models, 2)
        return [found for a, b in pairs if (found := self.disagreement(a, b))]


def _test_of(item: Comparison) -> tuple[str, str, str]:
    """Metrics that mirror each other, as accuracy and error rate do, are one test and are counted once."""
    return item.a, item.b, f"{abs(item.difference):.6e} {item.p:.6e}"
