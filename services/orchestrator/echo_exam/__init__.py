"""The ECHO exam kit from Python: verify an answer, run a plan, audit it, write a verifier."""

from echo_core.errors import AuditError, EchoError, InputError, NotConfirmed, Unavailable
from echo_core.firewall import Claim, Extract, Verdict
from echo_core.messages import Failed
from echo_exam._answers import ask, verify
from echo_exam._runs import Audit, Run, audit, load, run
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.checking import Checked
from echo_orchestrator.exams.qa.verifiers import Verifier

__all__ = [
    "Audit",
    "AuditError",
    "Checked",
    "Claim",
    "Context",
    "EchoError",
    "Extract",
    "Failed",
    "InputError",
    "NotConfirmed",
    "Run",
    "Unavailable",
    "Verdict",
    "Verifier",
    "ask",
    "audit",
    "load",
    "run",
    "verify",
]
