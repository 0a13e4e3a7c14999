"""An episode's way to the ledger, and its time, which is the sum of its receipts'."""

from collections.abc import Awaitable, Callable, Set
from decimal import Decimal
from typing import TypeVar

from pydantic import TypeAdapter

from echo_core.messages import Failed, Message, Outcome
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.arc3.world import Over
from echo_orchestrator.ledger.ledger import Done

T = TypeVar("T", bound=Outcome)


class Effects:
    def __init__(self, key: str, context: Context, max_time_s: float) -> None:
        self.key = key
        self.context = context
        self.cost_usd = Decimal(0)
        self._left_s = max_time_s

    async def once(
        self,
        name: str,
        request: Message,
        work: Callable[[], Awaitable[T | Failed]],
        outcomes: TypeAdapter[T | Failed],
        *,
        account: str,
        incidental: Set[str] | None = None,
    ) -> T:
        """With `incidental`, an audit may perform it again and compare all other fields."""
        done = await self.context.once(
            f"{self.key}/{name}",
            request,
            work,
            outcomes,
            account=account,
            deterministic=incidental is not None,
            incidental=incidental or frozenset(),
        )
        return self.book(done)

    def charge(self, done: Done[T]) -> None:
        self._left_s -= done.elapsed_s
        self.cost_usd += done.cost_usd

    def book(self, done: Done[T]) -> T:
        self.charge(done)
        if isinstance(done.outcome, Failed):
            raise Over("error", done.outcome.message)
        return done.outcome

    def require_time(self) -> None:
        if self._left_s <= 0:
            raise Over("time", "The episode's time is spent.")
