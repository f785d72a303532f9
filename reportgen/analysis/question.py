"""What the user wants decided, and whether it can be asked of this test set."""

import dataclasses
import re

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.rules import OPTIONS, check_limit, parse_rules
from reportgen.errors import InputError, setting, suggestion
from reportgen.formatting import counted, quoted
from reportgen.metrics import keys, one_class
from reportgen.metrics.catalogue import Metric
from reportgen.options import VerdictOptions
from reportgen.results.decision import Rule
from reportgen.tasks.task import Task

MOST_SHOWN = 8


class Question(Struct, frozen=True):
    """Made before any file is read, so that a typing slip is refused at once."""

    options: VerdictOptions
    metric: str | None
    rules: list[Rule]
    skipped: tuple[str, ...] = ()  # the options whose rules lack their baseline
    shown: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: VerdictOptions) -> "Question":
        deciding = [keys.key_for(options.metric, "--metric")] if options.metric else []
        shown, rules = [keys.key_for(name, "--show") for name in options.show], parse_rules(options)
        spelt = keys.first_spellings([*deciding, *shown, *(rule.key for rule in rules)])
        shown = list(dict.fromkeys(spelt[key] for key in shown))
        if len(shown) > MOST_SHOWN:
            raise InputError(f"--show: page one has room for {MOST_SHOWN} more metrics, not {len(shown)}. Give fewer.")
        rules = [replace(rule, key=spelt[rule.key]) for rule in rules]
        return cls(options, next(iter(deciding), None), rules, shown=tuple(shown))

    @property
    def asked(self) -> list[tuple[str, str]]:
        """Each key that was named, with its option."""
        named = [("--metric", self.metric or ""), *(("--show", key) for key in self.shown)]
        named += [(OPTIONS[rule.kind], rule.key) for rule in self.rules]
        return [(option, key) for option, key in named if key]

    @property
    def sets_cut_offs(self) -> bool:
        is_tuned = self.options.tune_for is not None or self.has_validation
        return is_tuned or any(keys.has_parameter(key) for _, key in self.asked)

    @property
    def has_validation(self) -> bool:
        given = self.options.tune_on  # may be a frame, which has no truth value
        return not isinstance(given, list | tuple | dict) or bool(given)

    def without_baseline(self) -> "Question":
        skipped = [OPTIONS[rule.kind] for rule in self.all_rules("") if rule.needs_baseline]
        options = dataclasses.replace(self.options, baseline=None, max_drop=(), fail_if_worse=False)
        rules = [rule for rule in self.rules if not rule.needs_baseline]
        return replace(self, options=options, rules=rules, skipped=tuple(dict.fromkeys(skipped)))

    def all_rules(self, deciding: str) -> list[Rule]:
        return [Rule("fail_if_worse", deciding), *self.rules] if self.options.fail_if_worse else self.rules

    @property
    def prices_classes(self) -> bool:
        """Whether the user has said how one class trades against another: by costs, or by an operating point."""
        return bool(self.options.cost) or self.has_validation or keys.has_parameter(self.metric or "")

    def classes_with_margins(self, task: Task) -> set[int]:
        """Return the classes whose recall, or a label's F1, has a --max-drop of its own."""
        limited = {rule.key for rule in self.rules if rule.kind == "max_drop"}
        return {code for code in range(len(task.classes)) if task.keys_covering(code) & limited}

    def metrics(self, task: Task) -> dict[str, Metric]:
        """The task's metrics, which must include every one that was asked about."""
        classes, cost = len(task.classes), self.options.cost
        further = keys.metrics_among((key for _, key in self.asked), task.name, task.classes)
        if len(further) > keys.MOST_METRICS:
            raise InputError(
                f"A report can hold at most {keys.MOST_METRICS} metrics of single classes or with a parameter."
            )
        metrics = task.metrics(cost) | {
            key: own if own.of_class is None else task.for_one_class(own) for key, own in further.items()
        }
        if cost and "cost" not in metrics:
            raise InputError(
                "--cost prices the two kinds of error between two classes, "
                f"and the truth has {counted(classes, task.noun)}."
            )
        for option, key in self.asked:
            one_class.check_class(key, task.classes, option)
            if key == "cost" and not cost:
                example = setting("--cost", "fp=1,fn=5")
                raise InputError(f"{option}: the metric 'cost' needs the price of each error, as in {example}.")
            if key not in metrics:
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
