"""The `echo.` API of a mini-program. It is pure, so that an audit can recompute every result."""

from echo_orchestrator.exams.arc3.api.calls import Api
from echo_orchestrator.exams.arc3.api.words import consequences, help_text

__all__ = ["Api", "consequences", "help_text"]
