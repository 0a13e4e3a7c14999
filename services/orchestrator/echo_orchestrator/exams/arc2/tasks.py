"""The tasks that a plan can name, and the sample taken from them."""

import json
import os
import tempfile
from pathlib import Path

import httpx

from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_core.folders import cache_dir
from echo_core.proxies import downloader
from echo_orchestrator.exams.arc2.plan import ArcPlan
from echo_orchestrator.exams.arc2.records import Task
from echo_orchestrator.exams.arc2.task_files import in_archive, in_folder
from echo_orchestrator.inputs.datasets import draw
from echo_orchestrator.inputs.samples import LoadedBank, listed
from echo_orchestrator.report.text import counted, plural

REPO = "arcprize/ARC-AGI-2"
COMMIT = "f3283f727488ad98fe575ea6a5ac981e4a188e49"
ARCHIVE_URL = f"https://github.com/{REPO}/archive/{COMMIT}.tar.gz"
FOLDERS = {"exam": "evaluation", "dev": "training"}
PINS = {
    "evaluation": "2f33d9e01f32ad406ccb78e51ca1e0d1c31368071846241a721aa463578318c0",
    "training": "8b20a88183a8e92e27dbd50b6f4e2c1273974500026cce4e1451671786f75ff1",
}
"""Digests of the tasks themselves, since GitHub may pack one commit into different bytes."""
PRACTICE = Path(__file__).with_name("practice")
MAX_DOWNLOAD_BYTES = 32 * 2**20
DOWNLOAD_TIMEOUT_S = 60

_DATA_ADVICE = f"`--data DIR` with a checkout of {REPO} at {COMMIT[:10]}"


def load(
    plan: ArcPlan, *, data_dir: Path | None, sample: Path | None, questions: Path | None
) -> LoadedBank[Task]:
    """The tasks that `sample` lists, or else the plan's own. `questions` replaces the bank."""
    bank = "own" if questions else plan.bank
    if questions:
        whole = _bank(in_folder(questions))
    elif bank == "own":
        raise InputError("The bank `own` needs your tasks. Pass `--questions DIR`.")
    elif bank == "practice":
        whole = _bank(in_folder(PRACTICE))
    elif data_dir:
        whole = _on_disk(data_dir, FOLDERS[plan.split])
    else:
        whole = _published(FOLDERS[plan.split])
    by_id = {task.id: task for task in whole.items}
    if sample:
        ids = listed(sample, bank, plan.split, {plan.split: by_id})
    elif bank != "arc-agi-2":
        ids = list(by_id)
    elif plan.split == "exam":
        ids = draw(by_id, seed=plan.seed, dev=None, exam=plan.exam_size)["exam"]
    else:
        ids = draw(by_id, seed=plan.seed, dev=plan.dev_size, exam=None)["dev"]
    if not ids:
        raise InputError(f"{sample} lists no {plan.split} task. Add some, or change --split.")
    return LoadedBank([by_id[one] for one in ids], whole.sha256, whole.declarations)


def _bank(tasks: list[Task]) -> LoadedBank[Task]:
    """Its digest is of the tasks, however their files were saved."""
    # For these values this is canonical JSON, which `digest` takes seconds to write.
    text = json.dumps(
        [task.model_dump() for task in tasks],
        sort_keys=True,
        separators=(",", ":"),
        ensure_ascii=False,
    )
    return LoadedBank(tasks, sha256(text.encode()))


def _on_disk(data_dir: Path, folder: str) -> LoadedBank[Task]:
    roots = (data_dir / "arc-agi-2", data_dir / "ARC-AGI-2", data_dir)
    names = (f"{folder}.tar.gz", folder, f"data/{folder}")
    try:
        path = next((root / n for root in roots for n in names if (root / n).exists()), None)
    except OSError as error:
        raise InputError(f"Cannot read {data_dir}: {error.strerror}. Check `--data`.") from error
    if path is None:
        raise InputError(
            f"{roots[0] / names[0]} is missing. Pass {_DATA_ADVICE} or with that archive, "
            "or leave `--data` out to fetch the tasks from GitHub."
        )
    found = _bank(in_folder(path) if path.is_dir() else in_archive(path, folder))
    if found.sha256 == PINS[folder]:
        return found
    count = len(found.items)
    declaration = (
        f"The {counted(count, 'task')} in {path.name} (sha256 {found.sha256}) "
        f"{plural('is', count)} not the pinned {folder} tasks of {REPO} at commit {COMMIT[:10]}, "
        "so scores may not be comparable."
    )
    return LoadedBank(found.items, found.sha256, (declaration,))


def _published(folder: str) -> LoadedBank[Task]:
    cached = cache_dir() / "datasets" / f"arc-agi-2-{COMMIT}.tar.gz"
    if cached.is_file():
        return _pinned(cached, folder, f"Delete {cached} and retry")
    url = os.environ.get("ECHO_ARC_URL") or ARCHIVE_URL
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
            fresh = Path(scratch) / cached.name
            _download(url, fresh)
            found = _pinned(fresh, folder, "The download was not kept. Retry")
            fresh.replace(cached)
    except OSError as error:
        raise InputError(
            f"Cannot write to {cached.parent}: {error.strerror}. Set ECHO_CACHE_DIR to a folder "
            f"with room, or pass {_DATA_ADVICE}."
        ) from error
    return found


def _pinned(archive: Path, folder: str, remedy: str) -> LoadedBank[Task]:
    advice = f"{remedy}, or pass {_DATA_ADVICE}."
    try:
        found = _bank(in_archive(archive, folder))
    except InputError as error:
        raise InputError(
            f"The archive of {REPO} is damaged, or holds no sound {folder} tasks. {advice}"
        ) from error
    if found.sha256 != PINS[folder]:
        raise InputError(
            f"The {folder} tasks from {REPO} have sha256 {found.sha256}, not the pinned "
            f"{PINS[folder]}. {advice}"
        )
    return found


def _download(url: str, path: Path) -> None:
    failed = f"Cannot fetch the tasks of {REPO}"
    advice = f"Check the connection, or pass {_DATA_ADVICE}."
    try:
        with (
            downloader(url) as http,
            http.stream("GET", url, follow_redirects=True, timeout=DOWNLOAD_TIMEOUT_S) as reply,
            path.open("wb") as file,
        ):
            if not reply.is_success:
                raise InputError(f"{failed} (HTTP {reply.status_code}). {advice}")
            for chunk in reply.iter_bytes():
                file.write(chunk)
                if file.tell() > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"{failed} (over {MAX_DOWNLOAD_BYTES // 2**20} MiB). {advice}")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"{failed} ({type(error).__name__}). {advice}") from error
