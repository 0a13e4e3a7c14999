import pytest

from echo_core.errors import InputError
from echo_core.firewall import Claim
from echo_orchestrator.exams.qa.brought import scores
from echo_orchestrator.exams.qa.plan import Arm
from support.records import plan, records

SPEC = "openrouter/vendor/alpha"
PLAYED = records("ccc iii", model=SPEC)
CLAIM = Claim(question="Where?", answer="Lima", extracts=())


def brought(folder, text, name="mine"):
    (folder / "s.csv").write_text(text)
    places = map(scores.Scorable.of, PLAYED)
    exam = scores.with_scores(plan([SPEC]), [f"{name}={folder / 's.csv'}"], places)
    said = (dict(scores.verdicts(exam, SPEC, r.item, Arm.M_R_ECHO, CLAIM))[name] for r in PLAYED)
    return [getattr(one, "score", "error") for one in said]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"model,id,score\n{SPEC},facts/0,0.75\n{SPEC},facts/1,0\n", [0.75, 0]),
        ("My scores\n\nID;Model;Score\n1;ALPHA;0\n\n0;alpha;0,75\n", [0.75, 0]),
        ("id;score\n0;1,000\n1;0,250\n", [1, 0.25]),
        ("model,id,score\nalpha,0,75%\nalpha,1,FALSE\nbeta,1,1\n", [0.75, 0]),
        ('{"id": 0, "score": 0.75}\n{"id": 1, "score": NaN}\n', [0.75, "error"]),
        ("id,score\n0,1.0000000000000002\n1,0.25\n", [1, 0.25]),
        ("id,score\n0,0.75\n", [0.75, "error"]),
        ("id,score\n0,3\n1,-1e0\n", [0.875, 0.25]),
    ],
)
def test_scores_are_read_as_people_save_them_and_a_gap_is_an_error(tmp_path, text, found):
    assert brought(tmp_path, text) == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,score\n1,0.5\n2,0.5\n", "line 3: this run has no reply with the id '2'"),
        ("model,id,score\nbeta,0,0.5\nbeta,1,0.5\n", "line 2: this run has no model 'beta'"),
        ("id;score\n0;1,250\n1;900\n", "decimals or thousands"),
        ("id,score\n0,0.5\n0,0.6\n", "line 3: a second score"),
        ("id,score\n0,1\n1,1\n2,1\n", "line 4: this run has no reply"),
        ("id,question,score\n0,question 0,1\n1,Question 7?,1\n", "line 3: its question is not"),
        ("id,reply,score\n0,Cusco,1\n", "line 2: its reply is not"),
        ("id,score\n0,high\n", "line 2: the score 'high' is no number"),
        ("id,score\n0,1e999\n", "is no number"),
        ("id,score,score\n0,1,0\n", "two columns are named 'score'"),
        ("id,points\n0,1\n", "no column is named 'score'"),
        ("id,score\n", "has no score"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        brought(tmp_path, text)


@pytest.mark.parametrize("name", ["reads", "Contains", "agreement"])
def test_no_file_passes_for_a_verifier_of_the_kit(tmp_path, name):
    with pytest.raises(InputError, match="is taken"):
        brought(tmp_path, "id,score\n0,1\n", name)
