"""Checks the models against the plan, before the first call."""

from collections.abc import Iterator

from echo_core.errors import InputError
from echo_core.relay import Quote, RelayClient
from echo_orchestrator.exams.arc3.cortex.costs import PROGRAM_OPENING_TOKENS
from echo_orchestrator.exams.arc3.cortex.room import Room
from echo_orchestrator.exams.arc3.plan import GamesPlan, Identity
from echo_orchestrator.services import Services


async def check_identity(plan: GamesPlan, services: Services) -> None:
    """What a server does not tell passes, and its quote's caveat marks that as declared."""
    for model in plan.models:
        quote = await services[RelayClient].quote(model)
        named = plan.identity and plan.identity.spec == model.spec
        if plan.identity and named and (faults := list(_differences(plan.identity, quote))):
            raise InputError(
                f"{model.spec} is not the plan's model: {'; '.join(faults)}. "
                "Serve that model, or name another one with --model."
            )
        _require_room(plan, model.spec, Room.of(plan.quotas, model, quote))


def _require_room(plan: GamesPlan, spec: str, room: Room) -> None:
    if room.window and room.window < (needed := room.input_tokens + room.output_tokens):
        raise InputError(
            f"{spec} has a context of {room.window:,} tokens, and a call may need {needed:,}. "
            "Give the server more, or lower the plan's max_input_tokens and max_output_tokens."
        )
    programs = set(plan.model_arms) - {"llm"}
    if programs and not plan.quotas.max_input_tokens and room.input_tokens < PROGRAM_OPENING_TOKENS:
        raise InputError(
            f"{spec}'s window leaves {room.input_tokens:,} tokens for a prompt, and the first of "
            f"cortex takes about {PROGRAM_OPENING_TOKENS:,}. Give the server more."
        )


def _differences(wanted: Identity, quote: Quote) -> Iterator[str]:
    gguf_sha256, build = quote.identity.get("gguf_sha256"), quote.identity.get("build")
    if gguf_sha256 and gguf_sha256 != wanted.gguf_sha256:
        yield f"its GGUF has the sha256 {gguf_sha256}, not {wanted.gguf_sha256}"
    # A server says `b9222-3c585b3`, and a plan may name the number or the commit alone.
    if wanted.build and wanted.build not in (build, *(build or "").split("-")):
        yield f"its build is {build or 'not stated'}, not {wanted.build}"
    if wanted.gpu_layers is not None and quote.gpu_layers not in (None, wanted.gpu_layers):
        yield f"it has {quote.gpu_layers} layers on a GPU, not {wanted.gpu_layers}"
    if quote.context_tokens is not None and quote.context_tokens < (wanted.context_tokens or 0):
        yield f"its context is {quote.context_tokens:,} tokens, under {wanted.context_tokens:,}"
