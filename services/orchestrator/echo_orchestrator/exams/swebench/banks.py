"""The instances that a plan can name, and the sample taken from them."""

import difflib
import json
import re
from pathlib import Path
from typing import Any

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.harness import Instance
from echo_orchestrator.exams.swebench import recipes
from echo_orchestrator.exams.swebench.plan import BankName, SwePlan
from echo_orchestrator.exams.swebench.records import Item
from echo_orchestrator.inputs.datasets import Pin, draw, obtain, stream_rows
from echo_orchestrator.inputs.samples import LoadedBank, listed

VERIFIED = Pin(
    repo="princeton-nlp/SWE-bench_Verified",
    revision="c104f840cc67f8b6eec6f759ebc8b2693d585d4a",
    file="data/test-00000-of-00001.parquet",
    sha256="a45b1fe4e2f0c8390b2b2938ac83e92ed5979000856808f3679c07812e9e6dcd",
    local="swebench/verified.parquet",
)


def load(plan: SwePlan, *, data_dir: Path | None, sample: Path | None) -> LoadedBank[Item]:
    """The instances that `sample` lists, or else the plan's own."""
    whole = _practice() if plan.bank == "practice" else _published(plan.bank, data_dir)
    by_id = {item.id: item for item in whole.items}
    if sample:
        ids = listed(sample, plan.bank, plan.split, {"dev": by_id, "exam": by_id})
    elif plan.bank == "verified":
        ids = draw(by_id, seed=plan.seed, dev=plan.dev_size, exam=plan.exam_size)[plan.split]
    else:
        ids = list(by_id)
    if not ids:
        raise InputError(f"The {plan.split} split has no instance. Add some, or change --split.")
    return LoadedBank([by_id[one] for one in ids], whole.sha256, whole.declarations)


def _published(bank: BankName, data_dir: Path | None) -> LoadedBank[Item]:
    file = obtain(VERIFIED, data_dir)
    sdists = recipes.sdists() if bank == "sdist" else {}
    by_id = {}
    for number, row in enumerate(stream_rows(file.path)):
        try:
            by_id[row["instance_id"]] = _item(row, sdists.get(row["instance_id"]))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(
                f"{file.path}, row {number}: not a row of {VERIFIED.repo} ({error!r:.80}). "
                "Pass `--data DIR` with the published file."
            ) from error
    if missing := sorted(sdists.keys() - by_id.keys()):
        raise InputError(
            f"{file.path} lacks {', '.join(missing)}. Pass `--data DIR` with the published file."
        )
    return LoadedBank([by_id[one] for one in sdists or by_id], file.sha256, file.declarations)


def _item(row: dict[str, Any], sdist: recipes.Sdist | None) -> Item:
    # Docker Hub allows no double underscore in a name, so the harness writes it this way.
    name = row["instance_id"].lower().replace("__", "_1776_")
    instance = Instance(
        instance_id=row["instance_id"],
        repo=row["repo"],
        version=row["version"],
        base_commit=row["base_commit"],
        image=sdist.recipe.image if sdist else f"swebench/sweb.eval.x86_64.{name}:latest",
        test_patch=row["test_patch"],
        fail_to_pass=json.loads(row["FAIL_TO_PASS"]),
        pass_to_pass=json.loads(row["PASS_TO_PASS"]),
        test_command=sdist.test_command if sdist else None,
    )
    return Item(
        problem_statement=row["problem_statement"], gold_patch=row["patch"], instance=instance
    )


def _practice() -> LoadedBank[Item]:
    items = [_practice_item(practice) for practice in recipes.practices()]
    return LoadedBank(items, digest([item.model_dump(mode="json") for item in items]))


def _practice_item(practice: recipes.Practice) -> Item:
    def names(tests: str) -> tuple[str, ...]:
        found = re.findall(r"^def (test_\w+)", tests, re.MULTILINE)
        return tuple(f"{practice.tests_path}::{name}" for name in found)

    all_tests = f"{practice.tests}\n\n{practice.hidden_tests}"
    fixed = practice.module.replace(practice.wrong, practice.right)
    instance = Instance(
        instance_id=f"practice__{practice.package}-1",
        repo=f"practice/{practice.package}",
        version="1",
        base_commit="HEAD",
        image=practice.recipe.image,
        test_patch=_diff(practice.tests_path, practice.tests, all_tests),
        fail_to_pass=names(practice.hidden_tests),
        pass_to_pass=names(practice.tests),
        test_command=f"pytest -rA {practice.tests_path}",
    )
    gold_patch = _diff(practice.module_path, practice.module, fixed)
    return Item(problem_statement=practice.statement, gold_patch=gold_patch, instance=instance)


def _diff(path: str, before: str, after: str) -> str:
    lines = difflib.unified_diff(
        before.splitlines(keepends=True), after.splitlines(keepends=True), f"a/{path}", f"b/{path}"
    )
    return f"diff --git a/{path} b/{path}\n" + "".join(lines)
