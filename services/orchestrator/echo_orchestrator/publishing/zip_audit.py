"""The whole audit of a folder or a zip: its run, what lies around it, and whose it must be."""

from pathlib import Path

from echo_core.digests import digest
from echo_core.errors import AuditError
from echo_orchestrator.publishing import archive, gated, pages
from echo_orchestrator.runs.audit import Audit
from echo_orchestrator.runs.preregistration import statement
from echo_orchestrator.runs.seal import Seal

AROUND = {pages.README, "ATTRIBUTION.md", "compose.yaml", "rerun.sh"}


async def audit(
    folder: Path, outer: Seal | None, *, signer: str | None = None, frozen: str | None = None
) -> Audit:
    """Takes what `archive.opened` gave. Raises AuditError on a fault, or another signer or plan."""
    audited = await gated.audit(folder, outer)
    if signer is not None:
        _check_signer(signer, "run", audited.seal)
    if signer is not None and outer:
        _check_signer(signer, "zip", outer)
    if frozen is not None:
        _check_frozen(frozen, audited)
    return _with_its_zip(audited, outer) if outer else audited


def _with_its_zip(audited: Audit, outer: Seal) -> Audit:
    known = AROUND | (gated.STAND_INS if gated.is_split(outer) else set())
    for name in sorted(outer.files.keys() - known):
        if not name.startswith(f"{archive.RUN}/"):
            raise AuditError(f"The kit publishes no such file: {name}.")
    if pages.README not in outer.files:
        raise AuditError(f"{pages.README} is missing.")
    if audited.differences or pages.opens_truly(
        audited.run.folder.with_name(pages.README), audited
    ):
        return audited
    return audited.differing(f"{pages.README} does not open with the run's own result.")


def _hexadecimal(given: str) -> str:
    return given.strip().lower().removeprefix("sha256:")


def _check_signer(expected: str, what: str, seal: Seal) -> None:
    if _hexadecimal(expected) != _hexadecimal(seal.signer):
        raise AuditError(
            f"The {what} is signed by {seal.signer}, and --signer names {expected[:100]!r}. "
            "All 64 digits must match."
        )


def _check_frozen(expected: str, audited: Audit) -> None:
    if not (kept := audited.statement):
        raise AuditError("--frozen names a frozen plan, and this run keeps none.")
    if _hexadecimal(expected) != digest(kept):
        raise AuditError(
            f"The run keeps the frozen plan {digest(kept)}, and --frozen names "
            f"{expected[:100]!r}. All 64 digits must match."
        )
    for host in audited.hosts:
        for found in statement.differences(kept, audited.run.frozen.science, host.source_sha256):
            raise AuditError(f"The run keeps that frozen plan, but departs from it: {found}.")
