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
            found = {pair: self.measurements.difference(key, *pair) for pair in self.measurements.pairs(key)}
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
        return bool(found and found.real and found.difference * self.measurements.metrics[key].sign > 0)

    def disagreement(self, a: str, b: str) -> Disagreement | None:
        answers = self.measurements.models[a].cells
        if a not in answers.answers or b not in answers.answers:
            return None
        return Disagreement(a, b, cases(answers.only_right(a, b)), cases(answers.only_right(b, a)))

    def disagreements(self) -> list[Disagreement]:
        return list(
            filter(None, itertools.starmap(self.disagreement, itertools.combinations(self.measurements.models, 2)))
        )
