"""What the user wants decided, and whether it can be asked of this test set."""

import dataclasses
import re

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.decide.rules import FAIL_IF_WORSE, Rule, check_limit, parse_rules
from reportgen.errors import InputError, setting, suggestion
from reportgen.formatting import quoted
from reportgen.metrics import one_class
from reportgen.metrics.catalogue import Metric
from reportgen.options import VerdictOptions
from reportgen.tasks.task import Task


class Question(Struct, frozen=True):
    """Made before any file is read, so that a typing slip is refused at once."""

    options: VerdictOptions
    metric: str | None
    rules: list[Rule]
    skipped: tuple[str, ...] = ()  # the options whose rules lack their baseline

    @classmethod
    def of(cls, options: VerdictOptions) -> "Question":
        metric = one_class.key_for(options.metric, "--metric") if options.metric else None
        return cls(options, metric, parse_rules(options))

    def without_baseline(self) -> "Question":
        skipped = [rule.option for rule in self.all_rules("") if rule.needs_baseline]
        options = dataclasses.replace(self.options, baseline=None, max_drop=(), fail_if_worse=False)
        rules = [rule for rule in self.rules if not rule.needs_baseline]
        return Question(options, self.metric, rules, tuple(dict.fromkeys(skipped)))

    def all_rules(self, deciding: str) -> list[Rule]:
        return [Rule(FAIL_IF_WORSE, deciding), *self.rules] if self.options.fail_if_worse else self.rules

    def metrics(self, task: Task) -> dict[str, Metric]:
        """The task's metrics, which must include every one that was asked about."""
        classes, cost = len(task.classes), self.options.cost
        asked = [("--metric", self.metric or ""), *((rule.option, rule.key) for rule in self.rules)]
        of_classes = one_class.metrics_among((key for _, key in asked), task.classes)
        if len(of_classes) > one_class.MOST_METRICS:
            raise InputError(f"A report can hold at most {one_class.MOST_METRICS} metrics of single classes.")
        metrics = task.metrics(cost) | {key: task.for_one_class(metric) for key, metric in of_classes.items()}
        if cost and "cost" not in metrics:
            raise InputError(f"--cost prices the two kinds of error between two classes, and the truth has {classes}.")
        for option, key in asked:
            one_class.check_class(key, task.classes, option)
            if key == "cost" and not cost:
                example = setting("--cost", "fp=1,fn=5")
                raise InputError(f"{option}: the metric 'cost' needs the price of each error, as in {example}.")
            if key and key not in metrics:
                raise InputError(f"{option}: {task.why_not(key)}")
        for rule in self.rules:
            check_limit(rule, metrics[rule.key])
        return metrics

    def among(self, names: list[str]) -> "Question":
        """With its baseline checked. The model of the column pred_old is called old, unless --predicted names it."""
        given = self.options.baseline
        of_columns = [name for name in names if re.sub(r"(?i)\A(y_)?pred(icted|iction)?[_.]", "", name) == given]
        is_short = given not in names and len(of_columns) == 1
        question = (
            replace(self, options=dataclasses.replace(self.options, baseline=of_columns[0])) if is_short else self
        )
        question._check_baseline(names)
        return question

    def _check_baseline(self, names: list[str]) -> None:
        baseline = self.options.baseline
        if baseline and baseline not in names:
            raise InputError(
                f"--baseline: there is no model '{baseline}'.{suggestion(baseline, names)} "
                f"The models are {quoted(names, 12)}."
            )
        if (self.rules or self.options.fail_if_worse) and names == [baseline]:
            raise InputError(
                "The gate has no model to judge: it skips the baseline. Add a model, or leave out --baseline."
            )
