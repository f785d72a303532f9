"""The gaps between slices and the search's findings, as rows of text."""

from functools import cached_property
from typing import get_args

from msgspec import Struct

from reportgen.formatting import count, listing, percent
from reportgen.results.base import Rate
from reportgen.results.records import RARE, WITH_RARE, FoundSlice, Gap, Results, Side

LABELS = {
    "recall": "Recall",
    "false_positive_rate": "False positive rate",
    "precision": "Precision",
    "called_positive": "Share called positive",
    "mistakes": "Cases wrong",
    "steps": "Error, as a share of the scale",
    "labels": "A case’s labels wrong",
    "misses": "Positives missed",
    "false_alarms": "False positive rate",
}
MOST_NAMES = 12


class GapRow(Struct, frozen=True):
    column: str
    rate: str
    models: str
    size: str
    lower: str = ""  # empty where no gap is clear
    higher: str = ""
    truths: tuple[str, str] = ("", "")  # how common positives are on each side, where that bears on the rate
    follows_truth: bool = False


class FoundRow(Struct, frozen=True):
    where: str
    cases: str
    model: str
    rate: str
    figure: str
    against: str
    is_regression: bool


class SubgroupView(Struct, frozen=True, dict=True):
    results: Results

    @cached_property
    def gaps(self) -> list[GapRow]:
        """For each column and rate, a row for each model with a clear gap, and one for all the others."""
        together: dict[str, dict[Rate, list[Gap]]] = {}
        for gap in self.results.gaps:
            together.setdefault(gap.column, {rate: [] for rate in get_args(Rate)})[gap.rate].append(gap)
        rows = []
        for column, by_rate in together.items():
            for rate, gaps in by_rate.items():
                rows += [_clear_gap(gap, gap.sides) for gap in gaps if gap.sides]
                if unclear := [gap for gap in gaps if not gap.sides]:
                    size = f"at most {percent.number(max(gap.high for gap in unclear))}"
                    rows.append(GapRow(column, LABELS[rate], listing([gap.model for gap in unclear]), size))
        return rows

    @property
    def gap_note(self) -> str:
        return (
            "The ranges allow for every slice, rate and model that was compared. Precision and the share called "
            "positive also differ where positive cases are more common, even if a model treats all slices alike."
        )

    @cached_property
    def found(self) -> list[FoundRow]:
        return [self._found(item) for item in self.results.search.found] if self.results.search else []

    def _found(self, item: FoundSlice) -> FoundRow:
        style = percent.telling_apart([item.rate, item.other_rate])
        against = f"{style(item.other_rate)} {f'for {item.against}' if item.against else 'elsewhere'}"
        where, is_regression = f"{item.column} is {item.value}", (item.against or "") == self.results.baseline
        return FoundRow(
            where, count(item.rows), item.model, LABELS[item.kind], style(item.rate), against, is_regression
        )

    @property
    def search_note(self) -> str:
        search, sentences = self.results.search, []
        if search is None:
            return ""
        if search.found:
            sentences.append("A gap that was found by looking is likely overstated: confirm it on new cases.")
        if search.columns:
            sentences.append(f"Searched: {listing(search.columns, MOST_NAMES)}.")
        if skipped := [f"{listing(names, MOST_NAMES)} ({reason})" for reason, names in search.skipped.items()]:
            sentences.append(f"Not searched: {'; '.join(skipped)}.")
        return " ".join(sentences)

    @property
    def pool_note(self) -> str:
        if not any(item.value.endswith((RARE, WITH_RARE)) for item in self.results.slices):
            return ""
        groups = ", or by one group," if self.results.groups and not self.results.default_group else ""
        return f"Values held by under five cases{groups} are pooled, and not named."


def _clear_gap(gap: Gap, sides: tuple[Side, Side]) -> GapRow:
    style = percent.telling_apart(side.rate for side in sides)
    lower, higher = (f"{side.value}: {style(side.rate)}" for side in sides)
    shows_truth = gap.follows_truth or gap.rate == "called_positive"
    below, above = (f"{percent(side.positives)} really are positive" if shows_truth else "" for side in sides)
    size = percent.interval(gap.low, gap.high)
    return GapRow(gap.column, LABELS[gap.rate], gap.model, size, lower, higher, (below, above), gap.follows_truth)
