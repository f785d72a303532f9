"""The rules of --require that set a limit on a fact, and their checks."""

import dataclasses
import re
from collections.abc import Collection, Sequence
from typing import cast

from msgspec.structs import replace

from reportgen.errors import InputError, did_you_mean
from reportgen.evaluation.comparison_spec import ComparisonSpec, meets_requirement
from reportgen.metrics.keys import key_for
from reportgen.options import VerdictOptions, parse_number
from reportgen.results.decision import CheckResult, Finding, Relation, Rule
from reportgen.results.records import Model, ModelEstimates


def spec_with_facts(options: VerdictOptions, facts: Collection[str]) -> ComparisonSpec:
    """Parse the options of a comparison, in whose requirements these facts may stand beside the metrics."""
    rules = {text: _fact_rule(text, facts) for text in options.require}
    on_metrics = tuple(text for text, rule in rules.items() if not rule)
    if options.each and rules and not (on_metrics or options.max_drop):
        raise InputError(
            "--each: a limit on a fact holds for a model as a whole. Add one on a metric, or slice with --by."
        )
    spec = ComparisonSpec.of(dataclasses.replace(options, require=on_metrics))
    return replace(spec, fact_rules=[rule for rule in rules.values() if rule])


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


def fact_checks(rules: Sequence[Rule], models: Sequence[Model | ModelEstimates]) -> list[CheckResult]:
    """Hold every model to the limits on facts. One that lacks the fact does not pass."""
    findings = ((model.name, rule, _finding(rule, model.facts.get(rule.key))) for model in models for rule in rules)
    return [CheckResult(model, rule, finding.outcome, [finding]) for model, rule, finding in findings]


def _finding(rule: Rule, value: float | None) -> Finding:
    if value is None:
        return Finding("inconclusive", "undefined", why_undefined="none was given")
    if meets_requirement(rule, value):
        return Finding("passed", "meets_limit", value)
    return Finding("failed", "misses_limit", value)
