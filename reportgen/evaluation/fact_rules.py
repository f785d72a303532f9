"""The rules of --require that set a limit on a fact, and their checks."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import cast

from reportgen.errors import InputError, did_you_mean
from reportgen.evaluation.comparison_spec import meets_requirement
from reportgen.metrics.keys import key_for
from reportgen.options import parse_number
from reportgen.results.decision import CheckResult, Finding, Relation, Rule


def split_requirements(texts: Sequence[str], facts: Collection[str]) -> tuple[tuple[str, ...], list[Rule]]:
    """Return the requirements on metrics as they were written, and those on these facts as rules."""
    rules = {text: _fact_rule(text, facts) if facts else None for text in texts}
    return tuple(text for text, rule in rules.items() if not rule), [rule for rule in rules.values() if rule]


def _fact_rule(text: str, facts: Collection[str]) -> Rule | None:
    """Parse a requirement on a fact, or return None if it is on something else."""
    if not (match := re.fullmatch(r"([^<>=]+?)(\.low|\.high)?\s*([<>]=?)([^<>=]+)", text.strip())):
        return None
    name, limit_of_interval, relation, limit = match.groups()
    if name not in facts:
        _refuse_misspelt_fact(name, facts)
        return None
    if limit_of_interval:
        raise InputError(f"--require: {name} is a fact, and has no interval. Leave out '{limit_of_interval}'.")
    try:
        return Rule("require", name, parse_number(limit), cast(Relation, relation), is_of_fact=True)
    except ValueError as error:
        raise InputError(f"--require: {error}.") from None


def _refuse_misspelt_fact(name: str, facts: Collection[str]) -> None:
    if suggestion := did_you_mean(name, facts):
        try:
            key_for(name, "--require")
        except InputError:
            raise InputError(f"--require: there is no metric or fact '{name}'.{suggestion}") from None


def fact_checks(rules: Sequence[Rule], facts_by_model: Mapping[str, Mapping[str, float]]) -> list[CheckResult]:
    """Hold every model to the limits on facts. One that lacks the fact does not pass."""
    findings = (
        (model, rule, _finding(rule, facts.get(rule.key))) for model, facts in facts_by_model.items() for rule in rules
    )
    return [CheckResult(model, rule, finding.outcome, [finding]) for model, rule, finding in findings]


def _finding(rule: Rule, value: float | None) -> Finding:
    if value is None:
        return Finding("inconclusive", "undefined", why_undefined="none was given")
    if meets_requirement(rule, value):
        return Finding("passed", "meets_limit", value)
    return Finding("failed", "misses_limit", value)
