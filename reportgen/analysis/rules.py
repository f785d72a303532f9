"""The gate's rules, as the user wrote them."""

import operator
import re
from typing import cast

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.errors import InputError
from reportgen.formatting import TIE, exact
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import key_for
from reportgen.options import VerdictOptions, number
from reportgen.results.decision import Relation, Rule

REQUIRE, MAX_DROP, FAIL_IF_WORSE = "--require", "--max-drop", "--fail-if-worse"
OPTIONS = {"require": REQUIRE, "max_drop": MAX_DROP, "fail_if_worse": FAIL_IF_WORSE}
RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def meets(rule: Rule, values: float | Floats) -> Mask:
    """Hold values to a requirement. One that differs from the limit by rounding noise counts as the limit."""
    is_met: Mask = RELATIONS[rule.relation](np.where(np.abs(values - rule.limit) < TIE, rule.limit, values), rule.limit)
    return is_met


def parse_rules(options: VerdictOptions) -> list[Rule]:
    """Those that name their metric. That of --fail-if-worse is known only once the files are read."""
    if not options.baseline:
        for option, is_given in ((MAX_DROP, options.max_drop), (FAIL_IF_WORSE, options.fail_if_worse)):
            if is_given:
                raise InputError(f"{option} measures from a baseline. Name that model with --baseline.")
        if options.allow_no_baseline:
            raise InputError("--allow-no-baseline needs to know which model may be absent. Name it with --baseline.")
    if options.each and not (options.require or options.max_drop):
        raise InputError(
            "--each applies --require and --max-drop to each slice, and neither is given. Add one, or slice with --by."
        )
    drops = [Rule("max_drop", key_for(name, MAX_DROP), margin) for name, margin in options.max_drop]
    return [*map(_requirement, options.require), *drops]


def _requirement(text: str) -> Rule:
    match = re.fullmatch(r"([^<>=\[]+(?:\[.+\]\s*)?)([<>]=?)([^<>=]+)", text)  # a class may be called <=50K
    if not match:
        raise InputError(f"--require: '{text}' should look like \"recall>=0.9\", in quotes so that the shell keeps it.")
    key = key_for(match[1].strip(), REQUIRE)
    try:
        return Rule("require", key, number(match[3]), cast(Relation, match[2]))
    except ValueError as error:
        raise InputError(f"--require: {error}.") from None


def check_limit(rule: Rule, metric: Metric) -> None:
    """A limit outside the metric's range always passes or always fails, and is most likely a percentage."""
    least, most = metric.range
    if not metric.is_loss and not (least <= rule.limit <= most if rule.relation else rule.limit < most - least):
        raise InputError(
            f"{OPTIONS[rule.kind]}: {rule.key} runs from {exact(least)} to {exact(most)}, so {exact(rule.limit)} "
            f"cannot be its limit. For a percentage, write {exact(rule.limit)}%."
        )
