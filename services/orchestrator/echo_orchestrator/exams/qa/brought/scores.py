"""`--scores NAME=FILE`: any other checker, as a verifier whose scores the plan holds."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from echo_core.digests import file_sha256
from echo_core.errors import InputError
from echo_core.firewall import ABSTENTION, BASELINES, NO_ANSWER, Claim, Verdict
from echo_orchestrator.exams.qa.brought import rows
from echo_orchestrator.exams.qa.brought.rows import Place
from echo_orchestrator.exams.qa.plan import SCREENS, Arm, QaPlan, Scores, policy_named
from echo_orchestrator.exams.qa.records import Error, Item, Marked, Record
from echo_orchestrator.exams.qa.verifiers import BUILT_IN
from echo_orchestrator.exams.qa.verifiers.baselines import PASS_SCORE
from echo_orchestrator.inputs.faults import located
from echo_orchestrator.inputs.texts import at_home
from echo_orchestrator.report.text import counted, plural

ROUNDING = 1e-4
"""A probability or a cosine may lie this far outside 0 to 1."""
OF_THIS_RUN = "Score the rows of this very run's `echo-exam export`."
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_WORDS = {"true": 1.0, "false": 0.0}
_GAPS = ("", "nan", "na", "n/a", "#n/a", "null", "none")


class Scorable(NamedTuple):
    model: str
    item: Item
    texts: Sequence[str]
    """What a row of an export may have as its reply."""

    @classmethod
    def of(cls, record: Record) -> "Scorable":
        said = [one.reply for one in record.arms.values() if isinstance(one, Marked)]
        return cls(record.model, record.item, said)


def named(flags: Sequence[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for flag in flags:
        given, _, path = flag.partition("=")
        if not path:
            raise InputError(f"--scores {flag[:80]!r}: write NAME=FILE, such as mine=scores.csv.")
        if (name := policy_named(given, "scores")) in found or name in {*BUILT_IN, *BASELINES}:
            raise InputError(f"--scores: the name {given!r} is taken. Choose another.")
        found[name] = at_home(path)
    return found


def with_scores(plan: QaPlan, flags: Sequence[str], replies: Iterable[Scorable]) -> QaPlan:
    scores = dict(plan.scores)
    due = {(one.model, one.item.id): one for one in replies} if flags else {}
    for name, path in named(flags).items():
        if name in plan.foreign:
            raise InputError(f"--scores: this run has a verifier {name!r}. Choose another name.")
        scores[name] = _read(path, rows.Finder(plan, due), due, limited=bool(plan.limit))
    return plan.model_copy(update={"scores": scores})


def _read(
    path: Path, finder: rows.Finder, due: Mapping[Place, Scorable], *, limited: bool
) -> Scores:
    found: dict[Place, float | None] = {}
    stranger, skipped, commas = "", 0, dict[bool, str]()
    for line, row in rows.read(path, ("id", "score")):
        with located(path, line):
            if "," in (written := rows.text(row.get("score"))):
                commas.setdefault(bool(_THOUSANDS.fullmatch(written)), f"line {line}: {written}")
            score = _score(written.lower().replace("−", "-"))
            if not (place := finder.find(row)):
                if finder.has_model(row) and not limited:
                    raise InputError(f"{finder.lacks(row)} {OF_THIS_RUN}")
                stranger, skipped = stranger or f"line {line}: {finder.lacks(row)}", skipped + 1
                continue
            _require_same(due[place], row)
            if (earlier := found.get(place)) is None:
                found[place] = score
            elif score not in (None, earlier):
                raise InputError(f"a second score for {place[1]} of {place[0]}. Keep one.")
    if commas.keys() == {True}:
        raise InputError(f"{path}, {commas[True]} may have decimals or thousands. Use a point.")
    # Ids that count from 1 where the run's count from 0 would give each reply another's score.
    if stranger and (unnamed := due.keys() - found.keys()):
        raise InputError(
            f"{path}, {stranger} And {len(unnamed):,} of the run's replies "
            f"{plural('has', len(unnamed))} no row, such as {min(unnamed)[1]} of "
            f"{min(unnamed)[0]}. {OF_THIS_RUN}"
        )
    if not (scored := {place: score for place, score in found.items() if score is not None}):
        raise InputError(f"{path} has no score. Give it rows of model, id and score.")
    squashed = not all(-ROUNDING <= score <= 1 + ROUNDING for score in scored.values())
    by_model = defaultdict[str, dict[str, float]](dict)
    for (spec, item_id), score in sorted(scored.items()):
        by_model[spec][item_id] = score if squashed else min(max(score, 0), 1)
    return Scores(
        name=path.name,
        sha256=file_sha256(path),
        squashed=squashed,
        skipped=skipped,
        passes_from=median_high(scored.values()) if squashed else PASS_SCORE,
        by_model=by_model,
    )


def _require_same(reply: Scorable, row: Mapping[str, object]) -> None:
    """An id may be a mere row number, which another run has too."""
    for column, texts in (("question", [reply.item.question]), ("reply", reply.texts)):
        if (given := rows.text(row.get(column))) and not any(rows.same(given, t) for t in texts):
            raise InputError(f"its {column} is not that of {reply.item.id} here. {OF_THIS_RUN}")


def _score(written: str) -> float | None:
    if written in _GAPS:
        return None
    if written in _WORDS:
        return _WORDS[written]
    if number := _NUMBER.fullmatch(written.removeprefix("'")):
        score = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if math.isfinite(score):
            return score
    raise InputError(f"the score {written[:40]!r} is no number. Write one, or leave it empty.")


def verdicts(
    plan: QaPlan, spec: str, item: Item, arm: Arm, claim: Claim
) -> Iterator[tuple[str, Verdict | Error]]:
    """A score is about the reply that its bank is judged on."""
    for name, scores in plan.scores.items():
        judged = any(bank.name == item.bank and bank.treatment is arm for bank in plan.banks)
        score = scores.by_model.get(spec, {}).get(item.id) if judged else None
        if not claim.answer:
            yield name, NO_ANSWER
        elif score is None:
            reason = f"{scores.name} has no score for this reply of {SCREENS[arm]}."
            yield name, Error(cause="verifier_failed", reason=reason)
        else:
            # The same rising map for every file, so that a threshold carries over to the next.
            unit = (1 + score / (1 + abs(score))) / 2 if scores.squashed else score
            threshold = plan.threshold if name == plan.thresholded else None
            accepted = unit >= threshold if threshold else score >= scores.passes_from
            output, reason = claim.answer if accepted else ABSTENTION, f"Its score is {score:g}."
            yield name, Verdict(accepted=accepted, score=unit, output=output, reason=reason)


def on_its_scale(unit: float) -> float:
    """The score that a squashed one came from."""
    return (2 * unit - 1) / max(1 - abs(2 * unit - 1), 1e-300)


def caveats(plan: QaPlan) -> Iterator[str]:
    for name, scores in plan.scores.items():
        count = counted(sum(map(len, scores.by_model.values())), "score")
        squashed = " Some are outside 0 to 1, so each x became (1 + x / (1 + |x|)) / 2."
        yield (
            f"{name} is {count} from {scores.name}. The kit cannot tell what that checker saw, the "
            f"gold answers included.{squashed * scores.squashed} Without a threshold, it passes "
            f"from {scores.passes_from:g}{', the median of its own' * scores.squashed}."
        )
