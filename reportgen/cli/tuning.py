"""Process-wide settings for speed, which only the command may make, since the process is its own.

Each gain is the share of the whole command's time that the setting saves, against a run with it alone switched off:
the median over paired runs on three binary models. A setting that gains under 3% on every input does not belong here.
"""

import atexit
import contextlib
import ctypes
import gc
import importlib.util
import os
import sys
from collections.abc import Iterator

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from malloc.h


def tune_process() -> None:
    """Make the settings that must precede the import of NumPy and Arrow."""
    # A run is short and makes little garbage. Gains 13% on 10,000 rows to JSON.
    gc.disable()
    # Nothing here uses BLAS, whose idle threads spin. Gains 32% of CPU time on 10,000 rows to JSON.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Make glibc reuse freed arrays, whose pages the kernel would otherwise take back and clear again.

    The gains are on a million rows to JSON, unless they say otherwise.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_MAX, 0)  # large arrays come from the heap: gains 18%
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)  # the heap does not shrink: gains 8%
        mallopt(M_ARENA_MAX, 1)  # threads share one heap: gains 6%, and 13% of peak memory
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # NumPy reuses what Arrow frees: gains 10%
        # A virtual machine is slow to supply huge pages. Gains 3% of CPU time, also on ten million rows.
        os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")


def skip_teardown(codes: list[int]) -> None:
    """At exit, leave with the code that `codes` then holds, if any, without taking every module and array apart.

    Exit handlers registered after this call still run. Gains 19% on 10,000 rows to JSON.
    """

    def leave() -> None:
        for code in codes:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)

    atexit.register(leave)


def defer_unused_numpy() -> None:
    """Load the parts of NumPy that SciPy imports only if they are used. Gains over 5% on 10,000 rows to JSON.

    List none that a thread may be the first to use: before Python 3.12.3, lazy loading is not safe in threads.
    """
    import numpy as np

    for part in ("f2py", "fft", "polynomial", "testing"):
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            setattr(np, part, module)
            spec.loader.exec_module(module)


@contextlib.contextmanager
def compilers_hidden() -> Iterator[None]:
    """Hide gcc and ld, which ctypes starts in vain for each Windows name that WeasyPrint tries before Linux's.

    Gains about 10% on 10,000 rows to PDF: 0.12 s, timed on the import alone.
    """
    from reportgen.pango import loads_by_linux_name

    path = os.environ.get("PATH")
    if path is None or not loads_by_linux_name():
        yield
        return
    os.environ["PATH"] = os.devnull  # an empty one would mean the current folder
    try:
        yield
    finally:
        os.environ["PATH"] = path
