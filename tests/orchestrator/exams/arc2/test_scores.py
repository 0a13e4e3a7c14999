import gzip
import json
import tarfile
from fractions import Fraction

import pytest

from echo_core.grader import GridCase
from echo_core.grids import fault_in
from echo_core.relay import Model
from echo_core.sandbox import Transformed
from echo_grader.grids import score
from echo_orchestrator.exams.arc2 import findings, gate, verifying
from echo_orchestrator.exams.arc2.plan import ArcPlan, Arm
from echo_orchestrator.exams.arc2.records import Attempt, Pair, Played, Record, Step, Task

PAIR = Pair(input=[[1, 2]], output=[[2, 1]])
TASK = Task(id="t", train=[PAIR], test=[PAIR])


def test_the_scorer_reproduces_the_official_scores(shared_data):
    with gzip.open(shared_data / "arc-agi-2/recorded-attempts.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    wanted, gold = {f"{row['split']}/{row['task_id']}.json" for row in rows}, {}
    for split in ("training", "evaluation"):
        with tarfile.open(shared_data / f"arc-agi-2/{split}.tar.gz") as tar:
            for member in (member for member in tar if member.name in wanted):
                gold[member.name] = [
                    p["output"] for p in json.load(tar.extractfile(member))["test"]
                ]
    solved = {}
    for row in rows:
        attempts = [
            [None if fault_in(pair[name]) else pair[name] for pair in row["attempts"]]
            for name in ("attempt_1", "attempt_2")
        ]
        case = GridCase(gold=gold[f"{row['split']}/{row['task_id']}.json"], attempts=attempts)
        found = score(case).solved
        assert sum(found) / len(found) == row["official_task_score"]
        solved.setdefault("o1" if "o1" in row["model"] else "o3", []).append(found)
    assert len(rows) == 764
    totals = {m: findings.aggregates(s, tasks=382, outputs=401) for m, s in solved.items()}
    assert totals == {
        "o1": (Fraction(155, 382), Fraction(170, 401), Fraction(153, 382)),
        "o3": (Fraction(320, 382), Fraction(338, 401), Fraction(320, 382)),
    }


def played(story):
    """The events of a run, and then what it submits."""
    *events, kind = story.split()
    outputs = [{"right": PAIR.output, "wrong": PAIR.input}.get(kind)]
    error = "down" if kind == "error" else None
    steps = [Step(reply="", event=event) for event in events]
    attempt = Attempt(
        steps=steps, outputs=outputs, faults=[error], error=error, refused=kind == "refused"
    )
    return Played(attempts=[attempt], score=score(GridCase(gold=[PAIR.output], attempts=[outputs])))


def found_for(pairs, tasks=1):
    models = [Model(spec=f"openai/m{n}") for n in range(len(pairs))]
    plan = ArcPlan(name="p", exam="arc2", title="", models=models, arms=["Pxk", "Pxk+ECHO"])
    records = [
        Record(model=m.spec, task=TASK, arms={Arm.PXK: played(a), Arm.ECHO: played(b)}, layers=[])
        for m, (a, b) in zip(models, pairs, strict=True)
    ]
    return plan, findings.find(plan, [TASK] * tasks, records)


GAIN, TIE, BROKEN = ("wrong", "right"), ("right", "right"), ("error", "right")


@pytest.mark.parametrize(
    ("pairs", "green"),
    [
        ([GAIN, GAIN, GAIN, TIE], True),
        ([GAIN, GAIN, GAIN, TIE, TIE], False),
        ([TIE], False),
        ([BROKEN], False),
    ],
)
def test_neither_a_tie_nor_an_error_counts_for_echo(pairs, green):
    assert gate.decide(*found_for(pairs), rebuilt=True)[0].holds is green


@pytest.mark.parametrize(
    ("plain", "echo", "owed", "rest"),
    [
        ("program refused", "refused verified right", 1, 0),
        ("program refused", "refuted verified right", 1, 0),
        ("program wrong", "refused refused verified right", 1, 0),
        ("program wrong", "refused refuted verified right", 0, 1),
        ("program wrong", "verified right", 0, 1),
        ("program right", "refused verified right", 0, 0),
        ("program right", "refused nothing", 0, -1),
        ("program refused", "refused nothing", 0, 0),
    ],
)
def test_a_gain_that_a_refusal_may_explain_is_not_echos(plain, echo, owed, rest):
    plan, found = found_for([(plain, echo)])
    (compared,) = found.comparisons
    assert (compared.refusals.gain, compared.refusals.rest) == (owed, rest)
    assert compared.at_worst.lead == rest
    assert gate.decide(plan, found, rebuilt=True)[0].holds is (rest > 0)


def test_unplayed_tasks_never_raise_a_score_and_errors_make_none():
    plan, found = found_for([BROKEN], tasks=4)
    assert [(r.score, r.errors) for r in found.results] == [(None, 1), (0.25, 0)]
    assert not gate.decide(plan, found, rebuilt=True)[0].holds


@pytest.mark.parametrize(
    ("status", "grid", "said"),
    [
        ("ok", [[2, 2]], "Example 1: 1 wrong cell: row 0, column 1 is 2 and should be 1."),
        ("ok", [[2], [1]], "Example 1: wrong shape: it returned 2x1, and the output is 1x2"),
        ("error", None, "Example 1: the cause"),
        ("rejected", None, "It was refused before it ran. the cause"),
    ],
)
def test_feedback_names_the_example_and_the_fault(status, grid, said):
    ran = Transformed(status=status, message="the cause", outputs=[grid], faults=[None], layers=[])
    assert verifying.faults([PAIR], ran)[0].startswith(said)
