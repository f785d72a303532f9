"""Savings that only the command may make, since the process is its own."""

import ctypes
import ctypes.util
import importlib.util
import os
import re
import sys

# SciPy imports every part of NumPy. These take a sixth of a small run, and nothing here uses them.
UNUSED_PARTS = ("f2py", "testing")
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from malloc.h


def keep_freed_memory() -> None:
    """glibc hands each large array back to the kernel, which must then clear its pages again for the next one."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, 2**31 - 1), (M_ARENA_MAX, 1)):
            mallopt(*setting)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy reuses what Arrow frees
        # With little fresh memory to ask for, huge pages save nothing, and a virtual machine is slow to supply them.
        os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")


def skip_vain_library_searches() -> None:
    """WeasyPrint tries Windows's names before Linux's, and for each one ctypes starts ldconfig, gcc and ld in vain."""
    find = ctypes.util.find_library

    def find_library(name: str) -> str | None:
        from reportgen.pango import loads_by_linux_name

        return None if re.search("gobject|pango|harfbuzz|fontconfig", name) and loads_by_linux_name() else find(name)

    ctypes.util.find_library = find_library


def defer_unused_numpy() -> None:
    """They still load if they are used."""
    import numpy as np

    for part in UNUSED_PARTS:
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, part, module)
