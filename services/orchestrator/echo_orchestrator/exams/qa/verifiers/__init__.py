"""Verifiers decide whether extracts support an answer. The kit's own are listed here."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from echo_core.firewall import READS, RULES, Claim, FirewallClient, Policy, Verdict
from echo_core.messages import Failed
from echo_orchestrator import host
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.plan import QaPlan
from echo_orchestrator.exams.qa.verifiers.reads import Reads
from echo_orchestrator.services import Services

MAX_MESSAGE_CHARS = 1000
SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
MIN_SECRET_CHARS = 8


class Verifier(Protocol):
    """What the class behind an entry point in `echo_exam.verifiers` must have."""

    @property
    def name(self) -> str: ...

    async def verify(self, claim: Claim, context: Context) -> Verdict | Failed:
        """`Failed` is an error in the report, and never an abstention."""


@dataclass(frozen=True)
class Rule:
    """One of the firewall's. It is pure, so it needs no receipt and takes batches."""

    name: Policy

    async def verify(self, claim: Claim, context: Context) -> Verdict:
        (verdict,) = await self.verify_all([claim], context.services)
        return verdict

    async def verify_all(self, claims: Sequence[Claim], services: Services) -> list[Verdict]:
        return await services[FirewallClient].verify(self.name, claims)


BUILT_IN: dict[str, Verifier] = {**{name: Rule(name) for name in RULES.values()}, READS: Reads()}
"""Any but a rule is asked while its item is played, so that its calls can be receipts."""


def fetch_weights(plan: QaPlan) -> None:
    """A firewall elsewhere has its own."""
    if plan.reads and READS not in plan.foreign:
        host.prepare_readers()


def failure(message: str) -> Failed:
    return Failed(cause="verifier_failed", message=fit(message), remedy="skip")


def too_slow(timeout_s: float) -> Failed:
    return failure(f"It took over {timeout_s:g} s. In a plan, `verifier_timeout_s` sets that.")


def fit(text: str) -> str:
    """For a receipt: short, and without a key that the verifier's own clients may quote."""
    for name, value in os.environ.items():
        if SECRET.search(name) and len(value.strip()) >= MIN_SECRET_CHARS:
            text = text.replace(value.strip(), f"[{name}]")
    return text[:MAX_MESSAGE_CHARS].encode(errors="replace").decode()
