"""What each call of a full-length episode is expected to cost, and the most that it can."""

from collections.abc import Iterator
from decimal import Decimal

from echo_core.relay import TEMPLATE_TOKENS, Model, Quote
from echo_core.sandbox import CODE_BYTES
from echo_orchestrator.exam import Cost
from echo_orchestrator.exams.arc3.api import help_text
from echo_orchestrator.exams.arc3.api.words import MAX_CONSEQUENCES_CHARS, MAX_NOTES_CHARS
from echo_orchestrator.exams.arc3.cortex.gauge import MOST_BYTES_A_TOKEN
from echo_orchestrator.exams.arc3.cortex.room import Room
from echo_orchestrator.exams.arc3.plan import GamesPlan

ACTION_TOKENS, PROGRAM_TOKENS = 100, 400
"""A usual reply."""
ACTION_OPENING_TOKENS, PROGRAM_OPENING_TOKENS = 700, 1300
"""The rules, the notes and a public game's frame."""
ACTION_TURN_TOKENS, PROGRAM_TURN_TOKENS = 20, 500
"""What a turn leaves in later prompts."""
ASSUMED = (
    "The forecast has each episode make all its calls, with no cache. Each turn adds "
    f"{PROGRAM_TURN_TOKENS} tokens\nto the later prompts of cortex, and {ACTION_TURN_TOKENS} to "
    "those of llm, until the window is full."
)

FRAME_BYTES = 4800
"""With 64 distinct rows and no run."""
REMARK_BYTES = 600
"""A status with its error, or a refusal; and the fences, numbers and notices of cuts."""


def foresee(plan: GamesPlan, model: Model, quote: Quote) -> list[Cost]:
    """Every call of one item."""
    room = Room.of(plan.quotas, model, quote)
    costs = []
    for programs in (arm != "llm" for arm in plan.model_arms):
        usuals = _usual(room, programs)
        for worst in _worst(plan, room, programs, quote):
            usual = next(usuals, None)
            expected_usd = quote.expected_price.cost_usd(*usual) if usual else Decimal(0)
            costs.append(Cost(expected_usd, quote.price.cost_usd(*worst), 1 if usual else 0))
    return costs


def _usual(room: Room, programs: bool) -> Iterator[tuple[int, int]]:
    """Tokens read and written."""
    opening = PROGRAM_OPENING_TOKENS if programs else ACTION_OPENING_TOKENS
    turn = PROGRAM_TURN_TOKENS if programs else ACTION_TURN_TOKENS
    written = min(PROGRAM_TOKENS if programs else ACTION_TOKENS, room.output_tokens)
    spent = 0
    for call in range(room.quotas.max_calls):
        read = min(opening + call * turn, max(room.paced(call, spent, call * written), opening))
        if spent + read + room.output_tokens > room.quotas.max_tokens:
            return
        spent += read + written
        yield read, written


def _worst(plan: GamesPlan, room: Room, programs: bool, quote: Quote) -> Iterator[tuple[int, int]]:
    """Every block at its limit and a token a byte, as far as the window and the quota allow."""
    size = {name: len(text.encode()) for name, text in plan.prompts.items()}
    opening = sum(size.values()) + FRAME_BYTES + 3 * TEMPLATE_TOKENS
    notices = (size.get(name, 0) for name in ("repeated", "no_program", "no_action", "cut_off"))
    turn = size.get("earlier", 0) + size.get("feedback", 0) + max(notices) + REMARK_BYTES
    if programs:
        opening += len(help_text(planner=True)) + room.scale * MAX_NOTES_CHARS
        opening += room.claims * (room.claim_bytes + 20)
        turn += CODE_BYTES + room.printed_bytes + room.scale * MAX_CONSEQUENCES_CHARS
    # An estimate can be too low by this much, and then only the server's window stops a prompt.
    most = room.input_tokens * MOST_BYTES_A_TOKEN + 3 * TEMPLATE_TOKENS
    most = min(most, quote.context_tokens or most)
    to_read, to_write = room.quotas.max_tokens + most, room.quotas.max_tokens
    for call in range(room.quotas.max_calls):
        read, written = min(opening + call * turn, most, to_read), min(room.output_tokens, to_write)
        to_read, to_write = to_read - read, to_write - written
        yield read, written
