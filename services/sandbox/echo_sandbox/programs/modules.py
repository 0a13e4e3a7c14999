"""What a program may import. The parent loads it all, because a child can open no file."""

import importlib
import os
import random
import sys
from collections.abc import Sequence
from types import ModuleType

NUMPY_ENV = {
    # A thread does not survive a fork, and a child may start none.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # No routine is picked by the processor's model: `argsort` would order ties by it.
    "NPY_ENABLE_CPU_FEATURES": "NONE",
}
LOADED_LATE = (
    *("array", "collections.abc", "contextlib", "inspect", "weakref"),
    *(f"numpy.{part}" for part in ("char", "fft", "ma", "polynomial", "random", "rec", "typing")),
)
"""What the modules, and the parent itself, would load on first use."""


def load(names: Sequence[str]) -> None:
    os.environ.update(NUMPY_ENV)
    for name in (*names, *LOADED_LATE):
        importlib.import_module(name)
    _settle_numpy()


def close() -> None:
    """From here on an import opens no file, and no message tells where a module lies."""
    sys.meta_path.clear()
    for module in sys.modules.values():
        if isinstance(module, ModuleType):  # before Python 3.13, `typing.io` is a class
            vars(module).pop("__file__", None)
            module.__spec__ = None


def _settle_numpy() -> None:
    import numpy as np

    # For `from numpy import *`, which would load the tools for Fortran and for tests.
    vars(np)["__all__"] = [name for name in np.__all__ if name in vars(np)]
    # Chance repeats too, and the kernel is not asked for it.
    np.random.seed(0)
    vars(sys.modules["numpy.random.bit_generator"])["randbits"] = random.Random(0).getrandbits
    # The first sum of large temporaries loads a library, and the first product maps a buffer.
    large = np.ones((200, 200))
    (large * 2 + 1) @ large
