"""A rerun's first step, in the orchestrator's container: finds the games that the run names.

A zip's script calls this in the images of whichever release made the run, so it keeps its name.
"""

import sys
from pathlib import Path

from echo_core.errors import EchoError
from echo_orchestrator.report.text import one_line
from echo_orchestrator.runs.folder import Run

if __name__ == "__main__":
    try:
        run = Run.open(Path(sys.argv[1]))
        run.exam.fetch(run.read_items)
    except EchoError as error:
        print(f"Error: {one_line(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
