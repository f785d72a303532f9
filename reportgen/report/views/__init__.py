"""Views, which arrange a saved report, suite or trend as sections of blocks for the renderers.

Start at `view_of`. The modules `report`, `suite` and `trend` hold the three views, and most others build sections.
"""

from reportgen.report.views.base import EmbeddedReport, Extent, View
from reportgen.report.views.report import ReportView
from reportgen.results.overviews import Document, Suite
from reportgen.results.records import Results

__all__ = ["SECTION_KEYS", "EmbeddedReport", "Extent", "View", "view_of"]

# The keys of the sections that a user's template can replace.
SECTION_KEYS = (
    *("summary", "cut_offs", "matrices", "label_matrices", "metrics", "head_to_head", "curves", "calibration"),
    *("thresholds", "classes", "labels", "slices", "reading", "glossary"),
)


def view_of(document: Document, extent: Extent) -> View:
    """Return the view of a document, with as much in it as the extent allows."""
    if isinstance(document, Results):
        return ReportView(document, extent)
    from reportgen.report.views.suite import SuiteView
    from reportgen.report.views.trend import TrendView

    return SuiteView(document, extent) if isinstance(document, Suite) else TrendView(document, extent)
