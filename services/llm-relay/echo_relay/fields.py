"""Reads fields of a provider's JSON, where anything may be missing or of the wrong type."""

import json
from decimal import ROUND_UP, Decimal

MAX_USD = 10**6
SMALLEST_USD = Decimal("1e-18")


def parse(body: bytes) -> object:
    """None where the body is not JSON. Fractions stay exact."""
    try:
        return json.loads(body.decode("utf-8-sig", "replace"), parse_float=Decimal)
    except (ValueError, RecursionError, ArithmeticError):
        return None


def at(value: object, *path: str | int) -> object:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    """JSON can spell a lone surrogate, which UTF-8 cannot hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def as_count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**32 else None


def as_usd(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        return None
    try:
        amount = Decimal(value)
        return abs(amount).quantize(SMALLEST_USD, ROUND_UP) if 0 <= amount <= MAX_USD else None
    except (ArithmeticError, ValueError):
        return None
