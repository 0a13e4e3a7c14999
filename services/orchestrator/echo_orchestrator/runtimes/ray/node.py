"""The nodes' image starts here: `ray start` with the given flags, quiet and in the foreground."""

import os
import socket
import sys
import tempfile
from pathlib import Path

from echo_orchestrator.runtimes.ray.quiet import QUIET, home_for_a_node


def main(flags: list[str]) -> None:
    if not any(flag.startswith("--node-ip-address") for flag in flags):
        flags.append(f"--node-ip-address={socket.gethostbyname(socket.gethostname())}")
    if "--head" in flags:
        flags.insert(0, "--include-dashboard=false")
    env = os.environ | QUIET | home_for_a_node(Path(tempfile.mkdtemp()))
    start = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *flags]
    os.execve(sys.executable, start, env)


if __name__ == "__main__":
    main(sys.argv[1:])
