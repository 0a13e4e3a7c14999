"""What a report's page holds, packed or not."""

from echo_orchestrator.report.packing import unpack


def page_text(run):
    lines = (run / "report.html").read_bytes().splitlines(keepends=True)
    return b"".join(unpack(line) or line for line in lines).decode()
