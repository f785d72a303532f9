"""What templates see as `view`: the report's figures as text, and the choice of what to show."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reportgen import formatting
from reportgen.charts import selection
from reportgen.charts.palette import looks
from reportgen.formatting import TIE, Style, count, counted, exact
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.rendering.cut_offs import Table, cut_off_tables
from reportgen.rendering.front.matrix import TextMatrix, text_matrix
from reportgen.rendering.front.room import Room, room_for
from reportgen.rendering.subgroups import SubgroupView
from reportgen.report.checks import explanation
from reportgen.report.opening import Opening, opening, tone
from reportgen.report.scope import rows_kept
from reportgen.results.class_changes import hardest, surest
from reportgen.results.records import OTHER, Check, ClassChange, Comparison, Estimate, Model, Results, Slice
from reportgen.tasks import metrics_of, task_of

MOST_MODELS_FOR_ALL_PAIRS = 5
MOST_CHECKS_IN_MAIL = 20
MOST_LISTED = 20  # hard classes, or confusions, of all the models together
LONGEST_LIST = 10  # of one model


class Figure(Struct, frozen=True):
    value: str
    range: str
    is_best: bool = False
    real_change: int = 0  # 1 where clearly better than the reference model, -1 where clearly worse


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.task = task_of(results)
        self.metrics = metrics_of(results)
        self.deciding = self.metrics[results.verdict.metric]
        self.key_metrics = [self.metrics[key] for key in results.verdict.key_metrics]
        self.class_metrics = self.task.class_metrics()
        self.colours = {name: look.colour for name, look in looks(results).items()}
        self.answers = [*results.classes, OTHER]
        self.ranked = selection.ranked(results)
        self.featured = selection.best(results)
        self.page_one_models = selection.on_page_one(results)
        self.matrix_models = selection.with_matrix(results)
        self.matrix_labels = selection.with_label_matrix(results)
        self.slices = selection.slices_by_column(results)
        self.slice_models = selection.in_slices(results)
        self.subgroups = SubgroupView(results)
        self.has_many_classes = len(results.classes) > selection.MOST_LABELLED_CLASSES
        self.has_labels = any("recall" in model.per_class for model in self.featured)
        self.has_runs = any(model.runs for model in results.models)
        self.checks = results.gate.checks if results.gate else []
        self.notes = [*self.opening.further_caveats, *results.notes]
        self._figures: dict[str, dict[str, Figure]] = {}

    @property
    def scope(self) -> list[str]:
        """The facts under the title."""
        r = self.results
        cases = counted(r.rows, "weighted case" if r.weighted else "case")
        if r.groups:
            cases += f" in {counted(r.groups, 'group')}" + (f" by “{r.default_group}”" if r.default_group else "")
        kept = [rows_kept(r.selection)] if r.selection else []
        return [cases, counted(len(r.models), "model"), *self._training, self.task.scope, *self._cut_offs, *kept]

    @property
    def _cut_offs(self) -> list[str]:
        """Those that have no table of their own."""
        models = self.results.models
        given = {model.name: exact(model.threshold) for model in models if model.threshold is not None}
        if not given or any(table.sets_answers for table in self.results.cut_offs):
            return []
        by_level = {level: [name for name in given if given[name] == level] for level in given.values()}
        each = [
            level if len(names) == len(models) else f"{level} for {formatting.listing(names, 2)}"
            for level, names in by_level.items()
        ]
        return [f"cut-off{'s' * (len(each) > 1)}: {'; '.join(each[:4])}{'; …' * (len(each) > 4)}"]

    @cached_property
    def opening(self) -> Opening:
        r = self.results
        finding = r.findings.get("matrices") or r.findings.get("label_matrices", "")
        return opening(r.verdict, r.hints, finding)

    @cached_property
    def text_matrix(self) -> TextMatrix | None:
        return text_matrix(self.results)

    def room(self, is_paged: bool) -> Room:
        return room_for(self) if is_paged else Room()

    @property
    def page_one_curve(self) -> str:
        """The name of the chart that page one has."""
        return selection.page_one_curve(self.results)

    @property
    def curve_note(self) -> str:
        if not any(model.curves for model in self.results.models):
            return ""
        marked = "the models’ own answers"
        if self.page_one_curve == "decision_curve":
            marked = "the risk that was named"
        elif self._cut_offs or any(table.sets_answers for table in self.results.cut_offs):
            marked = "the answers at the cut-offs"
        return f"A cut-off is the score from which a model says yes. Markers on the curves show {marked}."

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
        return tone(self.results.verdict, self.results.decision)

    @property
    def has_other_answers(self) -> bool:
        """Whether the subject, whose counts the glossary works with, answered outside the classes."""
        matrix = self.results.model(self.results.subject).matrix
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
        has_clear_gap = any(pair.real for pair in r.against_reference(r.verdict.metric).values())
        sentences = [
            "Bold marks the best figure, which need not be a real lead." if len(r.models) > 1 else "",
            "Small figures give the likely range: these cases are only a sample, and such a range holds the true "
            "figure 95 times in 100.",
            "Two ranges can overlap although the gap between them is real." if has_clear_gap else "",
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

    def even_figure(self, model: Model, metric: Metric) -> Figure:
        """For a table whose columns hold many metrics, which all get the same number of decimals."""
        figure, style = self.figure(model, metric), self._even_styles[metric.style]
        return replace(figure, value=style(model.metrics[metric.key].value))

    @cached_property
    def _even_styles(self) -> dict[Style, Style]:
        """More digits only where a real difference from the reference model would look like a tie."""
        r, styles = self.results, {metric.style: metric.style for metric in self.metrics.values()}
        for key, metric in self.metrics.items():
            for name, change in r.against_reference(key).items():
                values = [r.model(own).metrics[key].value for own in (name, r.reference) if change.real]
                styles[metric.style] = styles[metric.style].telling_apart(values)
        return styles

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
            return "not tested" if self.results.is_leave_one_out else "no observed difference"
        if not comparison.real:
            return "could be chance"
        return "clearly better" if self.metrics[comparison.metric].is_gain(comparison.difference) else "clearly worse"

    @property
    def listed_each(self) -> int:
        """How many hard classes, or confusions, are listed for each model."""
        return min(MOST_LISTED // len(self.featured), LONGEST_LIST)

    @cached_property
    def shown_classes(self) -> list[int]:
        """All of them, or of many the hardest for each model."""
        if not self.has_many_classes:
            return list(range(len(self.results.classes)))
        return selection.by_turns(self._hardest(model)[: self.listed_each] for model in self._featured_by_rank)

    @property
    def _featured_by_rank(self) -> list[Model]:
        names = {model.name for model in self.featured}
        return [model for model in self.ranked if model.name in names]

    def _hardest(self, model: Model) -> list[int]:
        return hardest(model, self.task.class_key, self.results.class_totals)

    @cached_property
    def confusions(self) -> dict[tuple[int, int], dict[str, float]]:
        """The commonest of each model, by actual and predicted class, with every model's cases."""
        tables = {model.name: model.matrix for model in self.featured if model.matrix}
        pairs = selection.by_turns(
            [(actual, predicted) for actual, predicted, _ in model.matrix.top_confusions[: self.listed_each]]
            for model in self._featured_by_rank
            if model.matrix
        )
        found = {pair: dict.fromkeys(tables, 0.0) for pair in pairs}
        for name, table in tables.items():
            for actual, predicted, cases in table.occupied():
                if (actual, predicted) in found:
                    found[actual, predicted][name] = cases
        return dict(sorted(found.items(), key=lambda item: -max(item[1].values())))

    def class_mark(self, name: str, code: int) -> int:
        """1 where the model is clearly better on this class than the reference, and -1 where clearly worse."""
        return self._class_marks.get((name, code), 0)

    @cached_property
    def _class_marks(self) -> dict[tuple[str, int], int]:
        return {(own.model, own.code): 1 if own.difference > 0 else -1 for own in self.results.class_changes}

    @cached_property
    def first_class_changes(self) -> list[ClassChange]:
        return surest(self.results.class_changes)

    def class_style(self, key: str) -> Style:
        """The same for every class, with more digits only where a clear change would look like a tie."""
        r, style = self.results, self.class_metrics[key].style
        for change in self.first_class_changes if key == self.task.class_key else []:
            style = style.telling_apart(r.model(own).per_class[key][change.code] for own in (change.model, r.reference))
        return style

    @property
    def first_checks(self) -> list[Check]:
        """As many of the gate's checks as a mail has room for, those that did not pass first."""
        return sorted(self.checks, key=lambda check: check.outcome == "passed")[:MOST_CHECKS_IN_MAIL]

    @property
    def gate_outcome(self) -> str:
        """`passed`, `failed`, or `skipped` where no rule was applied."""
        gate = self.results.gate
        if gate and not gate.passed:
            return "failed"
        return "passed" if gate and gate.checks else "skipped"

    @property
    def gate_note(self) -> str:
        return explanation(self.checks)

    @property
    def has_regressions(self) -> bool:
        return any(item.regressed for item in self.results.slices)

    @property
    def gate_summary(self) -> str:
        gate = self.results.gate
        if gate is None:
            return ""
        skipped = "there is no baseline to compare with."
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
