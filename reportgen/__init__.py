"""Compare classifiers from their prediction files, with confidence intervals and significance tests.

The names exported here are the whole public Python API. `reportgen.api` implements it.
"""

from reportgen.api.entry_points import combine, compare, inspect, load, trend
from reportgen.api.report import Report
from reportgen.errors import DeliveryError, InputError, OutputError, ReportgenError
from reportgen.version import __version__

__all__ = [
    "DeliveryError",
    "InputError",
    "OutputError",
    "Report",
    "ReportgenError",
    "__version__",
    "combine",
    "compare",
    "inspect",
    "load",
    "trend",
]
