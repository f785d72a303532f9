"""The records of suites (several test sets) and trends (versions or periods over time).

Their JSON is stored data, as that of a report is.
"""

from typing import Annotated, Literal

from msgspec import Meta

from reportgen.results.base import SIGNIFICANCE, Index, Record, Share
from reportgen.results.decision import Decision
from reportgen.results.provenance import Provenance
from reportgen.results.records import Comparison, Count, Estimate, Fact, Gate, Logo, ModelEstimates, Results, Verdict

PERIODS_FORMAT = 3
PeriodLength = Literal["day", "week", "month"]
QuantityKind = Literal["metric", "recall", "specificity", "answers", "unanswered", "mix"]
DeviationDirection = Literal["worse", "better", "changed"]

OVERVIEW_FORMAT = 2
MAX_SETS = 100
MAX_POINTS = 2_000
MAX_FOLLOWED_METRICS = 8
MAX_LABEL_LENGTH = 200

Label = Annotated[str, Meta(min_length=1, max_length=MAX_LABEL_LENGTH)]
Direction = Literal["better", "worse", "none"]
ComparabilityBreak = Literal[
    "test_set", "positive_class", "task", "order"
]  # what changed, so that figures cannot be compared
BREAK_NAMES: dict[ComparabilityBreak, str] = {
    "test_set": "test set",
    "positive_class": "positive class",
    "task": "kind of task",
    "order": "order of the classes",
}


class Quantity(Record, frozen=True):
    """Something that a trend monitors: a metric, a class's recall or specificity, or a share of the cases.

    The shares are those that get an answer, that get none, and that really are of a class.
    """

    kind: QuantityKind
    name: str = ""  # the metric's key, or the class
    column: str | None = None  # with `value`, the slice that it is measured in
    value: str | None = None

    @property
    def needs_labels(self) -> bool:
        """Whether it can be measured only on cases whose true class is known."""
        return self.kind not in ("answers", "unanswered")


class Deviation(Record, frozen=True):
    """A quantity that is clearly outside its usual range at one point, or that has drifted up to it."""

    place: Index  # among the points
    model: str  # empty for the mix of classes
    quantity: Quantity
    way: DeviationDirection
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


class Monitoring(Record, frozen=True):
    """The monitoring results of a trend whose periods have new cases: its series, and their deviations."""

    every: PeriodLength | None  # none for saved reports
    shifts: list[Deviation]  # oldest first, and within a point the gravest first
    current: list[Deviation]  # those that say how things stand now
    series: list[Series]
    lead: Quantity  # that the first chart shows
    latest_place: Index  # of the point that the trend's latest report is of


class Overview(Record, frozen=True, kw_only=True, tag_field="kind"):
    """The fields that a suite and a trend share."""

    format: int
    title: str
    date: str
    verdict: Verdict
    gate: Gate | None
    notes: Annotated[list[str], Meta(max_length=1_000)]
    paper: Literal["a4", "letter"] = "a4"
    full: bool = False  # the PDF has every section
    logo: Logo | None = None
    note: str = ""  # the author's words, with a line for each paragraph
    about: dict[str, str] = {}  # descriptions by model or version, which come before those in its reports
    provenance: Provenance | None = None


class SuiteMember(Record, frozen=True):
    """One test set of a suite."""

    name: Label
    comparisons: list[Comparison]  # on the suite's metric, adjusted over all the sets and pairs
    report: Results

    def estimate(self, name: str, metric: str) -> Estimate | None:
        """Return a model's estimate of a metric on this set, or None if the set lacks the model."""
        return next((model.metrics[metric] for model in self.report.models if model.name == name), None)


class Suite(Overview, frozen=True, kw_only=True, tag="suite"):
    """The comparison of the same models over several test sets."""

    models: Annotated[list[ModelEstimates], Meta(min_length=1, max_length=50)]  # the means, of those that have one
    comparisons: list[Comparison]  # on average over these sets
    beyond: list[Comparison]  # on sets like these, where there are enough to say
    sets: Annotated[list[SuiteMember], Meta(min_length=2, max_length=MAX_SETS)]
    decision: Decision | None = None  # suites of 0.2.0 have none
    facts: list[Fact] = []

    @property
    def reports(self) -> list[Results]:
        """The report of each test set."""
        return [member.report for member in self.sets]

    @property
    def baseline(self) -> str | None:
        """The baseline that the sets agree on, if every set has that model."""
        return common_baseline(self.reports, [model.name for model in self.models])

    @property
    def reference(self) -> str:
        """The model that differences are shown from."""
        return self.baseline or self.verdict.leader

    @property
    def names(self) -> list[str]:
        """The names of all the models, in the order that gives each its colour."""
        everyone = [model.name for report in self.reports for model in report.models]
        return list(dict.fromkeys([*(model.name for model in self.models), *everyone]))


