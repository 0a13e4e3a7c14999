"""The account's balance, for `--floor-usd`."""

from decimal import Decimal

from echo_core.errors import InputError
from echo_core.messages import format_usd
from echo_core.relay import Model, RelayClient
from echo_orchestrator.ledger.book import Book, total_usd
from echo_orchestrator.ledger.entries import Funds


async def find_funds(
    paid: list[Model], relay: RelayClient, floor_usd: Decimal, declared_usd: Decimal | None
) -> Funds:
    """The lowest balance among the accounts that pay. The user's word fills in for the unread."""
    read = [(await relay.balance(model)).balance_usd for model in paid]
    found = [Funds(balance_usd=usd, declared=False) for usd in read if usd is not None]
    if None in read:
        if declared_usd is None:
            raise InputError(
                "--floor-usd needs the account's balance, which this key cannot read. "
                "Look it up, and state it with --balance-usd."
            )
        found.append(Funds(balance_usd=declared_usd, declared=True))
    funds = min(found, key=lambda one: one.balance_usd)
    if funds.balance_usd <= floor_usd:
        raise InputError(
            f"The balance, {format_usd(funds.balance_usd)} USD, is not above the floor of "
            f"{format_usd(floor_usd)}. Add credit, or lower --floor-usd."
        )
    return funds


def carried_balance_usd(book: Book) -> Decimal | None:
    """What is left of a balance that the user declared to the last sitting."""
    funds = book.sittings[-1].funds
    if not funds or not funds.declared:
        return None
    since = (a for line, a in book.attempts.items() if line > book.opened_at_line)
    return max(funds.balance_usd - total_usd(since), Decimal(0))
