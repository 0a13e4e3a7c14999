"""The arms with a model: `llm` picks each action, and `cortex` writes mini-programs."""

from echo_orchestrator.exams.arc3.cortex.episode import foresee, play, replies_in
from echo_orchestrator.exams.arc3.cortex.identity import check_identity
from echo_orchestrator.exams.arc3.cortex.prompts import PROMPTS

__all__ = ["PROMPTS", "check_identity", "foresee", "play", "replies_in"]
