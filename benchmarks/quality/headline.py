"""Draws the README's chart from the held-out replies: `python -m benchmarks.quality.headline`."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.quality import judged, policies
from echo_orchestrator.report import charts

ROOT = Path(__file__).parents[2]
VERIFIERS = {
    "reads": "ECHO, reading the extracts (reads)",
    "supports": "ECHO, by the strict rule (supports)",
    "contains": "ECHO, by the simple rule (contains)",
}
RESAMPLES = 2000


def passed(scored, verifier):
    """The percentage accepted, and its 95% interval, which resamples whole questions."""
    _, question = np.unique([one.claim.question for one, _ in scored], return_inverse=True)
    accepted = np.bincount(question, [said[verifier].accepted for _, said in scored])
    replies = np.bincount(question)
    drawn = np.random.default_rng(0).integers(len(replies), size=(RESAMPLES, len(replies)))
    shares = 100 * accepted[drawn].sum(1) / replies[drawn].sum(1)
    return 100 * accepted.sum() / replies.sum(), *np.percentile(shares, [2.5, 97.5])


def draw(scored):
    figure = Figure(figsize=(8.4, 2), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.15, h_pad=0.1)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, right in zip(panels, (False, True), strict=True):
        chosen = [(one, said) for one, said in scored if one.right == right]
        colour = charts.BLUE if right else charts.VERMILION
        axes.barh("Without ECHO", 100, color=charts.GREY)
        axes.text(98, "Without ECHO", "100%", ha="right", va="center")
        for verifier, name in VERIFIERS.items():
            value, low, high = passed(chosen, verifier)
            axes.barh(name, value, xerr=[[value - low], [high - value]], color=colour, capsize=3)
            axes.text(high + 2, name, f"{value:.0f}%", va="center")
            print(f"{verifier}, {right=}: {value:.1f}% ({low:.1f} to {high:.1f})")
        kind = "Right answers kept" if right else "Wrong answers passed"
        axes.set(xlim=(0, 100), xticks=[], title=f"{kind}, of {len(chosen):,}")
        axes.spines["bottom"].set_visible(False)
    panels[0].invert_yaxis()
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.headline")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", metavar="DIR")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/held-out.svg", metavar="FILE")
    options = parser.parse_args()
    replies = judged.replies(options.data, held_out=True)
    scored = policies.verdicts([one for one in replies if one.system != "fid"])
    with charts.style():
        options.out.write_bytes(charts.to_svg(draw(scored)))
