"""The `echo.` API of a mini-program. It is pure, so that an audit can recompute every result."""

from echo_orchestrator.exams.arc3.api.calls import Api
from echo_orchestrator.exams.arc3.api.words import HELP, consequences, help_text

__all__ = ["HELP", "Api", "consequences", "help_text"]
