"""What the sections of one report share: its formatted figures, and the limit on the length of its listings."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.formatting import NumberStyle, clip_name, count, counted, listing
from reportgen.metrics.catalogue import Metric
from reportgen.report import scope, selection
from reportgen.report.blocks import Cell, Charts, Listing, Row, Table, text_heading
from reportgen.report.first_screen import Opening, make_opening, verdict_tone
from reportgen.report.task_wording import wording_of
from reportgen.report.views.base import Extent, Figure, View, format_estimates
from reportgen.results.records import OTHER, Model, Results
from reportgen.tasks import metrics_of, task_of

Item = TypeVar("Item")


class ReportContext(View):
    """The base of a report's view: the results and formatting helpers from which its sections are built.

    In a suite or a trend the report is one of `siblings`, and its charts' names have a prefix.
    """

    kind = template_family = "report"

    def __init__(self, results: Results, extent: Extent, chart_prefix: str = "", siblings: int = 1) -> None:
        super().__init__(results, extent, metrics_of(results), [model.name for model in results.models])
        self.results, self.task = results, task_of(results)
        self.wording = wording_of(self.task)
        self.chart_prefix, self.siblings = chart_prefix, siblings
        self.is_within_overview = bool(chart_prefix)
        self.closes_with_curve = selection.closes_with_curve(results)
        self.answers = [*results.classes, OTHER]
        self.ranked = selection.ranked_models(results)
        self.featured = selection.best_models(results)
        self.has_many_classes = len(results.classes) > selection.MAX_LABELLED_CLASSES
        self.has_runs = any(model.runs for model in results.models)
        self._figures: dict[str, dict[str, Figure]] = {}

    @property
    def scope(self) -> list[str]:
        return scope.facts_under_title(self.results)

    @property
    def is_narrowed(self) -> bool:
        return self.results.selection is not None

    @property
    def tone(self) -> str:
        return verdict_tone(self.results.verdict, self.results.decision)

    @cached_property
    def opening(self) -> Opening:
        findings = self.results.findings
        mistakes = findings.get("matrices") or findings.get("label_matrices", "")
        lines = make_opening(self.results.verdict, self.results.hints, mistakes)
        # One set's advice must not pass for the suite's.
        return replace(lines, headline=f"On this set alone: {lines.headline}") if self.siblings > 1 else lines

    @cached_property
    def page_one_curve(self) -> str:
        """The name of the curve that says most about these models."""
        return selection.page_one_curve(self.results)

    def figure(self, model: Model, metric: Metric) -> Figure:
        """Return a model's estimate as text. Only the deciding metric gets more digits for gaps that may be chance."""
        if metric.key not in self._figures:
            style = None if metric.key == self.deciding.key else self.style_showing_differences(metric, metric.style)
            self._figures[metric.key] = self.figures(metric, style)
        return self._figures[metric.key][model.name]

    def figures(self, metric: Metric, style: NumberStyle | None) -> dict[str, Figure]:
        """Return every model's estimate of a metric as text, by name."""
        return format_estimates({model.name: model.metrics[metric.key] for model in self.results.models}, metric, style)

    def style_showing_differences(self, metric: Metric, style: NumberStyle) -> NumberStyle:
        """Return the style, with more digits if a significant difference in this metric would look like a tie."""
        for pair in self.results.comparisons:
            if pair.is_significant and pair.metric == metric.key:
                values = (self.results.model(name).metrics[metric.key].value for name in (pair.a, pair.b))
                style = style.distinguishing(values)
        return style

    def charts(self, *names: str, limit: int | None = None, per_row: int = 2) -> Charts:
        """Return a block of this report's charts with these names, or of the first `limit` that apply."""
        return Charts([self.chart_prefix + name for name in names], limit, per_row)

    def finding(self, key: str) -> str:
        """Return the saved sentences for a section's key, or "" if there are none."""
        return self.results.findings.get(key, "")

    def count_cell(self, number: float) -> Cell:
        """Return a count as a cell. Where counts are means, all get a decimal, so that a column of them lines up."""
        return Cell(
            NumberStyle(False, 1).number(number) if selection.has_repeated_predictions(self.results) else count(number)
        )

    @cached_property
    def defined_metrics(self) -> list[Metric]:
        """The metrics that are defined for at least one model."""
        models = self.results.models
        return [
            metric
            for metric in self.metrics.values()
            if any(model.metrics[metric.key].value is not None for model in models)
        ]

    @property
    def is_adjusted_across_metrics(self) -> bool:
        """Whether the p-values of further metrics are adjusted for their number, which those of 0.1.0 were not."""
        return any(pair.p_across_metrics is not None for pair in self.results.comparisons)

    def omitted_models_note(self, shown: list[Model]) -> str:
        """Return the sentence that only the best models are shown, or "" if these are all of them."""
        return f"The best {len(shown)} models are shown." if len(shown) < len(self.results.models) else ""

    def why_undefined(self, metrics: list[Metric], models: list[Model]) -> list[str]:
        """Say why values are missing from a table: one sentence for each reason."""
        missing: dict[str, dict[str, list[str]]] = {}
        for metric in metrics:
            for model in models:
                if reason := model.metrics[metric.key].reason:
                    missing.setdefault(reason, {}).setdefault(model.name, []).append(metric.name)
        sentences = []
        for reason, by_model in missing.items():
            names = list(dict.fromkeys(name for metric_names in by_model.values() for name in metric_names))
            whose = f" for {listing(list(by_model), 3)}" if len(by_model) < len(models) else ""
            sentences.append(f"No {listing(names, 4, 'or')}{whose}: {reason}.")
        return sentences


