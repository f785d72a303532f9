"""The gate's rulings in words: the rule, the figure that it met, and why it passed or not."""

from reportgen.analysis.decide.gate import Change, Ground, Level, NoFigure, Ruling, is_passed
from reportgen.formatting import DASH
from reportgen.results.records import Check, Gate

RELATIONS = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}
GROUNDS = {
    Ground.WITHIN_LIMIT: "any drop is within the limit",
    Ground.NO_CASE_WORSE: "no case got worse",
    Ground.PAST_LIMIT: "the drop is clearly past the limit",
    Ground.TOO_FEW_CASES: "too few cases to rule out a larger drop",
    Ground.TOO_FEW_CASES_OR_RUNS: "too few cases or runs to rule out a larger drop",
}


def word_gate(rulings: list[Ruling], baseline: str | None) -> Gate | None:
    if not rulings:
        return None
    checks = []
    for ruling in rulings:
        figure, reason = _figure_and_reason(ruling)
        checks.append(Check(ruling.model, ruling.rule.key, _rule(ruling, baseline), figure, ruling.outcome, reason))
    return Gate(is_passed(rulings), checks)


def _rule(ruling: Ruling, baseline: str | None) -> str:
    rule, label, style = ruling.rule, ruling.metric.label, ruling.metric.style
    limit = f"{rule.limit * (100 if style.percent else 1):.10g}"
    if rule.relation:
        return f"{label} {RELATIONS[rule.relation]} {limit}{style.unit}"
    if style.percent:
        limit += " point" if limit == "1" else " points"
    return f"{label} at most {limit} worse than {baseline}"


def _figure_and_reason(ruling: Ruling) -> tuple[str, str]:
    found, style, limit = ruling.found, ruling.metric.style, ruling.rule.limit
    match found:
        case NoFigure():
            whose = "" if ruling.rule.relation else f" for {found.model}"
            return DASH, f"undefined{whose}: {found.reason}"
        case Level():
            style = style.telling_apart([found.value, limit])
            return f"{style(found.value)} ({style.interval(*found.interval)})", _doubt(ruling, found)
        case Change():
            style = style.telling_apart([found.worst, -limit]).telling_apart([found.best, -limit])
            figure = style.change(found.difference.value)
            if found.difference.interval:
                figure += f" ({style.change_interval(*found.difference.interval)})"
            reason = GROUNDS[found.ground]
            if found.unseen_drop:
                reason += f", though a drop of up to {style.amount(found.unseen_drop)} could have gone unseen"
            return figure, reason


def _doubt(ruling: Ruling, found: Level) -> str:
    """A limit is held against the value itself, which may lie on its side only by luck."""
    doubts = []
    if found.interval[0] < ruling.rule.limit < found.interval[1]:
        doubts.append("its range reaches past the limit")
    if ruling.outcome == "passed" and not all(found.runs):
        doubts.append(f"it is missed in {found.runs.count(False)} of the {len(found.runs)} runs")
    side = "meets" if ruling.outcome == "passed" else "misses"
    return f"the figure {side} it, but {' and '.join(doubts)}" if doubts else ""
