"""What a trend holds where each period has new cases: what was watched, and where it left its usual range."""

from typing import Literal

from reportgen.results.base import Index, Record, Share
from reportgen.results.records import Count, Estimate

PERIODS_FORMAT = 3
Every = Literal["day", "week", "month"]
QuantityKind = Literal["metric", "recall", "specificity", "answers", "unanswered", "mix"]
Way = Literal["worse", "better", "changed"]


class Quantity(Record, frozen=True):
    """Something that is watched: a metric, a class's recall or specificity, or a share of the cases.

    The shares are those that get an answer, that get none, and that really are of a class.
    """

    kind: QuantityKind
    name: str = ""  # the metric's key, or the class
    column: str | None = None  # with `value`, the slice that it is measured in
    value: str | None = None

    @property
    def needs_labels(self) -> bool:
        return self.kind not in ("answers", "unanswered")


class Deviation(Record, frozen=True):
    """A quantity that is clearly outside its usual range at one point, or that has drifted up to it."""

    place: Index  # among the points
    model: str  # empty for the mix of classes
    quantity: Quantity
    way: Way
    value: float
    usual: float  # of a drift, where it began
    p_adjusted: Share
    cases: Count | None = None  # that the value is a share of, where those are known and unweighted
    drifts_from: Index | None = None  # the first point of a drift


class Series(Record, frozen=True):
    """One quantity of one model at every point, for a chart."""

    model: str
    quantity: Quantity
    values: list[Estimate | None]
    usual_range: tuple[float, float] | None = None  # when it was last tested


class Watch(Record, frozen=True):
    """All that a trend of periods adds to the points."""

    every: Every | None  # none for saved reports
    shifts: list[Deviation]  # oldest first, and within a point the gravest first
    current: list[Deviation]  # those that say how things stand now
    series: list[Series]
    lead: Quantity  # that the first chart shows
    latest_place: Index  # of the point that the trend's latest report is of
