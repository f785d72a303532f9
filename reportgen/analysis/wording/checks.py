"""The gate's rulings in words: the rule, the figure that it met, and why it passed or not."""

from collections.abc import Iterator, Sequence

from reportgen.analysis.decide.gate import InSlices, Ruling, is_passed
from reportgen.analysis.decide.rules import FAIL_IF_WORSE
from reportgen.analysis.decide.rulings import Change, Finding, Ground, Level, NoFigure
from reportgen.analysis.measure.slices import WITHHELD
from reportgen.formatting import DASH, TIE, count, counted, listing
from reportgen.results.records import Check, Gate

RELATIONS = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}
GROUNDS = {
    Ground.WITHIN_LIMIT: "any drop is within the limit",
    Ground.NO_CASE_WORSE: "no case got worse",
    Ground.PAST_LIMIT: "the drop is clearly past the limit",
    Ground.NO_CLEAR_DROP: "no clear drop",
    Ground.CLEAR_DROP: "the drop is unlikely to be chance",
}
SHORTAGES = {Ground.TOO_FEW_CASES: "too few cases", Ground.TOO_FEW_CASES_OR_RUNS: "too few cases or runs"}
MOST_SLICES = 6


def word_gate(rulings: list[Ruling], baseline: str | None, skipped: Sequence[str]) -> Gate | None:
    if not (rulings or skipped):
        return None
    return Gate(is_passed(rulings), [_check(ruling, baseline) for ruling in rulings], list(skipped))


def _check(ruling: Ruling, baseline: str | None) -> Check:
    rule, found = _rule(ruling, baseline), ruling.found
    if isinstance(found, InSlices):
        rule += f" for {'any' if ruling.rule.option == FAIL_IF_WORSE else 'each'} {found.column}"
        figure, reasons = _worst_slice(ruling, found), list(_in_slices(ruling, found))
    else:
        figure, *reasons = _figure_and_reason(ruling, Finding(ruling.outcome, found))
    if ruling.counted_wrong:
        reasons.append(f"this counts as wrong the {counted(ruling.counted_wrong, 'case')} that it leaves out")
    elif ruling.other_rows:
        whose = f"it and {baseline} have" if ruling.rule.needs_baseline else "it has"
        reasons.append(f"this is on the {counted(ruling.other_rows, 'case')} that {whose}")
    return Check(ruling.model, ruling.rule.key, rule, figure, ruling.outcome, "; ".join(filter(None, reasons)))


def _worst_slice(ruling: Ruling, found: InSlices) -> str:
    for value, own in found.findings.items():
        if value != WITHHELD:
            return f"{value}: {_figure_and_reason(ruling, own)[0]}"
        if own.outcome != "passed":
            break
    return DASH


def _in_slices(ruling: Ruling, found: InSlices) -> Iterator[str]:
    def where(values: list[str]) -> str:
        return f"where {found.column} is {listing(values, MOST_SLICES, 'or')}"

    is_limit = ruling.rule.option != FAIL_IF_WORSE
    if failed := [value for value, own in found.findings.items() if own.outcome == "failed"]:
        yield f"{'missed' if is_limit else 'clearly worse'} {where(failed)}"
    undecided: dict[str, list[str]] = {}
    for value, own in found.findings.items():
        if own.outcome == "inconclusive":
            undecided.setdefault(_figure_and_reason(ruling, own)[1], []).append(value)
    yield from (f"{where(values)}, {reason}" for reason, values in undecided.items())
    if ruling.outcome == "passed" and found.findings:
        changes = {value: own.found for value, own in found.findings.items() if isinstance(own.found, Change)}
        unseen = {value: change.unseen_drop for value, change in changes.items() if change.unseen_drop}
        reason = f"{'met' if is_limit else 'no clear drop'} in {counted(len(found.findings), 'slice')}"
        if unseen:
            widest = max(unseen, key=unseen.__getitem__)
            reason += f"{_unseen(ruling, unseen[widest])} {where([widest])}"
        yield reason
    if found.skipped:
        total = counted(found.skipped + len(found.findings), "slice")
        yield f"not tested in {count(found.skipped)} of {total}, with too little to give {ruling.metric.name}"


def _unseen(ruling: Ruling, drop: float) -> str:
    size = "any size" if drop >= ruling.metric.span else f"up to {ruling.metric.style.amount(drop)}"
    return f", though {'one' if ruling.rule.option == FAIL_IF_WORSE else 'a drop'} of {size} could have gone unseen"


def _rule(ruling: Ruling, baseline: str | None) -> str:
    rule, label, style = ruling.rule, ruling.metric.label, ruling.metric.style
    if rule.option == FAIL_IF_WORSE:
        return f"{label} not clearly worse than {baseline}"
    limit = f"{rule.limit * (100 if style.percent else 1):.10g}"
    if rule.relation:
        return f"{label} {RELATIONS[rule.relation]} {limit}{style.unit}"
    if style.percent:
        limit += " point" if limit == "1" else " points"
    return f"{label} at most {limit} worse than {baseline}"


def _figure_and_reason(ruling: Ruling, finding: Finding) -> tuple[str, str]:
    found, style, limit = finding.found, ruling.metric.style, ruling.rule.limit
    match found:
        case NoFigure():
            whose = "" if ruling.rule.relation else f" for {found.model}"
            return DASH, f"undefined{whose}: {found.reason}"
        case Level():
            style = style.telling_apart([found.value, limit])
            return f"{style(found.value)} ({style.interval(*found.interval)})", _doubt(
                limit, finding.outcome == "passed", found
            )
        case Change():
            style = style.telling_apart([found.worst, -limit]).telling_apart([found.best, -limit])
            figure = style.change(found.difference.value)
            if found.difference.interval:
                figure += f" ({style.change_interval(*found.difference.interval)})"
            reason = _ground(found, ruling.metric.sign * found.difference.value)
            if found.unseen_drop:
                reason += _unseen(ruling, found.unseen_drop)
            return figure, reason


def _ground(found: Change, gain: float) -> str:
    if found.ground not in SHORTAGES:
        return GROUNDS[found.ground]
    if gain < -TIE:
        return f"{SHORTAGES[found.ground]} to tell whether the drop is within the limit"
    standing = "better" if gain > TIE else "level"
    return f"{standing} on these cases, but {SHORTAGES[found.ground]} to rule out a drop past the limit"


def _doubt(limit: float, is_met: bool, found: Level) -> str:
    """A limit is held against the value itself, which may lie on its side only by luck."""
    doubts = []
    if found.interval[0] < limit < found.interval[1]:
        doubts.append("its range reaches past the limit")
    if is_met and not all(found.runs):
        doubts.append(f"it is missed in {found.runs.count(False)} of the {len(found.runs)} runs")
    side = "meets" if is_met else "misses"
    return f"the figure {side} it, but {' and '.join(doubts)}" if doubts else ""
