"""Short ways to a document's view, charts and pages."""

from series import report_on

from reportgen.charts.drawing import ChartRequest
from reportgen.charts.gallery import draw
from reportgen.renderers.html import to_html
from reportgen.report.blocks import Charts, Heading, Table, walk
from reportgen.report.views import Extent, view_of


def view(document, extent=Extent.INTERACTIVE):
    return view_of(document, extent)


def blocks(document, kind, extent=Extent.INTERACTIVE):
    shown = view(document, extent)
    return [block for block in walk([*shown.summary, *shown.sections]) if isinstance(block, kind)]


def section(document, key, extent=Extent.INTERACTIVE):
    shown = view(document, extent)
    return next(part for part in [*shown.summary, *shown.sections] if part.key == key)


def records(table):
    """Each row of a table as its texts by their headings, each after its group if it has one."""
    headings = [f"{cell.group.text}: {cell.text}" if cell.group else cell.text for cell in table.headings]
    return [dict(zip(headings, (cell.text for cell in row.cells), strict=True)) for row in table.rows]


def tables(part):
    return [records(block) for block in walk(part.blocks) if isinstance(block, Table)]


def drawings(document, extent=Extent.INTERACTIVE):
    return draw(ChartRequest(document, [blocks(document, Charts, extent)], needs_all=False))[0]


def page(document, extent=Extent.INTERACTIVE):
    return to_html(view(document, extent), drawings(document, extent), None)


def gate_heading(document):
    return next(block.text for block in section(document, "gate").blocks if isinstance(block, Heading))


def _gate_outcome(mistakes):
    return gate_heading(report_on("test", {"m": mistakes}, require="accuracy>=0.9").results).partition(":")[0]


# The report's own words, for tests that see only the text that was delivered.
GATE_PASSED, GATE_NOT_PASSED = _gate_outcome(10), _gate_outcome(90)
