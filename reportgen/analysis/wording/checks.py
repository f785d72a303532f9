"""The gate's rulings in words: the rule, the figure that it met, and why it passed or not."""

from reportgen.analysis.decide.gate import Change, Ground, Level, NoFigure, Ruling
from reportgen.formatting import DASH
from reportgen.results.records import Check, Gate

RELATIONS = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}
GROUNDS = {
    Ground.WITHIN_LIMIT: "any drop is within the limit",
    Ground.NO_CASE_WORSE: "no case got worse",
    Ground.PAST_LIMIT: "the drop is clearly past the limit",
    Ground.TOO_FEW_CASES: "too few cases to rule out a larger drop",
}


def word_gate(rulings: list[Ruling], baseline: str | None) -> Gate | None:
    if not rulings:
        return None
    checks = []
    for ruling in rulings:
        figure, reason = _figure_and_reason(ruling)
        checks.append(Check(ruling.model, ruling.rule.key, _rule(ruling, baseline), figure, ruling.outcome, reason))
    return Gate(all(ruling.outcome == "passed" for ruling in rulings), checks)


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
            return f"{style(found.value)} ({style.interval(*found.interval)})", ""
        case Change():
            style = style.telling_apart([found.worst, -limit]).telling_apart([found.best, -limit])
            figure = style.change(found.difference.value)
            if found.difference.interval:
                figure += f" ({style.change_interval(*found.difference.interval)})"
            return figure, GROUNDS[found.ground]
