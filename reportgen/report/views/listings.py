"""What the listings of classes and of slices share: a limit on their length."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from reportgen.formatting import clipped, count, counted
from reportgen.report.blocks import Cell, Listing, Row, Table, words
from reportgen.report.views.report_context import ReportContext
from reportgen.results.records import Model

Item = TypeVar("Item")


class Listed(Struct, Generic[Item], frozen=True):
    """The classes or slices, and the models, that a listing has room for."""

    items: list[Item]
    total: int  # of the items
    models: list[Model]
    note: str  # says what is left out

    def listing(
        self, noun: str, headings: list[Cell], row: Callable[[Item, Model], tuple[str, list[Cell]]], legend: str
    ) -> Listing:
        """Return the listing. `row` gives an item's name, and one model's figures on it."""
        has_models, rows = len(self.models) > 1, []
        for item in self.items:
            for model in self.models:
                name, cells = row(item, model)
                rows.append(Row([Cell(name), *([Cell(clipped(model.name))] * has_models), *cells]))
        some = "All" if len(self.items) == self.total else f"{count(len(self.items))} of"
        table = Table([words(noun.capitalize()), *([words("Model")] * has_models), *headings], rows)
        names = [clipped(model.name) for model in self.models]
        return Listing(f"{some} {counted(self.total, noun)}", table, names, f"{self.note} {legend}".strip())


def within(
    view: ReportContext, items: Sequence[Item], rank: Callable[[Item], tuple[float, ...]], max_rows: int, kept: str
) -> Listed[Item]:
    """Leave out models, down to two, and then the items that rank last. `kept` describes the items that stay."""
    results, max_rows = view.results, max_rows // view.siblings
    wanted = {results.subject, results.reference}
    names = [model.name for model in sorted(view.ranked, key=lambda model: model.name not in wanted)]
    names = names[: max(max_rows // len(items), 2)]
    places = sorted(range(len(items)), key=lambda place: rank(items[place]))[: max(max_rows // len(names), 1)]
    limits = []
    if len(places) < len(items):
        limits.append(f"the {count(len(places))} {kept} of {count(len(items))}")
    if len(names) < len(results.models):
        also = " and the baseline" if len(wanted) > 1 else ""
        limits.append(f"{len(names)} of the {len(results.models)} models, the best{also}")
    note = f"To keep the file small, this lists only {', for '.join(limits)}. The JSON has all." if limits else ""
    models = [model for model in view.ranked if model.name in names]
    return Listed([items[place] for place in sorted(places)], len(items), models, note)
