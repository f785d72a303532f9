"""The gate's rules, as the user wrote them."""

import re

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.formatting import exact
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import key_for
from reportgen.options import VerdictOptions, number

REQUIRE, MAX_DROP, FAIL_IF_WORSE = "--require", "--max-drop", "--fail-if-worse"


class Rule(Struct, frozen=True):
    option: str
    key: str
    limit: float = 0
    relation: str = ""  # of a limit on the value

    @property
    def needs_baseline(self) -> bool:
        return self.option != REQUIRE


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
    drops = [Rule(MAX_DROP, key_for(name, MAX_DROP), margin) for name, margin in options.max_drop]
    return [*map(_requirement, options.require), *drops]


def _requirement(text: str) -> Rule:
    match = re.fullmatch(r"([^<>=\[]+(?:\[.+\]\s*)?)([<>]=?)([^<>=]+)", text)  # a class may be called <=50K
    if not match:
        raise InputError(f"--require: '{text}' should look like \"recall>=0.9\", in quotes so that the shell keeps it.")
    key = key_for(match[1].strip(), REQUIRE)
    try:
        return Rule(REQUIRE, key, number(match[3]), match[2])
    except ValueError as error:
        raise InputError(f"--require: {error}.") from None


def check_limit(rule: Rule, metric: Metric) -> None:
    """A limit outside the metric's range always passes or always fails, and is most likely a percentage."""
    least, most = metric.range
    if not metric.is_loss and not (least <= rule.limit <= most if rule.relation else rule.limit < most - least):
        raise InputError(
            f"{rule.option}: {rule.key} runs from {exact(least)} to {exact(most)}, so {exact(rule.limit)} cannot be "
            f"its limit. For a percentage, write {exact(rule.limit)}%."
        )
