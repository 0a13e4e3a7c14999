import json
import re
import shutil
from pathlib import Path

import pytest

from echo_core.errors import AuditError, InputError
from echo_orchestrator.cli.preregistering import freeze
from echo_orchestrator.exams.qa import prompts
from echo_orchestrator.inputs.plan_files import plan_path
from echo_orchestrator.options import Options
from echo_orchestrator.runs import start
from echo_orchestrator.runs.preregistration import statement
from support.kit import echo_exam, lighthouses, report

FLAGS = {
    "models": ["openrouter/vendor/alpha"],
    "questions": "questions.csv",
    "evidence": ["pages.jsonl"],
}
PLAN = """name = "mine"
exam = "qa"
title = "Lighthouses"
thresholds = { min_model_share = 0.75 }
banks = [{ name = "simpleqa", role = "gate" }]
"""


@pytest.fixture(autouse=True)
def _study(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    monkeypatch.setenv("ECHO_CONFIG_DIR", str(tmp_path / "config"))
    lighthouses(Path(), 2)
    Path("mine.toml").write_text(PLAN)


def sign(plan="mine.toml", flags=FLAGS, dev_run=None, out=None):
    freeze(Options(plan=plan, **flags), dev_run, out)


def begin(plan="mine.toml", **flags):
    options = Options(plan=plan, **flags)
    return start.Wanted.by(options).write(None).frozen


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def test_a_frozen_plan_is_preregistered_once_and_a_stranger_sees_its_digest(provider, tmp_path):
    flags = [*lighthouses(Path.cwd(), 2), "--model", "openrouter/vendor/alpha"]
    echo_exam("run", "mine.toml", *flags, "--split", "dev", "--budget-usd", 1, "--out", "dev")
    said = echo_exam("freeze", "mine.toml", *flags, env={"OPENROUTER_API_KEY": ""}).text
    digest, signer = re.search(r"Digest +(\S+)\n +Signer +(\S+)", said).groups()
    assert json.loads(Path("dev/seal.json").read_text())["files"]["report.json"] in said
    assert "had begun 1 run on these very items" in said

    moved = shutil.move(Path.cwd(), tmp_path / "moved")
    echo_exam("run", "moved/mine.frozen.json", "--budget-usd", 1, "--out", "one", cwd=tmp_path)
    run = tmp_path / "one"
    assert (report(run)["standing"], report(run)["changes"]) == ("preregistered", [])
    assert all(text in (run / "report.html").read_text() for text in (digest, signer))
    assert not any(str(tmp_path) in file.read_text() for file in run.glob("*.*"))
    assert digest in echo_exam("audit", run, env={"ECHO_CONFIG_DIR": str(moved / "none")}).text
    assert begin(**FLAGS, concurrency=3).standing == "reproduction"
    sign()
    assert begin(**FLAGS).standing == "reproduction"
    assert Path(f"mine.frozen-{digest[:8]}.json").exists()


@pytest.mark.parametrize(
    ("change", "flags", "named"),
    [
        (("mine.toml", "0.75", "0.5"), {}, "min_model_share: 0.5, in place of the frozen 0.75"),
        (("questions.csv", "Who kept", "Who built"), {}, "the items' sha256"),
        (("pages.jsonl", "kept", "lit"), {}, "the sha256 of pages.jsonl"),
        (("mine.frozen.json", "0.75", "0.5"), {}, "signature does not match"),
        (("mine.frozen.json", '"signature": "', '"signature": "x'), {}, "signature does not"),
        (("mine.frozen.json", '"questions": "q', '"limit": 1, "questions": "q'), {}, "limit: 1"),
        (None, {"models": ["openrouter/vendor/beta"]}, 'models[0].spec: "openrouter/vendor/beta"'),
        (None, {"policy": "supports"}, "policy: "),
        (None, {"split": "dev"}, 'split: "dev"'),
    ],
)
def test_any_change_makes_the_run_exploratory_and_is_named(change, flags, named):
    sign()
    if change:
        edit(*change)
    frozen = begin("mine.frozen.json", **flags)
    assert frozen.standing == "exploratory"
    assert named in "\n".join(frozen.changes)


def test_the_kits_source_and_its_own_prompts_are_frozen(monkeypatch):
    monkeypatch.setattr(prompts, "DEFAULTS", Path(shutil.copy(prompts.DEFAULTS, "prompts.toml")))
    sign()
    edit("prompts.toml", "Work it out briefly.", "Be brief.")
    monkeypatch.setattr(start, "source_sha256", lambda: "0" * 64)
    prompt, source = begin(**FLAGS).changes
    assert prompt.startswith("prompts.number: ")
    assert "Be brief." in prompt
    assert source.startswith("the kit's source: 000000000000, in place of")


@pytest.mark.parametrize("name", ["memx", "arc-agi-3-cpu"])
def test_a_renamed_copy_is_exploratory_until_frozen(name):
    text = plan_path(name).read_text().replace(f'name = "{name}"', 'name = "copy"', 1)
    Path("copy.toml").write_text(re.sub(r"(?m)^public_sha256.*$", "", text))
    assert begin("copy.toml").standing == "exploratory"
    sign("copy.toml", {})
    assert begin("copy.toml").standing == "preregistered"


def test_an_audit_refuses_a_standing_that_the_statement_does_not_bear_out():
    sign()
    honest = begin(**FLAGS)
    statement.check(honest)
    forged = honest.preregistration.model_copy(update={"signature": "0" * 128})
    for fields, message in [
        ({"plan": honest.plan | {"seed": 5}}, "seed: 5"),
        ({"items_sha256": "0" * 64}, "items' sha256"),
        ({"preregistration": forged}, "signature"),
        ({"declarations": ()}, "another frozen plan"),
    ]:
        with pytest.raises(AuditError, match=message):
            statement.check(honest.model_copy(update=fields))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"out": Path("mine.toml")}, "ends in .json"),
        ({"out": Path("other.json")}, "is no frozen plan"),
        ({"dev_run": Path("nowhere")}, "is not a run"),
        ({"plan": "."}, "no plan to freeze"),
    ],
)
def test_a_refused_freeze_writes_nothing(arguments, message):
    Path("other.json").write_text("{}")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=message):
        sign(**arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
