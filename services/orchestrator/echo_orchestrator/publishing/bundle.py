"""Puts a publication together. Nothing reaches the user's folder until all of it is ready."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from echo_core import __version__
from echo_core.errors import AuditError, InputError
from echo_orchestrator.ledger.book import Book
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.provenance import Runtime
from echo_orchestrator.publishing import archive, compose_file, gated, pages, shipping, weights
from echo_orchestrator.publishing.attribution import quoted_pages
from echo_orchestrator.publishing.leaks import quoted_documents, refuse_documents, refuse_keys
from echo_orchestrator.report.text import split_spec
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history, seal
from echo_orchestrator.runs.accounts import on_record
from echo_orchestrator.runs.audit import Audit, audit, check_files
from echo_orchestrator.runs.preflight import models_of
from echo_orchestrator.runs.sealed import SealedRun, require_outside

NOT_CONFIRMED = (
    "The audit did NOT CONFIRM this run, which another release made. The zip says so, and "
    "`echo-exam audit` says more."
)


@dataclass
class Publication:
    zip: Path
    images: dict[str, str] = field(default_factory=dict)
    """By service: the name by registry digest, or the id of an image in an archive."""
    archives: list[Path] = field(default_factory=list)
    private: Path | None = None
    """A gated bank's text, which the zip leaves out."""


def publish(
    folder: Path,
    registry: str | None,
    out: Path,
    tell: Callable[[str], None],
    *,
    include_documents: bool = False,
) -> Publication:
    registry = shipping.checked_registry(registry) if registry else None
    require_outside(out, folder)
    audited = _audit(folder)
    tell("The audit passed." if audited.confirmed else NOT_CONFIRMED)
    if not include_documents:
        refuse_documents(audited.run)
    stem = re.sub(r"[^\w.-]|^[.-]", "_", folder.resolve().name, flags=re.ASCII)[:100]
    name = f"{stem}-{audited.seal.signature[:8]}"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as scratch:
        made = Publication(Path(scratch, f"{name}.zip").absolute())
        _assemble(made, SealedRun.open(folder), audited, registry, tell)
        archives = [path.replace(out / path.name) for path in made.archives]
        private = made.private.replace(out / made.private.name) if made.private else None
        return Publication(made.zip.replace(out / made.zip.name), made.images, archives, private)


def _audit(folder: Path) -> Audit:
    try:
        return asyncio.run(audit(folder))
    except AuditError as error:
        raise AuditError(f"The audit FAILED, so nothing was published. {error}") from error


def _assemble(
    made: Publication,
    earlier: SealedRun,
    audited: Audit,
    registry: str | None,
    tell: Callable[[str], None],
) -> None:
    stage = made.zip.with_name("files")
    copy = stage / archive.RUN
    for name in (*audited.seal.files, files.SEAL):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(earlier.run.folder / name, copy / name)
    check_files(copy, audited.seal)
    refuse_keys(stage)
    with reading(copy / files.RECEIPTS) as journal:
        book = journal.book
    attribution = {"pages": quoted_pages(copy), "withheld": False}
    if earlier.run.exam.gated:
        made.private = _set_aside(copy, made.zip, attribution)
        gated.refuse_quotes(stage, earlier.run)  # before any image is pushed
        attribution = {"pages": [], "withheld": True}
    runtime, models = audited.host.runtime, weights.local_weights(book.quotes)
    facts = _facts(earlier, audited, book) | {"name": made.zip.stem, "made": made, "models": models}
    reads = facts["reads"] = "firewall" in runtime.images and earlier.run.exam.plan.reads
    variables = {model.key_variable for model in models_of(earlier.run.exam)}
    keys = facts["key_variables"] = sorted(filter(None, variables))
    if runtime.images:
        _ship(made, runtime, models, registry, tell)
        project = compose_file.derive(runtime, made.images, models, reads=reads, key_variables=keys)
        (stage / "compose.yaml").write_text(compose_file.dump(project), "utf-8")
        if "workspace" not in runtime.images:  # README.md says why
            script = facts | {"project": project, "original": compose_file.ORIGINAL}
            pages.write(stage / "rerun.sh", script)
    pages.write(stage / "ATTRIBUTION.md", attribution)
    pages.write(stage / pages.README, facts)
    seal.write(stage, receipts=audited.seal.receipts)
    refuse_keys(stage)
    archive.write(stage, made.zip)


def _set_aside(copy: Path, public: Path, attribution: dict[str, Any]) -> Path:
    stage, target = public.with_name("private"), public.with_stem(f"PRIVATE-{public.stem}")
    gated.split(copy, stage / archive.RUN)
    (stage / gated.FOLDER).mkdir()
    pages.write(stage / archive.PRIVATE_CREDITS, attribution)
    archive.write(stage, target)
    target.chmod(0o600)
    return target


def _ship(
    made: Publication,
    runtime: Runtime,
    models: list[weights.Weights],
    registry: str | None,
    tell: Callable[[str], None],
) -> None:
    images = dict(runtime.images)
    shipping.require_present(images)
    converted = [model for model in models if model.converted]
    if converted and "relay" in images:
        tell("Making the weights' image…")
        images[compose_file.WEIGHTS] = weights.build_image(converted, images["relay"])
    for name, image in images.items():
        tell(f"{'Pushing' if registry else 'Saving'} the {name} image…")
        if registry:
            made.images[name] = shipping.push(name, image, registry)
        else:
            made.archives.append(made.zip.with_name(f"{made.zip.stem}-{name}.tar"))
            made.images[name] = shipping.save(image, made.archives[-1])


def _facts(earlier: SealedRun, audited: Audit, book: Book) -> dict[str, Any]:
    try:
        earlier.recall(earlier.run.exam.again)
        obstacle = None
    except InputError as error:
        obstacle = "Its extracts are incomplete." if earlier.run.exam.gated else str(error)
    return {
        "audit": audited,
        "host": audited.host,
        "version": __version__,
        "documents": earlier.run.exam.documents() if quoted_documents(earlier.run) else (),
        "paid": bool(book.spent_usd) or any(not quote.price.free for quote in book.quotes.values()),
        "served": [spec for spec in book.quotes if split_spec(spec)[1]],
        "mixed": any(host != audited.host for host in audited.hosts),
        "plays_games": "games" in earlier.run.exam.services(),
        "obstacle": obstacle,
        "on_record": list(on_record(earlier.run.exam.plan)),
        "access": earlier.run.exam.access,
        "others": history.others(earlier.run),
    }
