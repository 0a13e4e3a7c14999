"""What an account's replies have shown of it: who served them, how, and at what cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_UP, Decimal
from typing import Any, TypeVar

from echo_core.messages import Failed, Outcome
from echo_core.relay import OTHER_MODEL, Chat, Usage, is_snapshot

T = TypeVar("T", bound=Outcome)

MAX_WORST_USD = Decimal(10**9)


@dataclass
class Seen:
    account: str
    replies: int = 0
    served: dict[str, int] = field(default_factory=dict)
    """Replies by the model that they name, in the order met."""
    left_out: dict[str, None] = field(default_factory=dict)
    billed_usd: Decimal = Decimal(0)
    billed_calls: int = 0
    billed_input_tokens: int = 0
    billed_output_tokens: int = 0

    def enter(self, body: Mapping[str, Any], cost_usd: Decimal | None) -> None:
        self.replies += body.get("outcome") != "failed"
        if isinstance(name := body.get("served_model"), str):
            self.served[name] = self.served.get(name, 0) + 1
        if isinstance(names := body.get("left_out"), list):
            self.left_out |= dict.fromkeys(map(str, names))
        if cost_usd:
            self.billed_usd += cost_usd
            self.billed_calls += 1
            self.billed_input_tokens += _count(body.get("input_tokens"))
            self.billed_output_tokens += _count(body.get("output_tokens"))

    def bears_its_name(self, served: str) -> bool:
        return is_snapshot(served, re.sub(r"@\w+://.*", "", self.account))

    def planned(self, *also: str) -> str | None:
        """The plan's model: the first served under the spec's name, or else the first."""
        names = [*self.served, *also]
        return next(filter(self.bears_its_name, names), names[0] if names else None)

    @property
    def revised(self) -> bool:
        """True where the first replies turned out to be another model's."""
        return self.planned() != next(iter(self.served), None)

    def vouched(self, outcome: T) -> T | Failed:
        served = outcome.served_model if isinstance(outcome, Usage) else None
        if not served or served == (planned := self.planned(served)):
            return outcome
        message = f"{served} answered, where {planned} answers the rest of this run."
        return Failed(cause=OTHER_MODEL, message=message, remedy="skip", cost_usd=outcome.cost_usd)

    def worst_usd(self, chat: Chat) -> Decimal:
        """No price by token and by call that gave the bills so far gives more for this chat."""
        times = max(
            Decimal(1) / max(self.billed_calls, 1),
            Decimal(chat.most_input_tokens) / max(self.billed_input_tokens, 1),
            Decimal(chat.max_tokens) / max(self.billed_output_tokens, 1),
        )
        return min(self.billed_usd * times, MAX_WORST_USD).quantize(Decimal("1e-12"), ROUND_UP)


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0
