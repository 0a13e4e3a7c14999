import json
import re
import shutil
import zipfile

import pytest

from echo_core.errors import AuditError, InputError
from echo_orchestrator.cli.auditing import audit
from echo_orchestrator.publishing.bundle import publish
from echo_orchestrator.publishing.gated import refuse_quotes
from echo_orchestrator.runs import seal
from echo_orchestrator.runs.folder import Run
from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from support.kit import echo_exam

QUESTION = "Who kept the “Skerrymoor” light\nin the winter when its lamp froze solid, and why?"
OPTIONS = "Which bird nests on Skerrymoor?\n\nAnswer Choices:\nA. Gannetling\nB. Puffinet"
ROWS = [
    {"id": "one", "question": QUESTION, "answer": "Odalric Venn", "answer_type": "exactMatch"},
    {"id": "two", "question": OPTIONS, "answer": "B", "answer_type": "multipleChoice"},
]
PAGE = {
    "title": "Skerrymoor",
    "url": "https://en.wikipedia.org/wiki/Skerrymoor",
    "text": "Odalric Venn kept the Skerrymoor light in the winter. The Puffinet nests there.",
}
SECRETS = ("skerrymoor", "odalric", "gannetling", "puffinet", "lamp froze")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("gated")
    (home / "qa").mkdir()
    rows = "".join(json.dumps(row | {"image": ""}) + "\n" for row in ROWS)
    (home / "qa/hle_test.jsonl").write_text(rows)
    (home / "pages.jsonl").write_text(json.dumps(PAGE))
    flags = ["--data", home, "--evidence", home / "pages.jsonl", "--budget-usd", 1]
    with serving(FakeProvider(lambda _: "Odalric Venn", key=KEY)) as url:
        env = {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": KEY}
        model = ["--model", "openrouter/vendor/alpha"]
        echo_exam("run", "hle", *flags, *model, "--out", home / "run", env=env)
    return publish(home / "run", None, home / "out", print, include_documents=True)


@pytest.fixture
def unpacked(made, tmp_path):
    shutil.unpack_archive(made.zip, tmp_path / "public")
    return tmp_path / "public"


def secrets_in(path):
    with zipfile.ZipFile(path) as opened:
        text = " ".join(opened.read(name).decode().lower() for name in opened.namelist())
    return {secret for secret in SECRETS if secret in text}


def test_only_the_private_part_holds_the_banks_text(made):
    assert secrets_in(made.zip) == set()
    assert secrets_in(made.private) == set(SECRETS)


def test_a_stranger_confirms_it_only_with_the_private_part(made, unpacked, capsys):
    assert audit(made.zip) == 4
    said = capsys.readouterr().out
    assert re.search(r"(?s)NOT CONFIRMED.*NOT recomputed.*accept its terms.*--withheld", said)
    assert "The audit passed.\n" in echo_exam("audit", made.zip, "--withheld", made.private).text
    shutil.unpack_archive(made.private, unpacked)
    assert audit(unpacked) == 0
    assert "The audit passed.\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("gated/outcomes.jsonl", '"correct"', '"incorrect"', "`results` does not add up"),
        ("gated/receipts.jsonl", '"attempt":1', '"attempt":2', r"line \d+: it was changed"),
        ("run/report.json", '"exploratory"', '"preregistered"', "report.json was changed"),
    ],
)
def test_a_changed_public_part_fails_though_it_is_sealed_anew(unpacked, name, old, new, message):
    (unpacked / name).write_text((unpacked / name).read_text().replace(old, new, 1))
    seal.write(unpacked, receipts=seal.read(unpacked).receipts)
    with pytest.raises(AuditError, match=message):
        audit(unpacked)


def test_a_changed_or_mistaken_private_part_is_refused(made, tmp_path):
    shutil.unpack_archive(made.private, tmp_path / "private")
    items = tmp_path / "private/run/items.jsonl"
    items.write_text(items.read_text().replace("Odalric", "Oswald"))
    shutil.make_archive(tmp_path / "changed", "zip", tmp_path / "private")
    with pytest.raises(AuditError, match=r"items\.jsonl was changed"):
        audit(made.zip, withheld=tmp_path / "changed.zip")
    with pytest.raises(InputError, match="no withheld part"):
        audit(made.zip, withheld=made.zip)
    with pytest.raises(InputError, match="is a private part"):
        audit(made.private)


@pytest.mark.parametrize("quoted", [QUESTION, repr(QUESTION.upper()), QUESTION[4:-6]])
def test_a_public_file_that_quotes_a_question_is_refused(made, tmp_path, quoted):
    stopped = json.dumps({"stopped": f"The provider refused: {quoted}"}, ensure_ascii=False)
    (tmp_path / "report.json").write_text(stopped, "utf-8")
    with pytest.raises(InputError, match=r"report\.json quotes the gated bank"):
        refuse_quotes(tmp_path, Run.open(made.zip.parents[1] / "run"))
