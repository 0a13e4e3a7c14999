"""Makes Python import a copy of the project, though its environment has the original installed.

A check in a copy finds this file on its PYTHONPATH. It runs in the project's own Python, which
may be old, and after the `.pth` files of editable installs have done their work.
"""

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def moved(path: str) -> str:
    original, real = os.environ["ECHO_GUARD_ORIGINAL"], os.path.realpath(path) + "/"
    if not real.startswith(original + "/") or "/site-packages/" in real:
        return path
    return os.environ["ECHO_GUARD_COPY"] + real[len(original) : -1]


class Redirect:
    """Stands before the finders by which some editable installs know their packages."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec and spec.has_location and spec.origin and moved(spec.origin) != spec.origin:
                return importlib.util.spec_from_file_location(name, moved(spec.origin))
            if spec:
                return spec
        return None


if __name__ == "sitecustomize":
    sys.path[:] = [moved(p) for p in sys.path if p + "/sitecustomize.py" != __file__]
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder) + 1, Redirect())
    with contextlib.suppress(OSError):
        os.close(os.open(os.environ["ECHO_GUARD_LOADED"], os.O_CREAT))
    this = sys.modules.pop(__name__)
    with contextlib.suppress(ImportError):
        importlib.import_module(__name__)  # the one that this stands before
    sys.modules.setdefault(__name__, this)
