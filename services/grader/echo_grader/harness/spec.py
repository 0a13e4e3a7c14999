"""An instance as the harness takes it. Its own `make_test_spec` needs the network, for scripts
that only serve to build images."""

import re
import shlex
from typing import Any

from swebench.harness.constants import MAP_REPO_VERSION_TO_SPECS
from swebench.harness.log_parsers import MAP_REPO_TO_PARSER
from swebench.harness.log_parsers.python import parse_log_pytest
from swebench.harness.test_spec.create_scripts import make_eval_script_list
from swebench.harness.test_spec.test_spec import TestSpec
from swebench.harness.utils import get_modified_files

from echo_core.errors import InputError
from echo_core.harness import Instance
from echo_core.patches import by_file, with_last_newline
from echo_grader.harness import rules

# What version 5's copy of SWE-bench Verified mends in single instances.
BEFORE_THE_TESTS = {
    "astropy__astropy-8707": ["python -m pip install -q 'pytest<7.2'"],
    "astropy__astropy-8872": ["export SETUPTOOLS_USE_DISTUTILS=stdlib"],
}
NEED_NOT_PASS = {
    "astropy__astropy-7606": {"astropy/units/tests/test_units.py::test_compose_roundtrip[]"},
    "django__django-10097": {
        f"test_{name} (generic_inline_admin.tests.Generic{case}Test)"
        for name, case in [
            ("add", "InlineAdminWithUniqueTogether"),
            ("delete", "InlineAdminWithUniqueTogether"),
            ("no_param", "InlineAdminParameters"),
            ("basic_add_GET", "AdminView"),
            ("basic_edit_GET", "AdminView"),
        ]
    },
}


def mended(instance: Instance) -> Instance:
    dropped = NEED_NOT_PASS.get(instance.instance_id, set())
    kept = tuple(test for test in instance.pass_to_pass if test not in dropped)
    return instance.model_copy(update={"pass_to_pass": kept})


def parser(instance: Instance) -> rules.Parser:
    """The practice repositories are new to the harness, and use pytest."""
    parse = MAP_REPO_TO_PARSER.get(instance.repo, parse_log_pytest)
    return lambda log: parse(log, None)


def make_spec(instance: Instance) -> Any:
    return TestSpec(
        instance_id=instance.instance_id,
        repo=instance.repo,
        version=instance.version,
        repo_script_list=[],
        env_script_list=[],
        eval_script_list=_script(instance),
        arch="x86_64",
        FAIL_TO_PASS=list(instance.fail_to_pass),
        PASS_TO_PASS=list(instance.pass_to_pass),
        language="py",
        docker_specs={},
        namespace="swebench",
    )


def _script(instance: Instance) -> list[str]:
    """The hidden tests replace whatever a patch put in their place, or it ends before them."""
    if instance.test_command:
        # The SDK loses output that arrives together with Docker's reply.
        setup = ["sleep 0.5", "cd /testbed || exit", "git status --short"]
        base, test_command = "HEAD", instance.test_command
    else:
        base, (setup, test_command) = instance.base_commit, _official(instance)
    patch = with_last_newline(instance.test_patch)
    written = [path for path, _ in by_file(patch)] + re.findall(r"(?m)^rename to (.+)", patch)
    return [
        "exec 2>&1",  # on one stream, the markers cannot overtake the tests' output
        *setup,
        *(f"rm -rf -- {shlex.quote(path)}" for path in written),
        *(f"git checkout {base} -- {shlex.quote(path)}" for path in get_modified_files(patch)),
        f"git apply -v - <<'END_OF_TEST_PATCH' || exit\n{patch}END_OF_TEST_PATCH",
        *BEFORE_THE_TESTS.get(instance.instance_id, ()),
        f": '{rules.START_MARKER}'",
        test_command,
        "tests_exit_code=$?",
        f": '{rules.END_MARKER}'",
        f'echo "{rules.EXIT_MARKER}: $tests_exit_code"',
    ]


def _official(instance: Instance) -> tuple[list[str], str]:
    """The harness's own steps up to the hidden tests, and its test command."""
    settings = MAP_REPO_VERSION_TO_SPECS.get(instance.repo, {}).get(instance.version)
    if settings is None:
        raise InputError(
            f"The harness does not know {instance.repo} {instance.version}. Use the pinned data."
        )
    *setup, _reset, _apply, _start, test_command, _end, _reset_again = make_eval_script_list(
        instance.model_dump(),
        settings,
        "testbed",
        "/testbed",
        instance.base_commit,
        instance.test_patch,
    )
    return setup, test_command
