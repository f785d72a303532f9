"""What the user wants decided, and whether it can be asked of this test set."""

from dataclasses import dataclass

from reportgen.analysis.decide import gate
from reportgen.errors import InputError, setting, suggestion
from reportgen.formatting import quoted
from reportgen.metrics.catalogue import Metric, key_for
from reportgen.options import VerdictOptions
from reportgen.tasks.task import Task


@dataclass(frozen=True)
class Question:
    """Made before any file is read, so that a typing slip is refused at once."""

    options: VerdictOptions
    metric: str | None
    rules: list[gate.Rule]

    @classmethod
    def of(cls, options: VerdictOptions) -> "Question":
        return cls(options, key_for(options.metric, "--metric") if options.metric else None, gate.parse_rules(options))

    def metrics(self, task: Task) -> dict[str, Metric]:
        """The task's metrics, which must include every one that was asked about."""
        classes, cost = len(task.classes), self.options.cost
        metrics = task.metrics(cost)
        if cost and "cost" not in metrics:
            raise InputError(f"--cost prices the two kinds of error between two classes, and the truth has {classes}.")
        for option, key in [("--metric", self.metric), *((rule.option, rule.key) for rule in self.rules)]:
            if key == "cost" and not cost:
                example = setting("--cost", "fp=1,fn=5")
                raise InputError(f"{option}: the metric 'cost' needs the price of each error, as in {example}.")
            if key and key not in metrics:
                raise InputError(
                    f"{option}: {key} does not apply to {classes} classes. `reportgen metrics` shows what does."
                )
        for rule in self.rules:
            gate.check_limit(rule, metrics[rule.key])
        return metrics

    def check_baseline(self, names: list[str]) -> None:
        baseline = self.options.baseline
        if baseline and baseline not in names:
            raise InputError(
                f"--baseline: there is no model '{baseline}'.{suggestion(baseline, names)} "
                f"The models are {quoted(names, 12)}."
            )
        if self.rules and names == [baseline]:
            raise InputError(
                "The gate has no model to judge: it skips the baseline. Add a model, or leave out --baseline."
            )
