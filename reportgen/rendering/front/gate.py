"""Who meets and who misses each rule, for a reader who has never heard of a gate."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.formatting import DASH, counted, listing
from reportgen.results.records import Check, Gate

MOST_RULES, MOST_NAMES = 4, 3
EXPLANATION = "The gate is the list of requirements that were set for this test. It passes only if all are met."
INCONCLUSIVE = "“Inconclusive” means that these cases cannot show whether one is met, which does not pass."


def checks_of(gate: Gate | None) -> list[Check]:
    """Earlier releases saved a reason that called any difference a drop."""
    return [
        replace(check, reason=check.reason.replace("rule out a larger drop", "rule out a drop past the limit"))
        for check in (gate.checks if gate else [])
    ]


def explanation(checks: list[Check]) -> str:
    return f"{EXPLANATION} {INCONCLUSIVE}" if any(own.outcome == "inconclusive" for own in checks) else EXPLANATION


def unmet(checks: list[Check], names: list[str], favourite: str) -> list[str]:
    """A line or two for each rule that is not met. Those of the `favourite`, the model to take, come first."""
    by_rule: dict[str, list[Check]] = {}
    for check in sorted(checks, key=lambda own: (own.model != favourite, own.outcome == "passed")):
        by_rule.setdefault(check.rule, []).append(check)
    missed = [own for own in by_rule.values() if any(check.outcome != "passed" for check in own)]
    lines = [line for own in missed[:MOST_RULES] for line in _of_rule(own, names)]
    if more := len(missed[MOST_RULES:]):
        lines.append(f"{counted(more, 'more requirement')} {'is' if more == 1 else 'are'} not met.")
    return lines


def _of_rule(checks: list[Check], names: list[str]) -> Iterator[str]:
    rule = f"requirement “{checks[0].rule}”"
    failed, open_, passed = ([c for c in checks if c.outcome == own] for own in ("failed", "inconclusive", "passed"))
    others = f" {_who(passed, 'meets', 'meet')} it." if passed else ""
    if len(names) > 1 and {check.model for check in failed} == set(names):
        yield f"No model meets the {rule}: {_figures(failed)}."
    elif failed[1:]:
        who = listing([_with_figure(check) for check in failed], MOST_NAMES)
        yield f"The {rule} is missed by {who}.{others}"
    elif failed:
        yield f"{failed[0].model} misses the {rule}{_detail(failed[0])}.{others}"
    if open_:
        reason = open_[0].reason if len({check.reason for check in open_}) == 1 else "the cases do not settle it"
        yield f"It is not yet shown that {_who(open_, 'meets', 'meet')} the {rule}: {reason}.{'' if failed else others}"


def _who(checks: list[Check], one: str, several: str) -> str:
    names = list(dict.fromkeys(check.model for check in checks))
    return f"{listing(names, MOST_NAMES)} {one if len(names) == 1 else several}"


def _figure(check: Check) -> str:
    """Without its range, which the table gives; with its slice, and with the rows where they are not the report's."""
    figure, _, rest = check.figure.rpartition(" (")
    figure = figure if figure and rest.endswith(")") else check.figure
    value, _, bare = figure.rpartition(": ")
    if value:
        figure = f"{bare} at worst, in {value}"
    other_rows = re.search(r"this (?:counts as wrong|is on) the [\d,.]+ cases? that .*", check.reason)
    return f"{figure}; {other_rows[0]}" if other_rows else figure


def _figures(checks: list[Check]) -> str:
    figures = {check.model: _figure(check) for check in checks if check.figure != DASH}
    is_plain = not any(" at worst" in own or ";" in own for own in figures.values())
    known = [f"{own} for {name}" if is_plain else f"{name} ({own})" for name, own in figures.items()]
    return listing(known, MOST_NAMES) or checks[0].reason


def _with_figure(check: Check) -> str:
    return check.model if check.figure == DASH else f"{check.model} ({_figure(check)})"


def _detail(check: Check) -> str:
    if check.figure == DASH:
        return f": {check.reason}"
    return f" ({_figure(check)})"