class ListingSelection(Struct, Generic[Item], frozen=True):
    """The classes or slices, and the models, that a listing has room for."""

    items: list[Item]
    total: int  # of the items
    models: list[Model]
    note: str  # says what is left out

    def listing(
        self, noun: str, headings: list[Cell], row: Callable[[Item, Model], tuple[str, list[Cell]]], legend: str
    ) -> Listing:
        """Return the folded table, with a row for each item and model.

        `row` gives an item's name, and one model's figures on it.
        """
        has_models, rows = len(self.models) > 1, []
        for item in self.items:
            for model in self.models:
                name, cells = row(item, model)
                rows.append(Row([Cell(name), *([Cell(clip_name(model.name))] * has_models), *cells]))
        some = "All" if len(self.items) == self.total else f"{count(len(self.items))} of"
        table = Table([text_heading(noun.capitalize()), *([text_heading("Model")] * has_models), *headings], rows)
        names = [clip_name(model.name) for model in self.models]
        return Listing(f"{some} {counted(self.total, noun)}", table, names, f"{self.note} {legend}".strip())


def select_for_listing(
    view: ReportContext, items: Sequence[Item], rank: Callable[[Item], tuple[float, ...]], max_rows: int, kept: str
) -> ListingSelection[Item]:
    """Choose the items and models of a listing so that it fits `max_rows`, which sibling reports share.

    Models are left out, down to two, and then the items that rank last. `kept` describes the items that stay.
    """
    results, max_rows = view.results, max_rows // view.siblings
    wanted = {results.subject, results.reference}
    names = [model.name for model in sorted(view.ranked, key=lambda model: model.name not in wanted)]
    names = names[: max(max_rows // len(items), 2)]
    indices = sorted(range(len(items)), key=lambda index: rank(items[index]))[: max(max_rows // len(names), 1)]
    limits = []
    if len(indices) < len(items):
        limits.append(f"the {count(len(indices))} {kept} of {count(len(items))}")
    if len(names) < len(results.models):
        also = " and the baseline" if len(wanted) > 1 else ""
        limits.append(f"{len(names)} of the {len(results.models)} models, the best{also}")
    note = f"To keep the file small, this lists only {', for '.join(limits)}. The JSON has all." if limits else ""
    models = [model for model in view.ranked if model.name in names]
    return ListingSelection([items[index] for index in sorted(indices)], len(items), models, note)
