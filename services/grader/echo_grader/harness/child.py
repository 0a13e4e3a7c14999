"""Runs the official `run_instance` on the request in the working folder."""

import contextlib
import os
import shutil
import sys
import threading
import uuid
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from echo_core.harness import Evaluation
from echo_core.patches import with_last_newline
from echo_core.workspace import CAPABILITIES
from echo_grader.harness.evaluating import REQUEST_FILE, SETUP_S

LABEL = "echo-exam.evaluation"
MEMORY = "8g"
MAX_PROCESSES = 4096
DOCKER_TIMEOUT_S = 120


class ConfinedDocker:
    """The Docker client that the harness gets: one image, no pulls, and a container with limits."""

    def __init__(self, evaluation: Evaluation, image_id: str) -> None:
        import docker

        self._client = docker.from_env(timeout=DOCKER_TIMEOUT_S)
        self._evaluation = evaluation
        self._image_id = image_id
        self.images = SimpleNamespace(get=lambda _: None)  # the service has found it already
        self.containers = SimpleNamespace(create=self._create)

    def _create(self, *, name: str, user: str, **_: object) -> Any:
        instance, network = self._evaluation.instance, self._evaluation.network
        container = self._client.containers.create(
            self._image_id,
            name=name,
            user=user,
            cap_drop=["ALL"],
            cap_add=CAPABILITIES,
            # It lives while this process holds its input, however this process ends.
            entrypoint=["timeout", str(self._evaluation.timeout_s + SETUP_S), "cat"],
            stdin_open=True,
            detach=False,
            auto_remove=True,
            network_mode="bridge" if network else "none",
            # A proxy's address may hold the user's password.
            use_config_proxy=network,
            # Official scripts install the project again, and go on if pip gives up.
            environment={} if network else {"PIP_RETRIES": "0"},
            mem_limit=MEMORY,
            memswap_limit=MEMORY,
            pids_limit=MAX_PROCESSES,
            security_opt=["no-new-privileges"],
            labels={LABEL: instance.instance_id},
        )
        self._input = container.attach_socket(params={"stdin": 1, "stream": 1})

        def remove(**_: object) -> None:
            with contextlib.suppress(OSError):  # it may be going by itself
                self._client.api.remove_container(container.id, force=True, v=True)

        exec_run = container.exec_run

        def run_unless_kill(command: str, **options: object) -> Any:
            return None if command.startswith("kill ") else exec_run(command, **options)

        # After a timeout or a failed stop, the harness kills a process by its number in another
        # namespace, with a program that not every image has. Removal ends them all.
        container.exec_run = run_unless_kill
        container.stop = container.remove = remove
        return container


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(Path.cwd(), ignore_errors=True)
    os._exit(1)


def main(image_id: str) -> None:
    evaluation = Evaluation.model_validate_json(Path(REQUEST_FILE).read_bytes())
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    from swebench.harness.run_evaluation import run_instance

    from echo_grader.harness.spec import make_spec

    prediction = {
        "instance_id": evaluation.instance.instance_id,
        "model_name_or_path": "echo-exam",
        "model_patch": with_last_newline(evaluation.patch),
    }
    run_instance(
        make_spec(evaluation.instance),
        prediction,
        rm_image=False,
        force_rebuild=False,
        client=ConfinedDocker(evaluation, image_id),
        run_id=uuid.uuid4().hex,
        timeout=evaluation.timeout_s,
    )


if __name__ == "__main__":
    main(sys.argv[1])
