"""The section that quotes single cases: all that the report holds in a browser, and elsewhere a handful."""

from reportgen.formatting import clip_name, counted
from reportgen.report import examples as sentences
from reportgen.report.blocks import Cell, Listing, Paragraph, Row, Section, Table, text_heading
from reportgen.report.views.report_context import ReportContext
from reportgen.results.examples import MAX_QUOTE_LENGTH, Example, Examples, Prediction, shortened

HANDFUL = {"broken": 4, "fixed": 2, "both wrong": 2, "wrong": 6}
MAX_LENGTH_IN_HANDFUL = 160
MAX_LABEL_LENGTH = 80


def examples_section(view: ReportContext, examples: Examples) -> Section:
    """Return the section of examples, with the cases that the candidate broke first."""
    cases = [
        (group.kind.capitalize(), case)
        for group in examples.groups
        for case in group.cases[: None if view.is_interactive else HANDFUL[group.kind]]
    ]
    names = [*filter(None, [examples.baseline]), examples.model]
    finding = sentences.finding(examples, any(view.results.model(name).runs for name in names))
    if not cases:
        return Section("examples", "Examples", [], finding)
    headings = [examples.column, *["Change"] * bool(examples.baseline), "Actual", *map(clip_name, names)]
    length = MAX_QUOTE_LENGTH if view.is_interactive else MAX_LENGTH_IN_HANDFUL
    table = Table([*map(text_heading, headings)], [_row(kind, case, length) for kind, case in cases], "examples")
    legend = sentences.legend(examples, len(cases), any(cell.detail for row in table.rows for cell in row.cells))
    if not view.is_interactive:
        return Section("examples", "Examples", [table, Paragraph(legend, "legend")], finding)
    kinds = list(dict.fromkeys(kind for kind, _ in cases))
    listing = Listing(counted(len(cases), "example"), table, kinds, legend, chooses="Change", is_open=True)
    return Section("examples", "Examples", [], finding, listing)


def _row(kind: str, case: Example, length: int) -> Row:
    cells = [Cell(shortened(case.text, length) or "(empty)"), _label_cell(case.actual)]
    if case.baseline_prediction:
        cells.insert(1, Cell(kind, is_strong=kind == "Broken", status="failed" if kind == "Broken" else ""))
        cells.append(_prediction_cell(case.baseline_prediction))
    return Row([*cells, _prediction_cell(case.prediction)])


def _prediction_cell(prediction: Prediction) -> Cell:
    if prediction.label is None:
        return Cell("(no answer)")
    share = prediction.confidence
    return _label_cell(prediction.label, "" if share is None else f"{share:.0%}")


def _label_cell(label: str, detail: str = "") -> Cell:
    return Cell(shortened(label, MAX_LABEL_LENGTH) or "(none)", detail)
