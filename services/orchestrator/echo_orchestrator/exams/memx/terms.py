"""The plain names and meanings of what a MEMORIA-X report shows."""

import re

from echo_core.memx import Arm
from echo_orchestrator.report.view import Arms

ARMS = Arms(
    {
        Arm.LEARNED: ("trained memory", "it remembers what things did in other worlds"),
        Arm.EMPTY: ("no memory", "the same agent, starting from nothing"),
        Arm.RANDOM: ("random moves", "neither a memory nor a strategy"),
        Arm.MARGINAL: ("coin-toss memory", "as cautious as the trained one, but by chance"),
        Arm.SHUFFLED: ("scrambled memory", "the trained one, with its things mixed up"),
        Arm.ORTHOGONAL: ("unrelated memory", "trained only on doors and keys"),
        Arm.CEILING: ("best-case memory", "trained on the examined families themselves"),
        Arm.NO_BOUND: ("memory without limits", "the trained one, without its bounds"),
        Arm.NO_MOTION: ("memory without motion", "the trained one, without what moves"),
        Arm.IMPROVED: ("new memory and strategy", "a revised memory, with a bolder strategy"),
        Arm.POLICY_ONLY: ("new strategy alone", "that bolder strategy, with no memory"),
    }
)
IDS = {"A1": "the same ids (A1)", "A2": "new ids (A2)"}
TERMS = {
    "Successes / harm": "it reached the goal / it ended badly, as in lava. In the other worlds it "
    "ran out of time",
    "Waste": "attempts that did nothing",
    "Family": "a kind of world",
    "Requirement": "a limit on the first mean, as a multiple of the second, or a test whose p is "
    "how often chance alone gives so large a gap",
}
ABOUT = (
    "An agent with no language model crosses small grid worlds, with or without a memory of "
    "earlier ones. It sees things only as ids: the same as in training (A1), or new ones (A2). A "
    "macro-seed is one repeat of the whole experiment."
)


def spelt(text: str) -> str:
    """A stored text, with the plain name beside each condition's id."""
    text = re.sub(r"\b(A[12]) (harm|successes|waste)", r"\2 under \1", text)
    return re.sub(r"\bunder (A[12])\b", lambda found: f"with {IDS[found[1]]}", text)
