"""The arms with a model: `llm` picks each action, and `cortex` writes mini-programs."""

from echo_orchestrator.exams.arc3.cortex.costs import ASSUMED, foresee
from echo_orchestrator.exams.arc3.cortex.episode import play, replies_in
from echo_orchestrator.exams.arc3.cortex.identity import check_identity
from echo_orchestrator.exams.arc3.cortex.prompts import PROMPTS
from echo_orchestrator.exams.arc3.cortex.room import remarks

__all__ = ["ASSUMED", "PROMPTS", "check_identity", "foresee", "play", "remarks", "replies_in"]
