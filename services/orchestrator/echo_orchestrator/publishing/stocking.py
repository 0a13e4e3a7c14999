"""A rerun's first step, in the orchestrator's container: finds the games that the run names."""

import sys
from pathlib import Path

from echo_core.errors import EchoError
from echo_orchestrator.commands.terminal import say
from echo_orchestrator.folder import Run

if __name__ == "__main__":
    try:
        run = Run.open(Path(sys.argv[1]))
        run.exam.fetch(run.read_items)
    except EchoError as error:
        say(f"Error: {error}", error=True)
        sys.exit(error.exit_code)
