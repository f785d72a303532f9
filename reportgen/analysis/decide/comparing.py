"""The table of pairwise comparisons, corrected for their number."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.results.plain import cases
from reportgen.results.records import Comparison, Disagreement
from reportgen.statistics.differences import holm


@dataclass(frozen=True)
class Comparisons:
    measurements: Measurements

    @cached_property
    def table(self) -> dict[tuple[str, str, str], Comparison]:
        """By metric and the two names, in the order that the models were given."""
        table = {}
        for key in self.measurements.metrics:
            known = self.measurements.values(key)
            pairs = itertools.combinations([name for name in self.measurements.models if name in known], 2)
            found = {pair: self.measurements.difference(key, *pair) for pair in pairs}
            adjusted = holm([difference.p for difference in found.values()])
            for ((a, b), difference), p_adjusted in zip(found.items(), adjusted, strict=True):
                low, high = difference.interval or (None, None)
                table[key, a, b] = Comparison(a, b, key, difference.value, low, high, difference.p, p_adjusted)
        return table

    def between(self, key: str, a: str, b: str) -> Comparison | None:
        found = self.table.get((key, a, b)) or self.table.get((key, b, a))
        return found and found.seen_from(a)

    def beats(self, key: str, a: str, b: str) -> bool:
        found = self.between(key, a, b)
        return bool(found and found.real and self.measurements.metrics[key].is_gain(found.difference))

    def disagreement(self, a: str, b: str) -> Disagreement | None:
        of_a, of_b = self.measurements.models[a].answers, self.measurements.models[b].answers
        if not (of_a and of_b and of_a.cells is of_b.cells):
            return None
        return Disagreement(a, b, cases(of_a.only_right(of_b)), cases(of_b.only_right(of_a)))

    def disagreements(self) -> list[Disagreement]:
        pairs = itertools.combinations(self.measurements.models, 2)
        return [found for a, b in pairs if (found := self.disagreement(a, b))]
