"""`guard verify`, which shares the server's journal."""

from pathlib import Path

from echo_core.guard import ClaimStatus
from echo_firewall.guard.local.project import open_guard
from echo_firewall.guard.local.running import until_signalled
from echo_firewall.guard.tools import Claim


def verify(root: Path, check: str, base: str | None) -> tuple[str, ClaimStatus]:
    """The end of a failed run's output, and the verdict."""
    guard = open_guard(root)
    guard.declared(check)

    async def verdict() -> tuple[str, ClaimStatus]:
        if base is not None:
            return "", await guard.verify_claim(Claim(type="fixed", check=check, base=base))
        run = await guard.run_check(check)
        output = "" if run.passed else run.output_tail.rstrip() + "\n"
        return output, await guard.verify_claim(Claim(type="tests_pass", check=check))

    return until_signalled(verdict())
