"""The ECHO exam kit from Python: run a plan, load a run, audit it."""

from echo_core.errors import AuditError, EchoError, InputError, NotConfirmed, Unavailable
from echo_exam._runs import Audit, Run, audit, load, run

__all__ = [
    "Audit",
    "AuditError",
    "EchoError",
    "InputError",
    "NotConfirmed",
    "Run",
    "Unavailable",
    "audit",
    "load",
    "run",
]
