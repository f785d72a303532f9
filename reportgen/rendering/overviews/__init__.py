"""What the templates of suites and trends see as `view`."""

from reportgen.rendering.overviews.suite import SuiteView
from reportgen.rendering.overviews.trend import TrendView
from reportgen.results.overviews import Suite, Trend


def view_of(overview: Suite | Trend) -> SuiteView | TrendView:
    return SuiteView(overview) if isinstance(overview, Suite) else TrendView(overview)
