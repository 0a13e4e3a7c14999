"""Plans that users write, and what a dry run says of their samples."""

from math import comb

import pytest

from echo_core.errors import InputError
from echo_orchestrator.cli.dry_run import sensitivity
from echo_orchestrator.exams.qa.exam import QaExam
from echo_orchestrator.inputs.plan_files import plan_path, read_plan
from echo_orchestrator.options import Options
from echo_orchestrator.statistics import detectable_share

OWN = plan_path("own").read_text("utf-8")


def prepared(name, **flags):
    source = read_plan(str(name))
    return QaExam(source.plan).prepare(Options(plan=str(name), **flags), source.path.parent)


@pytest.fixture
def save(tmp_path):
    rows = "".join(f"Question {n}?,{n}\n" for n in range(8))
    (tmp_path / "questions.csv").write_text(f"question,answer\n{rows}")

    def save(text):
        path = tmp_path / "plan.toml"
        path.write_bytes(text.replace('"M+R", "M+R+ECHO"', '"M+ECHO"').encode())
        return path

    return save


def test_a_plan_finds_its_questions_beside_it_and_keeps_no_path(save):
    path = save("\ufeff" + OWN.replace("\n", "\r\n"))
    ready = prepared(path)
    assert list(QaExam(ready.plan).pairs(ready.items).values()) == [8]
    assert (list(ready.data_sha256), ready.changes) == (["questions"], [])
    assert "questions.csv" not in ready.plan.model_dump_json()


def test_rows_set_aside_for_dev_stay_out_of_the_exam(save):
    text = OWN.replace("# dev", "dev")
    exam, dev = (prepared(save(f'split = "{split}"\n{text}')).items for split in ("exam", "dev"))
    assert (len(exam), len(dev), len({*exam, *dev})) == (3, 5, 8)


def test_the_starting_plan_says_how_to_start_and_registers_nothing():
    assert not read_plan("own").is_shipped
    with pytest.raises(InputError, match="echo-exam plans own"):
        prepared("own")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title =", "Title =", "no key `Title`. Did you mean 'title'"),
        ("exam =", "exma =", "Did you mean 'exam'"),
        ('"qa"', '"QA"', "Did you mean 'qa'"),
        ("seed =", "temprature =", "`models.0.temprature`. Did you mean 'temperature'"),
        ("seed = 73", "price = { imput = 1 }", r"`models.0.price.imput`. (Did you|Use:)"),
        ("max_tokens", "max-tokens", "Did you mean 'max_tokens'"),
        ('"gate"', '"gates"', "Did you mean 'gate'"),
        ('["M",', '["m",', "Did you mean 'M'"),
        ('policy = "reads"', 'grader = "matsh-2"', "Did you mean 'match-2'"),
        ("[[banks]]", "[[bank]]", "Did you mean 'banks'"),
        ("[[banks]]", "[banks]", r"Head each one with \[\[banks"),
        ('["documents"]', '"documents"', "square brackets"),
        ("# dev", "[limit]\ntries = 2 #", "Did you mean 'limits'"),
        ("# dev", "[limts]\n#", "Did you mean 'limits'"),
        ("# dev", "[limits]\nconcurency = 2 #", "Did you mean 'concurrency'"),
        ("# dev", "[thresholds]\nmin_share = 1 #", "Did you mean 'min_model_share'"),
        ("# dev", '[prompts]\nshrot = "x" #', "Did you mean 'short'"),
        ("# dev", '[[banks]]\nname = "simpelqa" #', "Did you mean 'simpleqa'"),
        ("# dev", '[[banks]]\nname = "questions" #', "two banks"),
        ("# dev", "seed = 1 #", "`seed` stands below a table's header"),
        ("policy =", "concurrency = 2 #", "belongs in `limits`"),
        ('"own"', "“own”", "line 3.*curly quotes"),
        ('"documents"', r'"C:\Users"', "backslash"),
        ("policy =", f"limit = {10**30} #", "`limit` is no usable number"),
        ("policy =", f"notes = {['a'] * 1001} #", "over 1,000 entries"),
        ("questions.csv", "other.csv", "questions are not at"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_in_a_plan_is_named_with_what_was_meant(save, old, new, message):
    with pytest.raises(InputError, match=message):
        prepared(save(OWN.replace(old, new)))


def test_a_misspelt_plan_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'practice'"):
        read_plan("practise")


def enumerated_power(n, share, against):
    """Over every count of changes each way, with the test worked out in whole numbers."""
    return sum(
        comb(n, good + bad)
        * comb(good + bad, bad)
        * (share * (1 - against)) ** good
        * (share * against) ** bad
        * (1 - share) ** (n - good - bad)
        for good in range(n + 1)
        for bad in range(min(good, n - good + 1))
        if 40 * sum(comb(good + bad, k) for k in range(bad + 1)) <= 2 ** (good + bad)
    )


@pytest.mark.parametrize("against", [0, 0.25])
@pytest.mark.parametrize("n", [5, 6, 20, 40, 100])
def test_the_detectable_share_is_the_least_with_enough_power(n, against):
    share = detectable_share(n, against=against)
    if share is None:
        assert enumerated_power(n, 1, against) < 0.8
    else:
        assert (
            enumerated_power(n, share - 1 / n, against) < 0.8 <= enumerated_power(n, share, against)
        )


@pytest.mark.parametrize(
    ("n", "words"),
    [(5, "Nothing"), (20, "no effect is large enough"), (100, "8% of them (about 8)")],
)
def test_a_dry_run_says_what_its_sample_can_detect(n, words):
    assert words in sensitivity(n, "questions")
