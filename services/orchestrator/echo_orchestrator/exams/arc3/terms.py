"""The plain names and meanings of what an ARC-AGI-3 report shows."""

from echo_orchestrator.report.view import Arms

ARMS = Arms(
    {
        "random": ("random play", "any permitted action, by chance"),
        "echo-v2": ("first explorer", "ECHO's earlier explorer, as a baseline"),
        "echo": ("ECHO alone", "it maps the game and plans routes, with no model"),
        "echo-no-planner": ("no routes", "ECHO alone, choosing one step at a time"),
        "echo-no-memory": ("no memory", "ECHO alone, learning no effects of actions"),
        "echo-no-boundary": ("no focus", "ECHO alone, treating every pixel alike"),
        "llm": ("model alone", "a model picks one action a call"),
        "cortex": ("model with ECHO", "it writes programs, and ECHO approves each action"),
        "cortex-no-planner": ("model, no routes", "the model with ECHO, less its planner"),
        "cortex-no-memory": ("model, no memory", "the model with ECHO, less its memory"),
    }
)
TERMS = {
    "Levels": "how many were completed, as a mean over the seeds",
    "Score": "the official one, which rewards levels done in few actions",
    "Episodes with an error": "a game, a call or a service cut them short",
    "Pairs": "episodes of one game and seed, where neither arm has an error",
    "Games ahead": "the first arm completed more levels there, over all seeds",
}
ABOUT = (
    "Each arm is a player that must learn small video games by trying them. A seed is one repeat "
    "of all the games, and an episode is one game played once."
)
CONDITIONS = {"G1": "beats its controls", "G2": "quick first level", "G4": "report repeats"}


def mean(levels: int, repeats: int) -> str:
    """Levels are shown as means throughout, so that they compare with the games' own number."""
    return f"{round(levels / repeats, 2):g}"
