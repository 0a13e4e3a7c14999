"""The service's end of the programs' warm parent."""

import contextlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from echo_core.errors import Unavailable
from echo_core.sandbox import CPU_S, IMPORTS, MEMORY_BYTES
from echo_sandbox.warm_parent import WarmParent

START_S = 20
"""For the parent to start or answer, and for a child to become ready."""

PARENT = (
    # As `-I -S`, but `-I` would ignore the hash seed.
    *(sys.executable, "-S", "-s", "-P", "-Xutf8", "-c"),
    "import sys; sys.path += input().split('\\0')\n"
    "from echo_sandbox.programs.parent import serve\n"
    f"serve(memory_bytes={MEMORY_BYTES}, cpu_s={CPU_S}, imports={IMPORTS})",
)


class Unconfined(Unavailable):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"This machine cannot confine foreign code, so none is run: {cause}. Use `--runtime "
            "compose`, with images for the machine's own processor."
        )


class Interrupted(Unavailable):
    """The job ended through no fault of its program."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The sandbox lost a job: {cause}. Run it again.")


class Parent(WarmParent):
    def __init__(self) -> None:
        if sys.platform != "linux":
            raise Unconfined("seccomp needs Linux")
        super().__init__(PARENT, {}, START_S)
        greeting = self._ask("\0".join(_import_path()) + "\n")
        if "refusal" in greeting:
            self.close()
            raise Unconfined(greeting["refusal"])
        self.layers: tuple[str, ...] = tuple(greeting["layers"])

    def close(self) -> None:
        """The kernel kills the children with their parent."""
        super().close()
        while self.children:
            # As a container's first process, the service inherits them.
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self.children.pop(), 0)

    def _lost(self) -> Interrupted:
        return Interrupted("its parent process ended")


def _import_path() -> list[str]:
    specs = map(find_spec, ("echo_core", "echo_sandbox", "numpy", "pyseccomp"))
    files = [Path(spec.origin).absolute() for spec in specs if spec and spec.origin]
    return [str(file.parents[file.name == "__init__.py"]) for file in files]
