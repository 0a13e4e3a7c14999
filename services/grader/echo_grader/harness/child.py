"""Runs the official `run_instance` on the request in the working folder.

The kit takes over two of its steps: reading the tests' output, and grading it.
"""

import contextlib
import os
import shutil
import sys
import threading
import time
import uuid
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from echo_core.harness import Evaluation, Fault
from echo_core.patches import with_last_newline
from echo_core.workspace import CAPABILITIES
from echo_grader.harness import rules
from echo_grader.harness.evaluating import REQUEST_FILE, SETUP_S

LABEL = "echo-exam.evaluation"
MEMORY = "8g"
MAX_PROCESSES = 4096
DOCKER_TIMEOUT_S = 120
MAX_OUTPUT_BYTES = 50_000_000
APPLY_COMMANDS = ["git apply --verbose", "patch --batch --forward --fuzz=5 -p1 -i"]
"""The harness's own leave half a patch behind for the next, and may apply one in reverse."""


class ConfinedDocker:
    """The Docker client that the harness gets: one image, no pulls, and a container with limits."""

    def __init__(self, evaluation: Evaluation, image_id: str) -> None:
        import docker

        self._client = docker.from_env(timeout=DOCKER_TIMEOUT_S)
        self._evaluation = evaluation
        self._image_id = image_id
        self._tested = False
        self.fault: Fault | None = None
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

        def run_as_text(command: str, **options: object) -> Any:
            if self._tested:  # only a look at the files follows, and they may be gone
                return SimpleNamespace(exit_code=0, output=b"")
            code, output = exec_run(command, **options)
            return SimpleNamespace(exit_code=code, output=output.decode(errors="replace").encode())

        container.exec_run = run_as_text
        # After a failed stop, the harness kills a process by its number in another namespace.
        container.stop = container.remove = remove
        return container

    def run_tests(self, container: Any, command: str, timeout_s: int) -> tuple[str, bool, float]:
        """As the harness's `exec_run_with_timeout`, but whatever happens is graded."""
        from docker.errors import NotFound

        def stop(fault: Fault) -> None:
            self.fault = self.fault or fault
            container.remove()

        self._tested = True
        api, output, started = self._client.api, bytearray(), time.monotonic()
        job = api.exec_create(container.id, command)
        alarm = threading.Timer(timeout_s, stop, ["timeout"])
        alarm.start()
        try:
            for chunk in api.exec_start(job, stream=True):
                output += chunk
                if len(output) > MAX_OUTPUT_BYTES:
                    stop("flood")
                    break
            while not self.fault and (state := api.exec_inspect(job))["Running"]:
                time.sleep(0.05)
            if not self.fault and state["ExitCode"]:
                stop("killed")
        except NotFound:  # the container has ended
            stop("killed")
        finally:
            alarm.cancel()
        return output.decode(errors="replace"), False, time.monotonic() - started


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(Path.cwd(), ignore_errors=True)
    os._exit(1)


def main(image_id: str) -> None:
    evaluation = Evaluation.model_validate_json(Path(REQUEST_FILE).read_bytes())
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    from swebench.harness import run_evaluation

    from echo_grader.harness import spec

    instance, docker = spec.mended(evaluation.instance), ConfinedDocker(evaluation, image_id)

    def report(*, test_log_path: Path, **_: object) -> dict[str, object]:
        log = test_log_path.read_text("utf-8")
        graded = rules.grade(instance, log, spec.parser(instance), docker.fault)
        return {instance.instance_id: graded.model_dump()}

    run_evaluation.GIT_APPLY_CMDS = APPLY_COMMANDS
    run_evaluation.exec_run_with_timeout = docker.run_tests
    run_evaluation.get_eval_report = report
    prediction = {
        "instance_id": instance.instance_id,
        "model_name_or_path": "echo-exam",
        "model_patch": with_last_newline(evaluation.patch),
    }
    run_evaluation.run_instance(
        spec.make_spec(instance),
        prediction,
        rm_image=False,
        force_rebuild=False,
        client=docker,
        run_id=uuid.uuid4().hex,
        timeout=evaluation.timeout_s,
    )


if __name__ == "__main__":
    main(sys.argv[1])
