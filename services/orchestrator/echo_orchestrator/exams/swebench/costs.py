"""What an episode is expected to cost, and the most that it can."""

from decimal import Decimal

from echo_core.relay import TEMPLATE_TOKENS, Price, Quote
from echo_orchestrator.exam import Cost
from echo_orchestrator.exams.swebench.history import opening
from echo_orchestrator.exams.swebench.plan import AgentLimits, SwePlan

# From Gemini 3 Pro's 500 public episodes with mini-swe-agent on SWE-bench Verified.
USUAL_STEPS = (20, 24, 27, 30, 34, 37, 42, 46, 56, 83)
"""The middle of each tenth of the episodes."""
STEP_BYTES = 1900
BYTES_A_TOKEN = 3.3
CACHED_SHARE = 0.84
REPLY_TOKENS = 280

REMARK_BYTES = 64
"""For the note that steps are left out."""


def of_episode(plan: SwePlan, issue: str, quote: Quote) -> Cost:
    opening_bytes = sum(len(turn.content.encode()) for turn in opening(plan, issue))
    usual = [_usual(plan.agent, opening_bytes, n, quote.expected_price) for n in USUAL_STEPS]
    return Cost(
        expected_usd=sum(usd for usd, _ in usual) / Decimal(len(usual)),
        worst_usd=worst_usd(plan, issue, quote.price),
        calls=round(sum(calls for _, calls in usual) / len(usual)),
    )


def worst_usd(plan: SwePlan, issue: str, price: Price) -> Decimal:
    """With no cache and no retry. One call passes the limit on cost, and one more follows it."""
    limits = plan.agent
    fixed = sum(len(turn.content.encode()) for turn in opening(plan, issue))
    fixed += len(plan.prompts["last_step"].encode()) + REMARK_BYTES
    calls = [
        price.cost_usd(
            fixed + bool(step) * limits.max_history_chars + (2 * step + 3) * TEMPLATE_TOKENS,
            limits.max_tokens,
        )
        for step in range(limits.max_steps)
    ]
    return min(sum(calls, Decimal(0)), limits.max_cost_usd + 2 * calls[-1])


def _usual(
    limits: AgentLimits, opening_bytes: int, steps: int, price: Price
) -> tuple[Decimal, int]:
    """The cost and the calls of an episode that would take this many steps if it could."""
    spent_usd, calls, history_bytes, last = Decimal(0), 0, 0, False
    while calls < min(steps, limits.max_steps) and not last:
        last = spent_usd >= limits.max_cost_usd
        read = int((opening_bytes + history_bytes) / BYTES_A_TOKEN)
        written = min(REPLY_TOKENS, limits.max_tokens)
        spent_usd += price.cost_usd(read, written, int(read * CACHED_SHARE))
        calls += 1
        history_bytes += STEP_BYTES
        if history_bytes > limits.max_history_chars:
            history_bytes = limits.max_history_chars // 2
    return spent_usd, calls
