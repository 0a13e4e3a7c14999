"""From a run's graded replies to a calibration, or to the reason why they give none."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.grader import Grade
from echo_orchestrator.exams.qa.plan import LABELS
from echo_orchestrator.exams.qa.selective import promise
from echo_orchestrator.exams.qa.selective.calibration import Calibration
from echo_orchestrator.exams.qa.selective.replies import Reply, answers, numbered
from echo_orchestrator.exams.qa.selective.studied import Studied
from echo_orchestrator.report import guarantee, selective
from echo_orchestrator.report.paired import tolerated
from echo_orchestrator.report.text import counted, percent

RELAXED = tuple(share / 100 for share in range(1, 100))
"""What `--max-wrong` might be instead."""


@dataclass(frozen=True)
class Sample:
    """One reply to each question that counts."""

    studied: Studied
    verifier: str
    drawn: Sequence[Reply]
    fitted: int
    """Questions."""
    errors: int
    """Replies."""

    @classmethod
    def of(cls, studied: Studied, verifier: str, fitted: Set[str]) -> "Sample":
        folder, most = studied.run.folder, studied.plan.thresholds.max_error_share
        if studied.summary.stopped:
            raise InputError(f"{folder} is partial, so its sample may be skewed. Resume it first.")
        fresh = [one for one in studied.replies if one.question not in fitted]
        if not fresh:
            raise InputError(
                f"{verifier} was fitted or tuned on every question of {folder}, so they cannot "
                "test it. Calibrate on others."
            )
        graded = [one for one in fresh if one.grade]
        usable = [one for one in graded if one.counts_for(verifier)]
        if not tolerated(failed := len(graded) - len(usable), len(graded), most):
            raise InputError(
                f"{verifier} has no score for {failed:,} of {counted(len(graded), 'reply')}, over "
                f"{percent(most)}, and those may be the hard ones. Resume the run, or bring them."
            )
        left_out = len({one.question for one in studied.replies} & fitted)
        return cls(studied, verifier, one_each(usable), left_out, len(fresh) - len(usable))

    def calibrate(self, max_wrong: float, confidence: float) -> Calibration:
        found = guarantee.certify(*self._answers, max_wrong=max_wrong, confidence=confidence)
        if not found:
            raise InputError("\n".join((*self._why_not(max_wrong, confidence), *self.described())))
        studied = self.studied
        return Calibration(
            verifier=self.verifier,
            **found._asdict(),
            max_wrong=max_wrong,
            confidence=confidence,
            judged_by=studied.judged_by,
            questions=len(self.drawn),
            setting=promise.setting(studied.plan, self.verifier, studied.models, studied.banks),
            report_sha256=studied.report_sha256,
            marks=" ".join(sorted(one.question for one in self.drawn)),
        )

    @cached_property
    def _answers(self) -> tuple[Sequence[float], Sequence[bool]]:
        found = answers(self.drawn, self.verifier, numbered(one.question for one in self.drawn))
        return found.scores, found.right

    def described(self) -> Iterator[str]:
        studied, (_, right) = self.studied, self._answers
        yield (
            f"{counted(len(self.drawn), 'question')}, with {counted(sum(right), 'right answer')} "
            f"and {len(right) - sum(right):,} wrong, as judged by {studied.judged_by}."
        )
        if silent := len(self.drawn) - len(right):
            yield f"Without an answer: {counted(silent, 'question')}."
        if studied.plan.grader != LABELS:
            yield "A wrong answer that the grader takes for right is not counted as wrong."
        if len({one.model for one in self.drawn}) > 1:
            yield (
                "Each question counts with one reply, drawn blindly, so the promise is about the "
                f"mix of these {len(studied.models)} models. `--model NAME` makes one about one."
            )
        if self.fitted:
            yield f"Left out: {counted(self.fitted, 'question')} that it was fitted or tuned on."
        if self.errors:
            yield f"Left out: {counted(self.errors, 'error')}, with no grade or no score."

    def beside_the_run(self, made: Calibration) -> str | None:
        """A calibration may loosen the verifier, which few would expect."""
        passed = [one for one in self.drawn if one.answers and one.verdicts[self.verifier].accepted]
        if len(passed) >= made.accepted:
            return None
        wrong = sum(one.grade is Grade.INCORRECT for one in passed)
        return (
            f"That is looser than the run, which accepted {len(passed):,} with {wrong:,} wrong: "
            "the threshold is as low as the promise allows, and may pass answers that no extract "
            "supports. A lower --max-wrong raises it."
        )

    def _why_not(self, max_wrong: float, confidence: float) -> Iterator[str]:
        terms = {"max_wrong": max_wrong, "confidence": confidence}
        (scores, right), fewest = self._answers, guarantee.fewest_accepted(**terms)
        yield (
            f"No threshold of {self.verifier} can be promised to give at most {max_wrong * 100:g}% "
            f"wrong with {confidence * 100:g}% confidence. No file was written."
        )
        least = counted(fewest, "accepted answer")
        floor = f"Even with no wrong one among them, that takes {least}."
        if times := guarantee.times_as_many(scores, right, **terms):
            needed = math.ceil(float(f"{times * len(self.drawn):.2g}"))
            needed = max(needed, len(self.drawn) + 1, fewest)
            yield f"The data are too few. At their rates {needed:,} questions may do. {floor}"
        elif len(scores) < fewest:
            yield f"The data are too few. {floor} Bring at least as many questions."
        else:
            yield (
                "At every threshold too many answers are wrong, or too few pass, so more data of "
                f"this kind is unlikely to help. {floor} Try another --verifier."
            )
        if (selective.auroc(scores, right) or 0.5) < 0.5:
            yield "Here wrong answers outscore right ones. A higher score must mean a safer answer."
        for share in (share for share in RELAXED if share > max_wrong):
            if guarantee.certify(scores, right, max_wrong=share, confidence=confidence):
                yield f"These data would bear --max-wrong {share:g}."
                return


def one_each(replies: Iterable[Reply]) -> list[Reply]:
    """Replies to one question fail together, and the exact test needs independent ones.

    The draw rests on the question and the models' names alone, so it cannot be tried again.
    """
    by_question = defaultdict(list)
    for one in replies:
        by_question[one.question].append(one)
    return [
        sorted(group, key=lambda one: one.model)[int(digest(["draw", question]), 16) % len(group)]
        for question, group in by_question.items()
    ]
