"""What templates see as `view`: the report's figures as text, and the choice of what to show."""

from functools import cached_property

from msgspec import Struct

from reportgen import formatting
from reportgen.charts import selection
from reportgen.charts.palette import looks
from reportgen.formatting import TIE, Style, count, counted
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.rendering.cut_offs import Table, cut_off_tables
from reportgen.rendering.subgroups import SubgroupView
from reportgen.results.records import OTHER, Check, ClassChange, Comparison, Estimate, Model, Results, Slice
from reportgen.tasks import task_of

MOST_MODELS_FOR_ALL_PAIRS = 5
MOST_CHECKS_IN_MAIL = 20
MOST_CLASS_CHANGES = 10


class Figure(Struct, frozen=True):
    value: str
    range: str
    is_best: bool = False
    real_change: int = 0  # 1 where clearly better than the reference model, -1 where clearly worse


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.task = task_of(results)
        self.metrics = selection.metrics_of(results)
        self.deciding = self.metrics[results.verdict.metric]
        self.key_metrics = [self.metrics[key] for key in results.verdict.key_metrics]
        self.class_metrics = self.task.class_metrics()
        self.colours = {name: look.colour for name, look in looks(results).items()}
        self.answers = [*results.classes, OTHER]
        self.ranked = selection.ranked(results)
        self.featured = selection.best(results)
        self.page_one_models = selection.best(results, selection.MOST_MODELS_IN_CHART)
        self.matrix_models = selection.with_matrix(results)
        self.matrix_labels = selection.with_label_matrix(results)
        self.slices = selection.slices_by_column(results)
        self.slice_models = selection.in_slices(results)
        self.subgroups = SubgroupView(results)
        self.has_many_classes = len(results.classes) > selection.MOST_LABELLED_CLASSES
        self.has_labels = any("recall" in model.per_class for model in self.featured)
        self.has_runs = any(model.runs for model in results.models)
        self._figures: dict[str, dict[str, Figure]] = {}

    @property
    def scope(self) -> list[str]:
        """The facts under the title."""
        r = self.results
        cases = counted(r.rows, "weighted case" if r.weighted else "case") + (
            f" in {counted(r.groups, 'group')}" if r.groups else ""
        )
        return [cases, counted(len(r.models), "model"), *self._training, self.task.scope]

    @property
    def page_one_curve(self) -> str:
        """The name of the chart that stands beside the estimates."""
        return selection.page_one_curve(self.results)

    @property
    def has_long_headings(self) -> bool:
        """On page one, where they would squeeze the other columns."""
        return any(has_parameter(metric.key) for metric in self.key_metrics)

    @cached_property
    def cut_off_tables(self) -> list[Table]:
        return cut_off_tables(self.results, self.metrics, self.page_one_models)

    @property
    def _training(self) -> list[str]:
        r = self.results
        if folds := r.cross_validation:
            kind = "leave-one-out" if folds.folds == r.rows else f"{count(folds.folds)}-fold cross-validation"
            return [f"{kind} repeated {count(folds.repeats)} times" if folds.repeats > 1 else kind]
        fewest, most = (pick(len(model.runs) or 1 for model in r.models) for pick in (min, max))
        if most == 1:
            return []
        runs = counted(most, "run") if fewest == most else f"{count(fewest)} to {count(most)} runs"
        return [f"{runs} each" if len(r.models) > 1 else runs]

    @property
    def tone(self) -> str:
        """Of the verdict: `won`, `hindered` for a winner with something in its way, or `open` without one."""
        r = self.results
        if not r.verdict.winner:
            return "open"
        return "hindered" if r.verdict.obstacles or (r.gate and not r.gate.passed) else "won"

    @property
    def has_other_answers(self) -> bool:
        """Whether the leader, whose counts the glossary works with, answered outside the classes."""
        matrix = self.results.model(self.results.verdict.leader).matrix
        return matrix is not None and len(matrix.predicted_totals) > len(self.results.classes)

    def cases(self, number: float) -> str:
        """For a column of counts, whose decimal points should line up where they are means."""
        return Style(False, 1).number(number) if selection.has_several_answers(self.results) else count(number)

    def formula(self, metric: Metric) -> str:
        return (self.has_other_answers and metric.formula_with_others) or metric.formula

    @property
    def allows_for_metrics(self) -> bool:
        return any(item.p_across_metrics is not None for item in self.results.comparisons)

    @property
    def featured_note(self) -> str:
        return self._only_the_best(self.featured)

    def _only_the_best(self, shown: list[Model]) -> str:
        return f"The best {len(shown)} models are shown." if len(shown) < len(self.results.models) else ""

    @property
    def range_note(self) -> str:
        """How to read the table on page one."""
        r = self.results
        sentences = [
            "Bold marks the best figure, which need not be a real lead." if len(r.models) > 1 else "",
            "Small figures give the likely range: these cases are only a sample, and such a range holds the true "
            "figure 95 times in 100.",
            "Two ranges can overlap although the gap between them is real." if r.verdict.winner else "",
            self._only_the_best(self.page_one_models),
            *self.dashes(self.key_metrics, self.page_one_models),
        ]
        return " ".join(filter(None, sentences))

    @cached_property
    def defined_metrics(self) -> list[Metric]:
        return [
            m
            for m in self.metrics.values()
            if any(model.metrics[m.key].value is not None for model in self.results.models)
        ]

    @cached_property
    def explained_metrics(self) -> list[Metric]:
        """Every metric that page one mentions."""
        gated = [check.metric for check in self.results.gate.checks] if self.results.gate else []
        return [self.metrics[key] for key in dict.fromkeys([*self.results.verdict.key_metrics, *gated])]

    def figure(self, model: Model, metric: Metric) -> Figure:
        if metric.key not in self._figures:
            estimates = {model.name: model.metrics[metric.key] for model in self.results.models}
            self._figures[metric.key] = _figures(metric, estimates, self.results.against_reference(metric.key))
        return self._figures[metric.key][model.name]

    def slice_figures(self, item: Slice, metric: Metric) -> dict[str, Figure]:
        return _figures(metric, {model.name: item.estimate(model.name, metric.key) for model in self.slice_models}, {})

    def dashes(self, metrics: list[Metric], models: list[Model]) -> list[str]:
        """Why values are missing from a table: one sentence for each reason."""
        gaps: dict[str, dict[str, list[str]]] = {}
        for metric in metrics:
            for model in models:
                if reason := model.metrics[metric.key].reason:
                    gaps.setdefault(reason, {}).setdefault(model.name, []).append(metric.name)
        sentences = []
        for reason, by_model in gaps.items():
            names = list(dict.fromkeys(name for own in by_model.values() for name in own))
            whose = f" for {formatting.listing(list(by_model), 3)}" if len(by_model) < len(models) else ""
            sentences.append(f"No {formatting.listing(names, 4, 'or')}{whose}: {reason}.")
        return sentences

    @property
    def pairs(self) -> list[Comparison]:
        """On the deciding metric: every pair, or with many models only those with the reference."""
        r = self.results
        with_reference = r.against_reference(self.deciding.key)
        pairs = [with_reference[model.name] for model in self.ranked if model.name in with_reference]
        if len(r.models) <= MOST_MODELS_FOR_ALL_PAIRS:
            pairs += [c for c in r.comparisons if c.metric == self.deciding.key and r.reference not in (c.a, c.b)]
        return pairs

    def reading_of(self, comparison: Comparison) -> str:
        if comparison.low is None:
            return "no observed difference"
        if not comparison.real:
            return "could be chance"
        return "clearly better" if self.metrics[comparison.metric].is_gain(comparison.difference) else "clearly worse"

    @property
    def shown_classes(self) -> list[int]:
        return self.results.worst_classes if self.has_many_classes else list(range(len(self.results.classes)))

    def class_mark(self, name: str, code: int) -> int:
        """1 where the model is clearly better on this class than the reference, and -1 where clearly worse."""
        return self._class_marks.get((name, code), 0)

    @cached_property
    def _class_marks(self) -> dict[tuple[str, int], int]:
        return {(own.model, own.code): 1 if own.difference > 0 else -1 for own in self.results.class_changes}

    @property
    def first_class_changes(self) -> list[ClassChange]:
        """The surest losses and gains, and more of one kind where there are few of the other."""
        losses, gains = (
            [own for own in self.results.class_changes if (own.difference > 0) == side] for side in (False, True)
        )
        losses = losses[: max(MOST_CLASS_CHANGES // 2, MOST_CLASS_CHANGES - len(gains))]
        return losses + gains[: MOST_CLASS_CHANGES - len(losses)]

    def class_style(self, key: str, code: int) -> Style:
        values = (model.per_class[key][code] for model in self.featured if key in model.per_class)
        return self.class_metrics[key].style.telling_apart(values)

    @property
    def first_checks(self) -> list[Check]:
        """As many of the gate's checks as a mail has room for, those that did not pass first."""
        checks = self.results.gate.checks if self.results.gate else []
        return sorted(checks, key=lambda check: check.outcome == "passed")[:MOST_CHECKS_IN_MAIL]

    @property
    def gate_outcome(self) -> str:
        """`passed`, `failed`, or `skipped` where no rule was applied."""
        gate = self.results.gate
        if gate and not gate.passed:
            return "failed"
        return "passed" if gate and gate.checks else "skipped"

    @property
    def has_regressions(self) -> bool:
        return any(item.regressed for item in self.results.slices)

    @property
    def gate_summary(self) -> str:
        gate = self.results.gate
        if gate is None:
            return ""
        skipped = f"there is no baseline for {formatting.listing(gate.skipped, last='or')} to compare with."
        if gate.skipped and not gate.checks:
            return f"Gate skipped: {skipped}"
        passed = sum(check.outcome == "passed" for check in gate.checks)
        outcome = "passed" if gate.passed else "not passed"
        summary = f"Gate {outcome}: {count(passed)} of {counted(len(gate.checks), 'check')} met."
        return f"{summary} Some rules were skipped: {skipped}" if gate.skipped else summary


def _figures(metric: Metric, estimates: dict[str, Estimate], changes: dict[str, Comparison]) -> dict[str, Figure]:
    values = list(metric.best_first({name: estimate.value for name, estimate in estimates.items()}).values())
    style = metric.style.telling_apart(values)
    figures = {}
    for name, estimate in estimates.items():
        is_best = estimate.value is not None and abs(estimate.value - values[0]) <= TIE < abs(values[0] - values[-1])
        change = changes.get(name)
        real_change = (1 if metric.is_gain(change.difference) else -1) if change and change.real else 0
        figures[name] = Figure(
            style(estimate.value), metric.style.interval(estimate.low, estimate.high), is_best, real_change
        )
    return figures
