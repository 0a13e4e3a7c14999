"""Each exam's findings from a letter or a number for each item and arm."""

from dataclasses import dataclass
from functools import cache

from echo_core.games import Game
from echo_core.grader import GridScore
from echo_core.harness import Evaluated
from echo_orchestrator.exam import exam_type
from echo_orchestrator.exams.arc2 import records as arc2_records
from echo_orchestrator.exams.arc3 import records as arc3_records
from echo_orchestrator.exams.memx import play as memx_play
from echo_orchestrator.exams.memx.plan import Item as MemxItem
from echo_orchestrator.exams.swebench import records as swe_records
from echo_orchestrator.inputs.plan_files import read_plan
from support import records as qa_records

MODEL = "openai/m"


@dataclass
class Outcome:
    exam: object
    found: object

    @property
    def conditions(self):
        return {one.id: one for one in self.exam.decide(self.found, rebuilt=True)}

    @property
    def red(self):
        return [name for name, condition in self.conditions.items() if not condition.holds]

    @property
    def finding(self):
        return self.exam.conclude(self.found)

    @property
    def view(self):
        return self.exam.describe(self.found)


def _outcome(exam, items, records):
    return Outcome(exam, exam.find(items, records))


@cache
def _exam(name, **fields):
    plan = read_plan(name).plan
    return exam_type(plan.exam)(type(plan).model_validate(dict(plan) | fields))


def _with_one_model(name, **fields):
    return _exam(name, models=(qa_records.Model(spec=MODEL),), **fields)


@cache
def _qa_record(word, model):
    return qa_records.records(word, model=model, arms=qa_records.ARMS[1:])[0]


def qa(*scripts, **fields):
    """A script for each model: a word a question, of its letters for M+R and M+R+ECHO."""
    models = "abcdefgh"[: len(scripts)]
    plan = qa_records.plan(models, banks=[qa_records.bank(arms=qa_records.ARMS[1:])], **fields)
    played = [_qa_record(w, m) for m, s in zip(models, scripts, strict=True) for w in s.split()]
    return _outcome(exam_type("qa")(plan), [r.item for r in played if r.model == "a"], played)


PAIR = arc2_records.Pair(input=[[1]], output=[[2]])
TASK = arc2_records.Task(id="t", train=[PAIR], test=[PAIR])


@cache
def _played(letter):
    events = {"C": ["cut_off"] * 4, "c": ["cut_off", "cut_off", "program"]}.get(letter, ["program"])
    attempt = arc2_records.Attempt(
        steps=[arc2_records.Step(reply="", event=event) for event in events],
        outputs=[None if letter in "EC" else [[2]]],
        faults=[None],
        error="It failed." if letter in "EC" else None,
    )
    solved = [letter == "S"]
    return arc2_records.Played(attempts=[attempt], score=GridScore(solved=solved, right=[solved]))


def arc2(plain, echo, tasks=40, unplayed=0):
    """A letter a task: Solved, Error, Cut off always or `c` mostly, or - for wrong."""
    pairs = zip(plain.ljust(tasks, "-"), echo.ljust(tasks, "-"), strict=True)
    records = [
        arc2_records.Record(
            model=MODEL, task=TASK, arms={"Pxk": _played(a), "Pxk+ECHO": _played(b)}, layers=[]
        )
        for a, b in pairs
    ]
    exam = _with_one_model("arc-agi-2", arms=("Pxk", "Pxk+ECHO"))
    return _outcome(exam, [TASK] * (tasks + unplayed), records)


RESOLVED = Evaluated(resolved=True, harness="x", image_id="x", image_digests=(), logs={})
CUT = swe_records.Step(reply="", event="cut_off", observation="")
EPISODES = {
    "R": swe_records.Episode(steps=(), ending="fixed", evaluated=RESOLVED),
    "U": swe_records.Episode(steps=(), ending="steps", evaluated=RESOLVED),
    "F": swe_records.Episode(steps=(), ending="fixed"),
    "-": swe_records.Episode(steps=(), ending="not_fixed"),
    "E": swe_records.Episode(steps=(), ending="fixed", error="The harness failed."),
    "C": swe_records.Episode(
        steps=[CUT], ending="error", error="The token limit kept cutting the model's replies off."
    ),
    "X": swe_records.Episode(steps=(), ending="error", error="Unsound."),
}


def swebench(plain, echo, issues=20):
    """A letter an issue: Resolved, Unclaimed fix, False claim, Error, Cut off, X for an unsound
    instance, or - for none of them."""
    pairs = zip(plain.ljust(issues, "-"), echo.ljust(issues, "-"), strict=True)
    records = [
        swe_records.Record(
            model=MODEL,
            instance_id=str(n),
            problem_statement="",
            unsound="Unsound." if a == "X" else None,
            arms={"agent": EPISODES[a], "agent+ECHO": EPISODES[b]},
        )
        for n, (a, b) in enumerate(pairs)
    ]
    return _outcome(_with_one_model("swebench-pilot"), range(issues), records)


@cache
def game(number):
    found = Game(id=f"g{number}", baseline_actions=[40] * 3, sha256="0" * 64)
    return arc3_records.Item(game=found, seed=0)


@cache
def episode(*level_ends, stop=None, status="acted"):
    """With `stop`, a quota ended it after that many actions. The grader has not seen it."""
    turn = arc3_records.Turn(context_tokens=1, reply="", status=status, feedback="", actions=0)
    return arc3_records.Episode(
        actions=[(1, 0, 0)] * (stop or 0),
        level_ends=level_ends,
        changes=[],
        ending="actions" if stop is None else "calls",
        turns=[turn] * 60,
    )


def arc3_records_of(*pairs):
    """For each game, the episodes of llm and cortex."""
    return [
        arc3_records.Record(model=MODEL, item=game(n), arms={"llm": llm, "cortex": cortex})
        for n, (llm, cortex) in enumerate(pairs)
    ]


def arc3(records):
    exam = _with_one_model("arc-agi-3", arms=("llm", "cortex"), seeds=(0,))
    return _outcome(exam, [record.item for record in records], records)


def memx(empty, learned):
    """For each of ten macro-seeds, how its worlds ended: Success, Harm or Timeout."""
    items = [MemxItem(macro_seed=m, family="Shift", condition="A1", seeds=[0]) for m in range(10)]
    records = [
        memx_play.Record(
            item=item,
            arms={
                arm: memx_play.Counts(endings=endings, waste=0, queries=0, answers={})
                for arm, endings in (("empty", theirs), ("learned", ours))
            },
        )
        for item, theirs, ours in zip(items, empty, learned, strict=True)
    ]
    return _outcome(_exam("memx-2", arms=("learned", "empty")), items, records)
