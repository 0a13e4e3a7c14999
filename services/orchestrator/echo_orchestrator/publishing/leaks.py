"""Refuses to publish a key or a user's own documents. A message names them, and quotes neither."""

import base64
import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from echo_core.errors import InputError
from echo_core.firewall import LEFT_OUT
from echo_core.folders import config_dir
from echo_orchestrator.publishing.attribution import WIKIPEDIA, extracts_in
from echo_orchestrator.report import packing
from echo_orchestrator.report.text import listed, some
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs.folder import Run

NAMED_DOCUMENTS = 20
MIN_KEY_BYTES = 12
"""Shorter values are stand-ins such as `none`, which ordinary text holds too."""
MAX_KEY_BYTES = 8192
CHUNK_BYTES = 2**24
KEY_VARIABLE = re.compile(r"\w+_API_KEY|(HF|HUGGING_FACE_HUB|ECHO(_\w+)?)_TOKEN")
FILE_VARIABLE = re.compile(r"\w+_KEY_FILE|HF_TOKEN_PATH|ECHO(_\w+)?_TOKEN_FILE")
SHAPES = {
    "an OpenRouter key": rb"sk-or-v1-[0-9a-f]{32}",
    "an OpenAI or Anthropic key": rb"sk-(?:(?:proj|svcacct|admin|ant)-[\w-]{40}|[A-Za-z0-9]{40})",
    "a Hugging Face token": rb"hf_[A-Za-z0-9]{34}",
    "a GitHub token": rb"g(?:h[pousr]_[A-Za-z0-9]{36}|ithub_pat_\w{60})",
    "an AWS key": rb"AKIA[A-Z2-7]{16}\b(?<!EXAMPLE)",
    "a Google key": rb"AIza[\w-]{35}",
    "a Slack token": rb"xox[abprs]-\d+-[\w-]{20}",
    "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----",
}


def quoted_documents(run: Run) -> list[str]:
    """If it searched the user's own sources, the pages that it quotes: by a file's name if they
    have one, and those that link to Wikipedia last."""
    found = extracts_in(run.folder) if run.exam.documents() else set()
    ordered = sorted(found, key=lambda page: (bool(WIKIPEDIA.match(page[1])), page))
    names = (unquote(url) if url and "://" not in url else title for title, url in ordered)
    return list(dict.fromkeys(names))


def refuse_documents(run: Run) -> None:
    if quoted := quoted_documents(run):
        raise InputError(
            f"This run holds extracts from your own documents ({listed(run.exam.documents())}), so "
            f"nothing was published. It quotes: {some(quoted, NAMED_DOCUMENTS)}. An extract holds "
            "whatever stood near an answer. Read them in report.html, with the names of any files "
            "left out, and if all may be public, add --include-documents."
        )
    for name in (files.PLAN, files.ORIGINAL_PLAN):
        if (run.folder / name).exists() and (own := Run.open(run.folder, name).exam.plan.confides):
            raise InputError(
                f"This run's plan holds {own}. So nothing was published. If that may be public, "
                "add --include-documents."
            )
    if any(line.startswith(LEFT_OUT) for line in run.frozen.declarations):
        raise InputError(
            "This run's report names files that were left out of your own documents, so nothing "
            "was published. If those names may be public, add --include-documents."
        )


def refuse_keys(folder: Path) -> None:
    signs = [(what, re.escape(key)) for what, key in _own_keys() if len(key) >= MIN_KEY_BYTES]
    signs += [(f"what looks like {what}", shape) for what, shape in SHAPES.items()]
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        for text in _texts_in(path):
            if found := next((what for what, sign in signs if re.search(sign, text)), None):
                raise InputError(
                    f"{path.relative_to(folder)} holds {found}, so nothing was published. A sealed "
                    "run cannot be edited: keep it private, and run again without the key in it."
                )


def _texts_in(path: Path) -> Iterator[bytes]:
    """Chunks that overlap, and what a page holds compressed."""
    text = b""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            text = text[-MAX_KEY_BYTES:] + chunk
            yield text
        if path.name == files.REPORT_HTML:
            file.seek(0)
            yield from filter(None, map(packing.unpack, file))


def _own_keys() -> Iterator[tuple[str, bytes]]:
    env, home = os.environ, Path.home()
    hub = env.get("HF_HOME") or Path(env.get("XDG_CACHE_HOME") or home / ".cache", "huggingface")
    paths = {
        "your OpenRouter key": Path(
            env.get("XDG_CONFIG_HOME") or home / ".config", "openrouter/key"
        ),
        "your Hugging Face token": Path(hub, "token"),
    }
    for name, value in env.items():
        if KEY_VARIABLE.fullmatch(name):
            yield f"the key in {name}", os.fsencode(value.strip())
        elif FILE_VARIABLE.fullmatch(name):
            paths[f"the key in the file that {name} names"] = Path(value)
    for what, path in paths.items():
        with contextlib.suppress(OSError):  # what cannot be read here was sent nowhere
            yield what, path.expanduser().read_text("utf-8-sig", "replace").strip().encode()
    for path in config_dir().glob("*.key"):
        secret = path.read_bytes()
        for form in (secret, secret.hex().encode(), base64.b64encode(secret).rstrip(b"=")):
            yield f"your signing secret {path.name}", form
