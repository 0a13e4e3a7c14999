"""How often a calibration's promise breaks, what it costs in coverage, and how often a verifier
`beats` one that is as good. It exits with 1 if a goal is missed."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit

from echo_core.firewall import READS, Verdict
from echo_core.grader import Grade
from echo_orchestrator.exams.qa.plan import Arm, Bank, QaPlan
from echo_orchestrator.exams.qa.records import Item, Marked, Record
from echo_orchestrator.exams.qa.selective import hypotheses, marks
from echo_orchestrator.exams.qa.selective.calibrating import one_each
from echo_orchestrator.exams.qa.selective.replies import Reply, Said
from echo_orchestrator.exams.qa.selective.studied import Studied
from echo_orchestrator.report import guarantee, selective

TRIALS = 1000
MAX_WRONG, CONFIDENCE = 0.1, 0.95
MOST_GREEN = 0.07
LEAST_COVERAGE = 0.7

RISKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "falls evenly as the score rises": lambda s: 0.3 * (1 - s),
    "is just over the limit everywhere": lambda s: np.full_like(s, 0.101),
    "crosses the limit slowly": lambda s: 0.08 + 0.06 * (1 - s),
    "is high for the surest answers": lambda s: np.where(s > 0.97, 0.4, 0.3 * (1 - s) ** 2),
    "swings about the limit": lambda s: 0.102 + 0.1 * np.sin(60 * s),
}
"""The chance that an answer is wrong, by its score. Scores are uniform."""
Row = tuple[str, bool]


def promises(trials: int) -> Iterator[Row]:
    """Beside the threshold that the sample itself shows to be best."""
    grid = (np.arange(10**5) + 0.5) / 10**5
    for name, risk in RISKS.items():
        for questions, levels in ((100, 10**5), (1000, 10**5), (1000, 10)):
            random, broken, made, naive = np.random.default_rng(questions + levels), 0, 0, 0
            steps, risks = np.ceil(grid * levels) / levels, risk(grid)
            for _ in range(trials):
                drawn = random.random(questions)
                right = random.random(questions) >= risk(drawn)
                scores = np.ceil(drawn * levels) / levels
                found = guarantee.certify(scores, right, max_wrong=MAX_WRONG, confidence=CONFIDENCE)
                made += bool(found)
                broken += bool(found) and risks[steps >= found.threshold].mean() > MAX_WRONG
                if best := _in_hindsight(scores, right, MAX_WRONG):
                    naive += risks[steps >= best[0]].mean() > MAX_WRONG
            ties = "10 values" if levels == 10 else "no ties"
            cells = (f"{count / trials:.1%}" for count in (made, broken, naive))
            line = f"| {name} | {questions:,}, {ties} | {' | '.join(cells)} |"
            yield line, broken <= (1 - CONFIDENCE) * trials


def _in_hindsight(scores, right, max_wrong: float) -> tuple[float, int] | None:
    """The lowest threshold whose observed risk is within the limit, and what it accepts."""
    thresholds, accepted, wrong = selective.passing(scores, right)
    within = np.flatnonzero((wrong <= max_wrong * accepted) & (thresholds > 0))
    return (thresholds[within[-1]], accepted[within[-1]]) if within.size else None


def contests(trials: int) -> Iterator[Row]:
    for questions, models, coarse, lead in (
        *((size, 1, False, 0) for size in (30, 100, 400)),
        (100, 5, False, 0),
        (400, 1, True, 0),
        (400, 1, False, 0.75),
    ):
        random = np.random.default_rng([questions, models, coarse])
        green = sum(_is_green(random, questions, models, coarse, lead) for _ in range(trials))
        case = "is better" if lead else "only breaks its ties" if coarse else "is as good"
        line = f"| {case} | {questions} | {models} | {green / trials:.1%} |"
        yield line, bool(lead) or green <= MOST_GREEN * trials


def _is_green(random, questions: int, models: int, coarse: bool, lead: float) -> bool:
    """The replies to a question share most of their luck, in grades and in both scores."""
    plan = QaPlan(
        name="null",
        exam="qa",
        title="Null",
        models=[{"spec": str(model)} for model in range(models)],
        banks=[Bank(name="bank", role="gate", arms=(Arm.M, Arm.M_ECHO))],
        policy="ours",
        thresholds={"beats": [{"verifier": "ours", "baseline": "theirs"}]},
    )
    luck = 0.9 * random.normal(size=(3, questions, 1))
    luck = luck + 0.44 * random.normal(size=(3, questions, models))
    right = luck[0] > -0.5
    ours, theirs = expit(luck[1] + right * (1 + lead)), expit(luck[2] + right)
    if coarse:
        theirs = (theirs > 0.6) * 0.9
        ours = theirs + 0.1 * random.random(theirs.shape)
    items = [
        Item(id=str(n), bank="bank", kind="short", question=str(n), gold=())
        for n in range(questions)
    ]
    records = []
    for (n, model), is_right in np.ndenumerate(right):
        said = Marked(outcome=Grade.CORRECT if is_right else Grade.INCORRECT, reply="", reason="")
        own, other = (Verdict(accepted=True, score=one[n, model]) for one in (ours, theirs))
        echo = said.model_copy(update={"verdict": own, "other_verdicts": {"theirs": other}})
        arms = {Arm.M: said, Arm.M_ECHO: echo}
        records.append(Record(model=str(model), item=items[n], arms=arms, effort={}))
    (condition,) = hypotheses.conditions(plan, list(hypotheses.contests(plan, items, records)))
    return condition.holds


def coverage(folder: Path, trials: int, *, fitted: bool) -> Iterator[Row]:
    """Calibrates `reads` on 500 questions, and tries it on all replies to the others."""
    seen = marks.fitted([READS])
    run = Studied.open(folder, (), ())
    replies = [one for one in run.replies if (one.question in seen) == fitted]
    scopes = {"all five": replies} | {
        model.spec: [one for one in replies if one.model == model.spec] for model in run.models
    }
    for name, said in scopes.items():
        yield _splits(name, said, trials, goal=len(said) == len(replies))


def _splits(name: str, said: list[Reply], trials: int, *, goal: bool) -> Row:
    def columns(replies: list[Reply]) -> tuple[np.ndarray, ...]:
        verdicts: list[Said] = [one.verdicts[READS] for one in replies]
        right = [one.grade == Grade.CORRECT for one in replies]
        asked = [numbers[one.question] for one in replies]
        return np.array([one.score for one in verdicts]), np.array(right), np.array(asked)

    numbers = {mark: n for n, mark in enumerate(sorted({one.question for one in said}))}
    (scores, right, asked), drawn = columns(said), columns(one_each(said))
    random, found = np.random.default_rng(0), []
    for _ in range(trials):
        chosen = random.permutation(len(numbers)) < 500
        own, rest = chosen[drawn[2]], ~chosen[asked]
        made = guarantee.certify(drawn[0][own], drawn[1][own], max_wrong=0.15, confidence=0.95)
        passes = scores >= (made.threshold if made else 2)
        best = _in_hindsight(scores[rest], right[rest], 0.15) or (0, 0)
        risk = (~right[passes]).mean() if made else 0
        found.append((passes[rest].mean(), best[1] / rest.sum(), bool(made), risk > 0.15))
    ours, hindsight, made, broken = np.array(found).T
    share = np.median(ours) / np.median(hindsight)
    cells = (made.mean(), np.median(ours), np.median(hindsight), share, broken.mean())
    line = f"| {name} | {len(numbers):,} | {' | '.join(f'{cell:.1%}' for cell in cells)} |"
    return line, not goal or share >= LEAST_COVERAGE


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.guarantees", description=__doc__)
    parser.add_argument("part", choices=("promises", "contests", "coverage"))
    parser.add_argument("run", type=Path, nargs="?", help="for coverage: a run of evouna_nq")
    parser.add_argument("--trials", type=int, default=TRIALS)
    parser.add_argument("--development", action="store_true", help="on the fitted questions")
    given = parser.parse_args()
    if given.part == "promises":
        print("| The risk | Questions | Calibrated | Broken | Broken without a test |")
        rows = promises(given.trials)
    elif given.part == "contests":
        print("| The verifier | Questions | Models | Green |")
        rows = contests(given.trials)
    else:
        print("| Systems | Questions | Calibrated | Coverage | In hindsight | Share | Broken |")
        rows = coverage(given.run, given.trials, fitted=given.development)
    met = True
    for line, holds in rows:
        print(line + " **missed**" * (not holds), flush=True)
        met &= holds
    sys.exit(not met)


if __name__ == "__main__":
    main()
