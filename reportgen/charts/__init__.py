"""Results as matplotlib figures. Only `drawing` and `palette` can be imported without loading matplotlib.

The charts of suites and trends.

Importing matplotlib, whatever backend the environment names. The charts use none.
"""

import contextlib
import os
import sys


def import_matplotlib() -> None:
    """Jupyter exports MPLBACKEND, and matplotlib fails on import where that backend is not installed."""
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    # What the import would have done, so that a notebook's own plots still show.
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
