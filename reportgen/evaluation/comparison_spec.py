"""What the user wants decided: the deciding metric and the gate's rules, parsed and checked against the test set."""

import dataclasses
import operator
import re
from typing import cast

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask
from reportgen.errors import InputError, did_you_mean, option_with_value
from reportgen.formatting import TIE_TOLERANCE, counted, exact, quoted
from reportgen.metrics import f_beta, keys
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import key_for
from reportgen.options import VerdictOptions, parse_number
from reportgen.results.decision import IntervalEnd, Relation, Rule
from reportgen.tasks.task import Task

REQUIRE, MAX_DROP, FAIL_IF_WORSE = "--require", "--max-drop", "--fail-if-worse"
RULE_OPTIONS = {"require": REQUIRE, "max_drop": MAX_DROP, "fail_if_worse": FAIL_IF_WORSE}
RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

MAX_SHOWN = 8


def meets_requirement(rule: Rule, values: float | Floats) -> Mask:
    """Return whether each value meets a requirement.

    One that differs from the limit by rounding noise counts as the limit.
    """
    is_met: Mask = RELATIONS[rule.relation](
        np.where(np.abs(values - rule.limit) < TIE_TOLERANCE, rule.limit, values), rule.limit
    )
    return is_met


def parse_rules(options: VerdictOptions) -> list[Rule]:
    """Return the rules of --require and --max-drop, and refuse gate options that lack what they need.

    The metric of --fail-if-worse is known only once the files are read, so its rule is not among them.
    """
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
    match = re.fullmatch(r"([^<>=\[]+(?:\[.+\][.\w\s]*)?)([<>]=?)([^<>=]+)", text)  # a class may be called <=50K
    if not match:
        raise InputError(f"--require: '{text}' should look like \"recall>=0.9\", in quotes so that the shell keeps it.")
    name, end = keys.split_end(match[1])
    key = key_for(name, REQUIRE)
    try:
        return Rule("require", key, parse_number(match[3]), cast(Relation, match[2]), cast(IntervalEnd, end))
    except ValueError as error:
        raise InputError(f"--require: {error}.") from None


def check_limit(rule: Rule, metric: Metric) -> None:
    """Refuse a rule whose limit is impossible for its metric.

    A limit outside the metric's range always passes or always fails, and is most likely a percentage.
    """
    low, high = metric.range
    if not metric.is_loss and not (low <= rule.limit <= high if rule.relation else rule.limit < high - low):
        raise InputError(
            f"{RULE_OPTIONS[rule.kind]}: {rule.key} runs from {exact(low)} to {exact(high)}, so {exact(rule.limit)} "
            f"cannot be its limit. For a percentage, write {exact(rule.limit)}%."
        )


