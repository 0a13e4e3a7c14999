"""One evaluation, in a child process: the harness writes to its working folder, and never ends
its threads."""

import asyncio
import contextlib
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from echo_core import extras
from echo_core.harness import Evaluated, Evaluation
from echo_core.messages import Failed
from echo_grader.harness import logs

REQUEST_FILE = "evaluation.json"
SETUP_S = 300
"""The time that an evaluation may take beside its tests."""
CHILD_ENV = {"HF_HUB_OFFLINE": "1", "PYTHONUTF8": "1", "PYTHON_DOTENV_DISABLED": "1"}


async def evaluate(evaluation: Evaluation) -> Evaluated | Failed:
    image = await asyncio.to_thread(_inspect, evaluation.instance.image)
    if isinstance(image, Failed):
        return image
    try:
        with tempfile.TemporaryDirectory(prefix="echo-harness-") as scratch:
            await _run_child(evaluation, image["Id"], Path(scratch))
            written = logs.read(Path(scratch))
    except TimeoutError:
        message = f"The harness did not end in {evaluation.timeout_s + SETUP_S} s. Check Docker."
        return Failed(cause="timeout", message=message, remedy="skip")
    except OSError as error:
        message = f"The harness could not start: {error.strerror}. Check the temporary folder."
        return Failed(cause="harness_error", message=message, remedy="retry")
    report = logs.verdict(evaluation, written)
    if isinstance(report, Failed):
        return report
    return Evaluated(
        resolved=report.resolved,
        harness=version("swebench"),
        image_id=image["Id"],
        image_digests=tuple(sorted(image["RepoDigests"] or ())),
        logs={
            "run_instance.log": logs.bounded(written.harness),
            "test_output.txt": logs.bounded(written.tests),
            "report.json": written.report,
        },
        offline=evaluation.offline,
        rules=report.rules,
        fault=report.fault,
    )


def _inspect(name: str) -> dict[str, Any] | Failed:
    if not extras.installed("swebench"):
        message = f"The harness is not installed. {extras.how_to_install('swebench')}"
        return Failed(cause="no_harness", message=message, remedy="stop")
    import docker

    down = Failed(
        cause="docker_down",
        message="The harness cannot reach Docker. Check DOCKER_HOST, and that `docker info` works.",
        remedy="retry",
    )
    scheme, _, address = os.environ.get("DOCKER_HOST", "").partition("://")
    if scheme == "unix" and not Path(address).exists():
        return down
    try:
        with contextlib.closing(docker.from_env()) as client:
            return dict(client.api.inspect_image(name))
    except (docker.errors.DockerException, OSError) as error:
        if isinstance(error, docker.errors.APIError) and error.is_client_error():
            message = f"Docker has no image {name}. Resume the run, which fetches what is missing."
            return Failed(cause="missing_image", message=message, remedy="skip")
        return down


async def _run_child(evaluation: Evaluation, image_id: str, folder: Path) -> None:
    """The child ends when its standard input closes, and its container ends with it."""
    (folder / REQUEST_FILE).write_text(evaluation.model_dump_json(), "utf-8")
    with (folder / logs.CHILD_LOG).open("wb") as said:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "echo_grader.harness.child", image_id),
            cwd=folder,
            env=os.environ | CHILD_ENV | {"HF_HOME": str(folder)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=said,
        )
    try:
        await asyncio.wait_for(child.wait(), evaluation.timeout_s + SETUP_S)
    finally:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.wait()
