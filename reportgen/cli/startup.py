"""A saving on imports that only the command may make, since the process is its own."""

import importlib.util
import sys

# SciPy imports every part of NumPy. These take a sixth of a small run, and nothing here uses them.
UNUSED_PARTS = ("f2py", "testing")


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