class ComparisonSpec(Struct, frozen=True):
    """The metrics and rules that the user asked for.

    It is made before any file is read, so that a typing slip is refused at once.
    """

    options: VerdictOptions
    metric: str | None
    rules: list[Rule]
    skipped: tuple[str, ...] = ()  # the options whose rules lack their baseline
    shown: tuple[str, ...] = ()
    fact_rules: list[Rule] = []  # the limits on facts, which need no measurement

    @classmethod
    def of(cls, options: VerdictOptions) -> "ComparisonSpec":
        """Parse the options, giving each metric one spelling throughout."""
        deciding = [keys.key_for(options.metric, "--metric")] if options.metric else []
        shown, rules = [keys.key_for(name, "--show") for name in options.show], parse_rules(options)
        spelt = keys.first_spellings([*deciding, *shown, *(rule.key for rule in rules)])
        shown = list(dict.fromkeys(spelt[key] for key in shown))
        if len(shown) > MAX_SHOWN:
            raise InputError(f"--show: page one has room for {MAX_SHOWN} more metrics, not {len(shown)}. Give fewer.")
        rules = [replace(rule, key=spelt[rule.key]) for rule in rules]
        return cls(options, next(iter(deciding), None), rules, shown=tuple(shown))

    @property
    def requested_keys(self) -> list[tuple[str, str]]:
        """Each key that was named, with its option."""
        named = [("--metric", self.metric or ""), *(("--show", key) for key in self.shown)]
        named += [(RULE_OPTIONS[rule.kind], rule.key) for rule in self.rules]
        named.append(("--tune-for", f_beta.key_for(self.options.tune_for or "", "--tune-for") or ""))
        return [(option, key) for option, key in named if key]

    @property
    def sets_cut_offs(self) -> bool:
        """Whether thresholds must be placed first: by tuning, or for a metric that has a parameter."""
        return self.is_tuned or any(keys.has_parameter(key) for _, key in self.requested_keys)

    @property
    def is_tuned(self) -> bool:
        """Whether thresholds are to be tuned, on validation rows or on the other folds."""
        return self.options.tune_for is not None or self.has_validation

    @property
    def optional_model(self) -> str | None:
        """The baseline, where its file may be absent or empty."""
        return self.options.baseline if self.options.allow_no_baseline else None

    @property
    def has_validation(self) -> bool:
        """Whether --tune-on gives validation rows."""
        given = self.options.tune_on  # may be a frame, which has no truth value
        return not isinstance(given, list | tuple | dict) or bool(given)

    def without_baseline(self) -> "ComparisonSpec":
        """Return a copy with no baseline, in which the rules that need one are noted as skipped."""
        skipped = [RULE_OPTIONS[rule.kind] for rule in self.all_rules("") if rule.needs_baseline]
        options = dataclasses.replace(self.options, baseline=None, max_drop=(), fail_if_worse=False)
        rules = [rule for rule in self.rules if not rule.needs_baseline]
        return replace(self, options=options, rules=rules, skipped=tuple(dict.fromkeys(skipped)))

    def all_rules(self, deciding: str) -> list[Rule]:
        """Return the rules, with that of --fail-if-worse on the deciding metric first if it was asked for."""
        return [Rule("fail_if_worse", deciding), *self.rules] if self.options.fail_if_worse else self.rules

    @property
    def prices_classes(self) -> bool:
        """Whether the user has said how one class trades against another: by costs, or by an operating point."""
        return bool(self.options.cost) or self.is_tuned or keys.has_parameter(self.metric or "")

    def classes_with_margins(self, task: Task) -> set[int]:
        """Return the classes whose recall, or a label's F1, has a --max-drop of its own."""
        limited = {rule.key for rule in self.rules if rule.kind == "max_drop"}
        return {code for code in range(len(task.classes)) if task.keys_covering(code) & limited}

    def metrics(self, task: Task) -> dict[str, Metric]:
        """Return the task's metrics and any further ones that were named, and refuse those that do not apply."""
        classes, cost = len(task.classes), self.options.cost
        further = keys.metrics_among((key for _, key in self.requested_keys), task.name, task.classes)
        if len(further) > keys.MAX_METRICS:
            raise InputError(
                f"A report can hold at most {keys.MAX_METRICS} metrics of single classes or with a parameter."
            )
        metrics = task.metrics(cost) | {
            key: metric if metric.class_code is None else task.for_one_class(metric) for key, metric in further.items()
        }
        if cost and "cost" not in metrics:
            raise InputError(
                "--cost prices the two kinds of error between two classes, "
                f"and the truth has {counted(classes, task.noun)}."
            )
        for option, key in self.requested_keys:
            keys.check_class(key, task.classes, option)
            if key == "cost" and not cost:
                example = option_with_value("--cost", "fp=1,fn=5")
                raise InputError(f"{option}: the metric 'cost' needs the price of each error, as in {example}.")
            if key not in metrics:
                raise InputError(f"{option}: {task.why_inapplicable(key)}")
        for rule in self.rules:
            check_limit(rule, metrics[rule.key])
        return metrics

    def with_baseline_among(self, names: list[str]) -> "ComparisonSpec":
        """Return the spec with its baseline matched to one of these models, and refuse one that is not there.

        The model of the column pred_old is called old, unless --predicted names it.
        """
        given = self.options.baseline
        of_columns = [name for name in names if re.sub(r"(?i)\A(y_)?pred(icted|iction)?[_.]", "", name) == given]
        is_short = given not in names and len(of_columns) == 1
        spec = replace(self, options=dataclasses.replace(self.options, baseline=of_columns[0])) if is_short else self
        spec._check_baseline(names)
        return spec

    def _check_baseline(self, names: list[str]) -> None:
        baseline = self.options.baseline
        if baseline and baseline not in names:
            raise InputError(
                f"--baseline: there is no model '{baseline}'.{did_you_mean(baseline, names)} "
                f"The models are {quoted(names, 12)}."
            )
        if (self.rules or self.fact_rules or self.options.fail_if_worse) and names == [baseline]:
            raise InputError(
                "The gate has no model to judge: it skips the baseline. Add a model, or leave out --baseline."
            )
