"""The tables of cut-offs as text, which every format shows alike."""

from msgspec import Struct

from reportgen.formatting import count, exact, percent, stated_percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import CutOffTable, Model, Point, Results


class Table(Struct, frozen=True):
    title: str
    headings: list[str]  # after that of the model
    rows: dict[str, list[str]]  # by model
    note: str


def cut_off_tables(results: Results, metrics: dict[str, Metric], models: list[Model]) -> list[Table]:
    found = []
    for table in results.cut_offs:
        points, aimed_at = {point.model: point for point in table.points}, metrics.get(table.aimed_at or "")
        rows = {m.name: _cells(points[m.name], m, table, aimed_at) for m in models if m.name in points}
        if rows:
            headings = list(next(iter(rows.values())))
            found.append(
                Table(table.title, headings, {name: [*row.values()] for name, row in rows.items()}, table.note)
            )
    return found


def _cells(point: Point, model: Model, table: CutOffTable, aimed_at: Metric | None) -> dict[str, str]:
    low, high = ("none" if end is None else exact(end) for end in point.thresholds)
    cut_off = {"Cut-off": low if low == high else f"{low} to {high}"}
    counts = {"Found": count(point.tp), "Missed": count(point.fn), "False alarms": count(point.fp)}
    if not aimed_at:
        rates = {"Recall": point.recall, "Precision": point.precision, "False positive rate": point.false_positive_rate}
        return cut_off | counts | {heading: percent(rate) for heading, rate in rates.items()}
    own, style = model.metrics[aimed_at.key], aimed_at.style
    interval = style.interval(own.low, own.high)
    aim = {} if table.target is None else {"Aimed at": stated_percent(table.target)}
    achieved = style(own.value) + (f" ({interval})" if interval else "")
    return cut_off | aim | {"On validation": style(point.on_validation), "Achieved": achieved} | counts
