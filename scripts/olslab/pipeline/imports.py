"""Keep SciPy from loading the parts of NumPy that no fit uses."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

lazy import numpy as np

# SciPy copies every attribute of `numpy`, which imports these and, if it is installed, pytest.
UNUSED_NUMPY_SUBMODULES = ("testing", "f2py")


def defer_numpy_submodules() -> None:
    """Make each of UNUSED_NUMPY_SUBMODULES load on first use. Call this before importing SciPy."""
    for name in UNUSED_NUMPY_SUBMODULES:
        spec = None if f"numpy.{name}" in sys.modules else find_spec(f"numpy.{name}")
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
