"""The manual's size, its generated reference, and its check of links."""

import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Annotated

import pytest
import typer

import echo_exam
from echo_core.messages import Message
from echo_orchestrator.exam import EXAMS, exam_type
from echo_orchestrator.inputs.plan_files import read_plan
from support import surface

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "tests" / "contracts" / "example_exam"
MAX_WORDS = 24_000


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "scripts" / "reference.py"))


def written(reference, part):
    path, text = reference["page"](part)
    assert path.read_text() == text, "Run `make reference`."
    return text.partition(reference["MARKER"])[2]


def test_the_pages_keep_to_their_budget(reference):
    pages = (page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    words = sum(len(page.partition(reference["MARKER"])[0].split()) for page in pages)
    assert 0 < words <= MAX_WORDS


def test_every_command_and_flag_is_in_the_reference(reference):
    sections = dict(
        re.findall(r"(?ms)^## `(\w+)`$(.*?)(?=^## |\Z)", written(reference, "commands"))
    )
    missing = {
        (command, flag)
        for command, flags in surface.commands().items()
        for flag in flags
        if flag.startswith("--") and not re.search(f"`{flag}[ `]", sections[command])
    }
    assert missing == {("freeze", "--replies"), ("freeze", "--columns")}  # there to be refused
    assert sections.keys() == surface.commands().keys()
    assert "`--agent claude-code\\|codex\\|cursor`" in sections["guard"]


def test_every_key_of_a_plan_is_in_the_reference(reference):
    listed = set(re.findall(r"(?m)^\| `(\w+)` \|", written(reference, "plans")))
    keys = {key for exam in EXAMS for key in exam_type(exam).plan_type.model_fields}
    assert keys - listed == {"replies", "scores", "labels", "foreign"}  # the kit fills these in
    assert {"input_usd_per_mtok", "max_wait_s", "max_steps", "macro_seeds"} <= listed


def test_every_public_name_and_route_is_in_the_reference(reference):
    names = re.findall(r"(?m)^### (?:class )?`(\w+)`$", written(reference, "python"))
    assert sorted(names) == sorted(echo_exam.__all__)
    routes = re.findall(r"(?m)^- \*\*`([A-Z]+ \S+)`", written(reference, "routes"))
    assert routes == [route.partition(" ")[2] for route in surface.routes(surface.openapi())]


class Table(Message):
    known: int = 0
    """It has a description."""
    unknown: int = 0


def bare(known: Annotated[int, typer.Option(help="It has one.")] = 0, unknown: int = 0):
    """A command."""


def nameless():
    pass


def test_whatever_has_no_description_is_refused(reference):
    app = typer.Typer(add_completion=False)
    app.command()(bare)
    for name, parts in {
        "Table.unknown": reference["keys"](Table, "", {}),
        "--unknown": reference["commands"](app),
        "nameless": reference["member"](nameless),
    }.items():
        with pytest.raises(reference["Undescribed"], match=name):
            list(parts)


def test_the_plan_that_the_reference_shows_is_valid(tmp_path):
    page = (ROOT / "docs/reference/plans.md").read_text()
    (tmp_path / "plan.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", page)[1])
    read = read_plan(str(tmp_path / "plan.toml"))
    assert (read.plan.models[0].label, read.limits.concurrency) == ("Llama 70B", 4)


def test_the_example_exam_and_provider_implement_their_protocols():
    exam = runpy.run_path(str(EXAMPLE / "exam.py"))["MirrorExam"]
    provider = runpy.run_path(str(EXAMPLE / "parrot.py"))["Parrot"]
    assert (exam.__abstractmethods__, provider.__abstractmethods__) == (set(), set())
    plan = exam.plan_type.model_validate(tomllib.loads((EXAMPLE / "mirror.toml").read_text()))
    assert plan.words == ("lamp", "tower", "keeper")


def test_each_kind_of_dead_link_fails_the_build(tmp_path):
    """Each file has one live and one dead link, and only the dead ones are reported."""
    pages = {
        "docs/index.md": "[a](../README.md#title) [b](gone-page.md)",
        "docs/other.md": "[a](index.md#title) [b](index.md#gone-anchor)",
        "docs/third.md": "[a](../scripts/manual.py) [b](../scripts/gone-source.py)",
        "README.md": "[a](docs/index.md) [b](other.md)",  # alive in the site alone
        "CHANGELOG.md": "[a](docs/other.md#title) [b](docs/other.md#gone-heading)",
        "benchmarks/README.md": "[a](../docs/index.md) [b](../docs/gone-guide.md)",
    }
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "mkdocs.yml").write_text((ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0])
    for name, text in pages.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"# Title\n\n{text}\n")

    command = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 1
    warned = [line for line in done.stderr.splitlines() if line.startswith("WARNING")]
    dead = ("gone-page", "gone-anchor", "gone-source", "gone-heading", "gone-guide")
    expected = (*dead, "README.md links to other.md", "source/other.md")
    assert [one for one in expected if not any(one in line for line in warned)] == []
    assert [line for line in warned if not any(one in line for one in expected)] == []
