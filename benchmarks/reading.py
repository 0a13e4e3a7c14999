"""The CPU time and memory that `reads` takes for a question's eight extracts, and where."""

import argparse
import resource
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from multiprocessing import get_context
from pathlib import Path

from echo_core.firewall import Claim
from echo_core.reader import Inquiry
from echo_firewall.reader import models, reading, weights
from echo_firewall.verifiers.reads.scoring import score

QUESTIONS = 100
STEPS = {
    "spans": "reader",
    "relevance": "reranker",
    "englishness": "language",
    "stance": "entailment",
}


def profile(name: str, claims: Sequence[Claim]) -> None:
    """In a process of its own, so that its memory is that of reading and scoring."""
    spent_s, totals_s = Counter[str](), []

    def timed(step: str, work: Callable) -> Callable:
        def run(*args: object) -> object:
            started = time.process_time()
            found = work(*args)
            spent_s[step] += time.process_time() - started
            return found

        return run

    started = time.process_time()
    trial = Inquiry(question="Did Ada win?", extracts=[{"text": "Ada won the race of 5 km."}])
    score(Claim(**dict(trial), answer="5 km"), reading.read(trial))
    loading_s = time.process_time() - started
    for function, step in STEPS.items():
        setattr(models, function, timed(step, getattr(models, function)))
    for question in dict.fromkeys(claim.question for claim in claims):
        started = time.process_time()
        for claim in (claim for claim in claims if claim.question == question):
            read = reading.read(Inquiry(question=question, extracts=claim.extracts))
            timed("scoring the replies", score)(claim, read)
        totals_s.append(time.process_time() - started)
    steps = ", ".join(f"{step} {s / len(totals_s):.3f}" for step, s in spent_s.most_common())
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"{name}: {len(totals_s)} questions, {len(claims)} replies. CPU s a question: mean "
        f"{statistics.mean(totals_s):.3f} ({steps}), most {max(totals_s):.3f}. "
        f"Loading {loading_s:.1f} s. Peak {peak_mib} MiB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reading")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")
    data = parser.parse_args().data
    # Forked before the data is loaded, since a child inherits its parent's peak.
    with get_context("fork").Pool(1) as first, get_context("fork").Pool(1) as second:
        from benchmarks.quality import judged
        from benchmarks.quality.data import page_files, simpleqa_agent_replies

        weights.prepare()
        for apart, name, replies in (
            (first, "evouna_nq", judged.replies(data, held_out=True)[: 5 * QUESTIONS]),
            (
                second,
                "simpleqa_dev",
                judged.with_extracts(simpleqa_agent_replies(data), page_files(data)),
            ),
        ):
            apart.apply(profile, (name, [one.claim for one in replies]))


if __name__ == "__main__":
    main()
