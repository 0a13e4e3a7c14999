"""The statement that `freeze` signs, and how a run stands against it."""

from collections.abc import Iterator

from echo_core.digests import digest
from echo_core.errors import AuditError
from echo_orchestrator.ledger.terms import Standing
from echo_orchestrator.plan import FrozenPlan, Science, Signed, Statement
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.differences import between

SHOWN_DIGITS = 12


def signed(statement: Statement) -> Signed:
    return Signed(statement=statement, signature=seal.sign(statement))


def holds(kept: Signed) -> bool:
    return seal.is_signed(kept.statement, kept.statement.public_key, kept.signature)


def signer(statement: Statement) -> str:
    return seal.fingerprint(bytes.fromhex(statement.public_key))


def declarations(statement: Statement) -> Iterator[str]:
    """What a report says of the statement, whether or not its run kept to it."""
    yield f"The frozen plan has the digest {digest(statement)}, signed by {signer(statement)}."
    if dev := statement.dev_run:
        yield (
            f"It rests on a run of {dev.plan} on its {dev.split} split, whose report has the "
            f"sha256 {dev.report_sha256}."
        )
    else:
        yield "The dev run that it rests on: none."
    if statement.earlier_runs:
        runs = counted(statement.earlier_runs, "run")
        yield f"Before it was frozen, its signer had begun {runs} on these very items, or on some."
    for change in statement.changes:
        yield f"Frozen with this change to the plan as written: {change}"


def differences(statement: Statement, now: Science, source_sha256: str) -> Iterator[str]:
    then = statement.science
    for found in between(now.plan, then.plan):
        yield f"{found.place}: {found.new}, in place of the frozen {found.old}"
    if now.items_sha256 != then.items_sha256:
        yield _instead("the items' sha256", now.items_sha256, then.items_sha256)
    for name in sorted(now.data_sha256.keys() | then.data_sha256.keys()):
        if (new := now.data_sha256.get(name)) != (old := then.data_sha256.get(name)):
            yield _instead(f"the sha256 of {name}", new, old)
    if source_sha256 != statement.source_sha256:
        yield _instead("the kit's source", source_sha256, statement.source_sha256)


def check(frozen: FrozenPlan) -> None:
    """Raises AuditError unless the statement that a run keeps bears out its standing."""
    if not (kept := frozen.preregistration):
        return
    if not holds(kept):
        raise AuditError(f"{files.PLAN}: the frozen plan's signature does not match it.")
    statement = kept.statement
    if not any(digest(statement) in line for line in frozen.declarations):
        raise AuditError(f"{files.PLAN} declares another frozen plan than the one that it keeps.")
    found = list(differences(statement, frozen.science, statement.source_sha256))
    if found and frozen.standing in (Standing.PREREGISTERED, Standing.REPRODUCTION):
        raise AuditError(
            f"{files.PLAN} stands as {frozen.standing}, but is not what was frozen: {found[0]}."
        )


def _instead(what: str, new: str | None, old: str | None) -> str:
    new, old = ((sha256 or "none")[:SHOWN_DIGITS] for sha256 in (new, old))
    return f"{what}: {new}, in place of the frozen {old}"
