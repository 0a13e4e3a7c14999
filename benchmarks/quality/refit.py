"""Fits the combiner of `reads` on the development questions, and writes both into the source."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.quality import data as datasets
from benchmarks.quality import judged
from echo_core.firewall import AGREEMENT, READS
from echo_core.reader import Read
from echo_firewall.verifiers.reads import combiner
from echo_firewall.verifiers.reads.scoring import score, unread
from echo_firewall.verifiers.reads.signals import Comparison, Signals
from echo_orchestrator.exams.qa.selective import marks

WRONG_PASSED = 0.1
HEADER = "# Written by `python -m benchmarks.quality.refit`, from {:,} replies to {:,} questions."


def fit(replies: Sequence[judged.Judged], readings: Sequence[Read]) -> combiner.Combiner:
    """It is never told which system gave a reply."""
    pairs = list(zip(replies, readings, strict=True))
    scored = [(one, read) for one, read in pairs if not unread(one.claim, read)]
    signals = np.array([Comparison(one.claim, read).signals() for one, read in scored], float)
    intercept, slopes = regress(signals, np.array([one.right for one, _ in scored], float))
    found = combiner.Combiner(
        threshold=1,
        intercept=round(intercept, 3),
        coefficients=dict(zip(Signals._fields, slopes.round(3), strict=True)),
    )
    wrong = [score(one.claim, read, found).score for one, read in pairs if not one.right]
    threshold = round(float(np.quantile(wrong, 1 - WRONG_PASSED)), 3)
    return found.model_copy(update={"threshold": threshold})


def regress(signals: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """Logistic, with a unit penalty on the slopes of the standardised signals."""
    mean, spread = signals.mean(axis=0), signals.std(axis=0) + 1e-9
    rows = np.column_stack([np.ones(len(right)), (signals - mean) / spread])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, penalised = rows @ weights, np.append(0, weights[1:])
        total = (np.logaddexp(0, logits) - right * logits).sum() + penalised @ penalised / 2
        return total, rows.T @ (expit(logits) - right) + penalised

    weights = minimize(loss, np.zeros(rows.shape[1]), jac=True).x
    slopes = weights[1:] / spread
    return float(weights[0] - slopes @ mean), slopes


def write_marks(data: Path, fitted_on: set[str]) -> None:
    """The rules were also tuned on SimpleQA's, and the baselines' matching on the whole half."""
    asked = {row["question"] for row in datasets.judged(data, "evouna_nq")}
    tuned = {
        READS: fitted_on | {row["question"] for row in datasets.simpleqa_dev(data)},
        AGREEMENT: {question for question in asked if not judged.is_held_out(question)},
    }
    for name, questions in tuned.items():
        marks.TUNED[name].write_text("\n".join(sorted(set(map(marks.mark_of, questions)))) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.refit")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")
    data = parser.parse_args().data
    replies = judged.replies(data, held_out=False)
    found = fit(replies, judged.readings([one.claim for one in replies]))
    lines = [
        HEADER.format(len(replies), len({one.claim.question for one in replies})),
        f"threshold = {found.threshold}",
        f"intercept = {found.intercept}",
        "\n[coefficients]",
        *(f"{name} = {value}" for name, value in found.coefficients.items()),
    ]
    Path(str(combiner.FILE)).write_text("\n".join(lines) + "\n")
    write_marks(data, {one.claim.question for one in replies})
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
