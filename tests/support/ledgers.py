"""A real ledger on a real file, with no services."""

import contextlib
from decimal import Decimal

from echo_core.relay import REPLY, Chat, Model, Turn
from echo_orchestrator.ledger.budget import Budget
from echo_orchestrator.ledger.entries import Opened, now
from echo_orchestrator.ledger.journal import writing
from echo_orchestrator.ledger.keys import receipt_key
from echo_orchestrator.ledger.ledger import Effect
from echo_orchestrator.ledger.live import LiveLedger
from echo_orchestrator.ledger.provenance import Runtime, this_host
from echo_orchestrator.ledger.terms import Limits


async def no_record(account, generation_id):
    return None


@contextlib.asynccontextmanager
async def sitting(path, cap="1", *, retry_unknown=False, look_up_cost=no_record, **limits):
    with writing(path, receipt_key()) as journal:
        opened = Opened(
            at=now(),
            plan_sha256="0" * 64,
            hmac_key=journal.key.name,
            host=this_host(Runtime(name="local")),
            limits=Limits(**{"tries": 3, "backoff_s": 0} | limits),
            retry_unknown=retry_unknown,
        )
        await journal.append(opened)
        ledger = LiveLedger(journal, Budget(Decimal(cap), journal.book.spent_usd), look_up_cost)
        await ledger.settle_earlier_calls()
        yield ledger


def chat(spec="alpha", temperature=0, max_tokens=64, system="Be brief."):
    turns = (Turn(role="system", content=system), Turn(role="user", content="Why?"))
    return Chat(
        model=Model(spec=spec, temperature=temperature), messages=turns, max_tokens=max_tokens
    )


def effect(perform, key="q", request=None, worst="0.01"):
    return Effect(
        key=key,
        request=request or chat(),
        perform=perform,
        outcomes=REPLY,
        account="alpha",
        worst_usd=Decimal(worst),
        repeatable=False,
    )


class Script:
    """Gives its outcomes in turn, and then the last one again. Exceptions are raised."""

    def __init__(self, *outcomes):
        self.outcomes = outcomes
        self.calls = 0

    async def __call__(self, on_generation):
        outcome = self.outcomes[min(self.calls, len(self.outcomes) - 1)]
        self.calls += 1
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome
