"""Every rule on every model: overall, in slices, and again with the rows that were left out."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.decide.regressions import can_show_a_drop, clear_drops, truth_allows
from reportgen.analysis.decide.rules import FAIL_IF_WORSE, Rule
from reportgen.analysis.decide.rulings import Change, Finding, Found, Ground, Level, NoFigure, apply
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.measure.trials import Trial, WorstCases
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import Outcome

WORST_FIRST: tuple[Outcome, ...] = ("failed", "inconclusive", "passed")


class InSlices(Struct, frozen=True):
    column: str
    findings: dict[str, Finding]  # by the slice's value, worst first
    skipped: int  # slices that hold too little to give the metric


class Ruling(Struct, frozen=True):
    """One rule, applied to one model: on all the cases, or in the slices of one column."""

    model: str
    rule: Rule
    metric: Metric
    outcome: Outcome
    found: Found | InSlices
    other_rows: int | None = None  # where it rests on other cases than the report does, their number
    counted_wrong: float = 0


class Judge(Struct, frozen=True):
    baseline: str | None
    each: Sequence[str]
    shown: Trial
    worst_cases: WorstCases

    @property
    def _names(self) -> list[str]:
        return [name for name in self.shown.measurements.models if name != self.baseline]

    def rulings(self, rules: list[Rule]) -> list[Ruling]:
        found = [self._on(self.shown, rule, self._names) for rule in rules]
        return [ruling for name in self._names for own in found for ruling in self._at_worst(own[name])]

    def _at_worst(self, rulings: list[Ruling]) -> Iterator[Ruling]:
        """Of one model and rule: the worse of the outcomes without and with the rows that were left out."""
        name, rule, metric = rulings[0].model, rulings[0].rule, rulings[0].metric
        trial = (self.worst_cases.against_baseline if rule.needs_baseline else self.worst_cases.alone)(metric, name)
        if trial is None:
            yield from rulings
            return
        # The report's cases then include some that the baseline never saw.
        overrules = trial.rows < self.shown.rows
        for shown, worst in zip(rulings, self._on(trial, rule, [name])[name], strict=True):
            is_worse = WORST_FIRST.index(worst.outcome) < WORST_FIRST.index(shown.outcome)
            passes_by_less = trial.counted_wrong and shown.outcome == "passed"
            if overrules or is_worse or passes_by_less:
                yield replace(worst, other_rows=trial.rows, counted_wrong=trial.counted_wrong)
            else:
                yield shown

    def _on(self, trial: Trial, rule: Rule, names: list[str]) -> dict[str, list[Ruling]]:
        metric = trial.measurements.metrics[rule.key]
        columns = list(trial.test_set.samples[0].attributes) if rule.option == FAIL_IF_WORSE else self.each
        settled = partial(_with_clear_drops, metric=metric, families=len(self._names) // len(names))
        overall = settled({(name,): apply(rule, name, self.baseline, trial.measurements) for name in names})
        slices = trial.in_slices(rule.key, columns, partial(self._in_slice, rule, names), rule.option != FAIL_IF_WORSE)
        sliced = settled({(name, part.column, part.value): own[name] for part, own in slices for name in own})

        def by_column(name: str, column: str) -> Ruling:
            values = [part.value for part, _ in slices if part.column == column]
            own = {value: sliced[name, column, value] for value in values if (name, column, value) in sliced}
            ranked = dict(sorted(own.items(), key=lambda pair: _badness(pair[1], rule, metric)))
            # A test for regressions has still been made overall; a limit for each slice has not been held at all.
            untested: Outcome = "passed" if rule.option == FAIL_IF_WORSE else "inconclusive"
            outcome = next((finding.outcome for finding in ranked.values()), untested)
            return Ruling(name, rule, metric, outcome, InSlices(column, ranked, len(values) - len(own)))

        return {
            name: [Ruling(name, rule, metric, *overall[name,]), *(by_column(name, column) for column in columns)]
            for name in names
        }

    def _in_slice(self, rule: Rule, names: list[str], measurements: Measurements) -> dict[str, Finding]:
        is_testable = can_show_a_drop if rule.option == FAIL_IF_WORSE else truth_allows
        if not is_testable(measurements, rule.key):
            return {}
        found = {name: apply(rule, name, self.baseline, measurements) for name in names}
        if rule.option == FAIL_IF_WORSE:  # in a small slice, chance alone can leave a model without a precision
            return {name: own for name, own in found.items() if not isinstance(own.found, NoFigure)}
        return found


def unpassed(rulings: list[Ruling]) -> set[str]:
    return {ruling.model for ruling in rulings if ruling.outcome != "passed"}


def is_passed(rulings: list[Ruling]) -> bool:
    return not unpassed(rulings)


def _with_clear_drops(
    findings: dict[tuple[str, ...], Finding], metric: Metric, families: int
) -> dict[tuple[str, ...], Finding]:
    """Whether a drop is clear depends on how many were looked at, so these are settled together."""
    changes = {
        place: found
        for place, (_, found) in findings.items()
        if isinstance(found, Change) and found.ground is Ground.NO_CLEAR_DROP
    }
    clear = clear_drops({place: change.difference for place, change in changes.items()}, metric, families)
    failed = {place: replace(changes[place], ground=Ground.CLEAR_DROP, unseen_drop=None) for place in clear}
    return findings | {place: Finding("failed", change) for place, change in failed.items()}


def _badness(finding: Finding, rule: Rule, metric: Metric) -> tuple[int, float]:
    """Sorts the worst first."""
    match finding.found:
        case Level(value=value):
            room = value if ">" in rule.relation else -value
        case Change(difference=difference):
            room = metric.sign * difference.value
        case _:
            room = 0
    return WORST_FIRST.index(finding.outcome), room
