"""The charts of reports, suites and trends, drawn with matplotlib.

`gallery` lists every chart by name, and each is drawn on a `canvas`. Of the modules here, only `drawing` and
`palette` can be imported without loading matplotlib.
"""

import contextlib
import os
import sys


def import_matplotlib() -> None:
    """Import matplotlib safely, whatever backend the environment names.

    The charts use no backend. But Jupyter exports MPLBACKEND, and matplotlib fails on import where that backend is not
    installed.
    """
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