class TrendPoint(Record, frozen=True):
    """What a trend keeps of one report, version or period."""

    tag: Label
    date: Annotated[str, Meta(max_length=MAX_LABEL_LENGTH)]
    rows: Index  # that have a label
    models: Annotated[list[ModelEstimates], Meta(max_length=50)]
    changed: ComparabilityBreak | None = None  # since the point before
    is_named_by_file: bool = False
    unlabelled: Index | None = None  # in a log
    provisional: bool = False  # far more of its labels are awaited than usual

    @property
    def cases(self) -> int:
        """The number of cases, labelled or not."""
        return self.rows + (self.unlabelled or 0)

    @property
    def has_usable_labels(self) -> bool:
        """Whether enough labels have arrived to judge the models by them."""
        return self.rows > 0 and not self.provisional

    @property
    def label(self) -> str:
        """The text that names the point: its tag, with the date where the tag comes from a file's name."""
        return f"{self.tag} ({self.date})" if self.is_named_by_file else self.tag

    def estimate(self, name: str, metric: str) -> Estimate | None:
        """Return a model's estimate of a metric here, or None if the point lacks either."""
        return next((model.metrics.get(metric) for model in self.models if model.name == name), None)

    def has_value(self, metric: str) -> bool:
        """Return whether the metric is defined for some model here."""
        return any(metric in model.metrics and model.metrics[metric].value is not None for model in self.models)


class Step(Record, frozen=True):
    """A model's figure at the point `end`, which has this tag, minus that at the point `start`."""

    tag: Label
    model: str
    metric: str
    difference: float
    low: float
    high: float
    p: float
    p_adjusted: float  # for the number of models, metrics and points
    start: Index
    end: Index
    before: float
    after: float

    @property
    def is_significant(self) -> bool:
        """Whether the change is statistically significant, after adjustment for multiple comparisons."""
        return self.p_adjusted < SIGNIFICANCE


class Trend(Overview, frozen=True, kw_only=True, tag="trend"):
    """The history of some models over reports, versions or periods, with the changes that were tested."""

    direction: Direction  # of the change that the headline states
    steps: list[Step]  # the clear ones, oldest first
    latest_steps: list[Step]  # into the last point, clear or not
    drifts: list[Step]  # from the first point to the last of each unbroken line of three or more, clear or not
    events: list[str]  # a sentence on each model's clear steps at each point, and on each clear drift
    points: Annotated[list[TrendPoint], Meta(min_length=1, max_length=MAX_POINTS)]
    latest: Results
    watch: Monitoring | None = None  # where each point has new cases
    is_paired: bool = False  # the points are versions, compared case by case

    @property
    def reports(self) -> list[Results]:
        """The whole reports that the trend holds, which is only the latest."""
        return [self.latest]

    @property
    def latest_point(self) -> TrendPoint:
        """The point that the latest report is of. Later ones still await their labels."""
        return self.points[self.watch.latest_place if self.watch else -1]

    @property
    def noun(self) -> str:
        """What one point is called."""
        return point_noun(self.watch.every if self.watch else None, self.is_paired)

    @property
    def names(self) -> list[str]:
        """The names of all the models, the most recent first."""
        measured = [model.name for point in reversed(self.points) for model in point.models]
        return list(dict.fromkeys([*measured, *(series.model for series in (self.watch.series if self.watch else []))]))


Document = Results | Suite | Trend


def point_noun(every: PeriodLength | None = None, is_paired: bool = False) -> str:
    """Return what one point of a trend is called."""
    return every or ("version" if is_paired else "report")


def common_baseline(reports: list[Results], names: list[str]) -> str | None:
    """Return the baseline that the sets name, if they name just one and it is among these models."""
    named = {report.baseline for report in reports if report.baseline}
    return named.pop() if len(named) == 1 and named <= set(names) else None


def comparison_between(comparisons: list[Comparison], a: str, b: str) -> Comparison | None:
    """Return the comparison of `a` minus `b` from among those on one metric, or None if there is none."""
    return next((item.seen_from(a) for item in comparisons if (item.a, item.b) in ((a, b), (b, a))), None)
