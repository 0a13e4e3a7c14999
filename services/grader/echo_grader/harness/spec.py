"""An instance as the harness takes it. Its own `make_test_spec` needs the network, for scripts
that only serve to build images."""

import shlex
from typing import Any

from swebench.harness.constants import END_TEST_OUTPUT, MAP_REPO_VERSION_TO_SPECS, START_TEST_OUTPUT
from swebench.harness.log_parsers import MAP_REPO_TO_PARSER
from swebench.harness.log_parsers.python import parse_log_pytest
from swebench.harness.test_spec.create_scripts import make_eval_script_list
from swebench.harness.test_spec.test_spec import TestSpec
from swebench.harness.utils import get_modified_files

from echo_core.errors import InputError
from echo_core.harness import Instance
from echo_core.patches import by_file, with_last_newline


def make_spec(instance: Instance) -> Any:
    if instance.test_command:
        # Grading looks both up by repository, and the practice ones are new to it.
        MAP_REPO_TO_PARSER.setdefault(instance.repo, parse_log_pytest)
        versions = MAP_REPO_VERSION_TO_SPECS.setdefault(instance.repo, {})
        versions.setdefault(instance.version, {"test_cmd": instance.test_command})
    settings = MAP_REPO_VERSION_TO_SPECS.get(instance.repo, {}).get(instance.version)
    if settings is None:
        raise InputError(
            f"The harness does not know {instance.repo} {instance.version}. Use the pinned data."
        )
    if instance.test_command:
        script = _own_script(instance.test_command, instance.test_patch)
    else:
        script = make_eval_script_list(
            instance.model_dump(),
            settings,
            "testbed",
            "/testbed",
            instance.base_commit,
            instance.test_patch,
        )
    return TestSpec(
        instance_id=instance.instance_id,
        repo=instance.repo,
        version=instance.version,
        repo_script_list=[],
        env_script_list=[],
        eval_script_list=script,
        arch="x86_64",
        FAIL_TO_PASS=list(instance.fail_to_pass),
        PASS_TO_PASS=list(instance.pass_to_pass),
        language="py",
        docker_specs=settings.get("docker_specs", {}),
        namespace="swebench",
    )


def _own_script(test_command: str, test_patch: str) -> list[str]:
    """If the hidden tests cannot be put in place, it ends before the markers."""
    return [
        "exec 2>&1",  # on one stream, the markers cannot overtake the tests' output
        "sleep 0.5",  # the SDK loses output that arrives together with Docker's reply
        "cd /testbed || exit",
        "git status --short",
        *(f"rm -rf -- {shlex.quote(path)}" for path, _ in by_file(test_patch)),
        *(f"git checkout HEAD -- {shlex.quote(path)}" for path in get_modified_files(test_patch)),
        f"git apply -v - <<'END_OF_TEST_PATCH' || exit\n{with_last_newline(test_patch)}"
        "END_OF_TEST_PATCH",
        f": '{START_TEST_OUTPUT}'",
        test_command,
        f": '{END_TEST_OUTPUT}'",
    ]
