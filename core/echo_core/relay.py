"""The relay's messages and client."""

import re
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from echo_core.client import ServiceClient
from echo_core.messages import Count, Failed, Message, Outcome, Sha256, Usd

GENERATION_HEADER = "x-generation-id"
TEMPLATE_TOKENS = 64
"""An upper bound on what a chat template adds to each message, and to the whole."""
MAX_TOP_LOGPROBS = 20

SETTING_REFUSED = "setting_refused"
"""The cause of a refusal that the relay has adapted to, so that the next try differs."""
OTHER_MODEL = "other_model"
"""The cause where a reply came from another model than the plan's."""
ABOUT_THE_PROMPT = frozenset(
    {"context_overflow", "moderated", "content_filter", "empty_reply", "tool_call"}
    | {"reply_too_large", "unfinished", "truncated"}
)
"""The causes of failure that say little about the next prompt."""

KeyVariable = Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]{0,63}_API_KEY$")]


def _unset(value: object) -> bool:
    """Such a field is not written, so requests that never had it keep their digests."""
    return value is None


@lru_cache
def is_snapshot(served: str, name: str) -> bool:
    """Whether a served name is this one, at most with an owner, a date, a version or a tag."""
    own = re.split("[@:]", name.rpartition("/")[2])[0].removesuffix("-latest")
    return bool(
        re.fullmatch(rf"(.*/)?{re.escape(own)}(-latest|-[\d-]{{3,}}|[@:].*)?", served, re.I)
    )


class Price(Message):
    """The most that a model may charge."""

    input_usd_per_mtok: Usd = Decimal(0)
    """USD for a million tokens read."""
    output_usd_per_mtok: Usd = Decimal(0)
    """USD for a million tokens written."""
    call_usd: Usd = Decimal(0)
    """USD for each call, on top of its tokens."""
    cached_usd_per_mtok: Usd | None = Field(default=None, exclude_if=_unset)
    """For the input that a server says it read from its cache."""

    @property
    def free(self) -> bool:
        return not (self.input_usd_per_mtok or self.output_usd_per_mtok or self.call_usd)

    @model_validator(mode="after")
    def _a_cache_costs_no_more(self) -> Self:
        if (self.cached_usd_per_mtok or 0) > self.input_usd_per_mtok:
            raise ValueError("cached_usd_per_mtok may not be above input_usd_per_mtok")
        return self

    def cost_usd(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> Decimal:
        """`cached_tokens` are among the `input_tokens`."""
        tokens = self.input_usd_per_mtok * input_tokens + self.output_usd_per_mtok * output_tokens
        if self.cached_usd_per_mtok is not None:
            saved = self.input_usd_per_mtok - self.cached_usd_per_mtok
            tokens -= saved * min(cached_tokens, input_tokens)
        return tokens / 1_000_000 + self.call_usd


class Model(Message):
    """A model and its settings. What is left as None stays at the provider's default."""

    spec: str = Field(min_length=1, max_length=2000)
    """Its provider and name, such as `openrouter/openai/gpt-5.4-mini`."""
    temperature: float = Field(default=0, ge=0, le=2)
    """The temperature that it samples at."""
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    """The seed that it samples with, where its provider takes one."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    """How long it may think. Left out, the provider decides."""
    providers: tuple[str, ...] = ()
    """OpenRouter providers that may answer. Empty allows any that keeps to the price."""
    price: Price | None = None
    """For `openai/` servers, which list none, and for Claude Code where it bills."""
    key_variable: KeyVariable | None = Field(default=None, exclude_if=_unset)
    """Holds its key, in place of `OPENROUTER_API_KEY` or `OPENAI_API_KEY`."""
    deadline_s: float = Field(default=300, gt=0, le=7200)
    """The time that one call may take."""
    context_tokens: int | None = Field(default=None, ge=1, lt=2**32, exclude_if=_unset)
    """Its window, for ARC-AGI-3, where its server lists none or a larger one."""
    label: str | None = Field(default=None, pattern=r"^\S(.{0,38}\S)?$", exclude_if=_unset)
    """Its name in tables and charts, of 1 to 40 characters. No two models may share one."""

    @property
    def counts_tokens(self) -> bool:
        """True where the relay can ask the server for a prompt's tokens."""
        return self.spec.startswith("llama/")


class Turn(Message):
    role: Literal["system", "user", "assistant"]
    content: str


class Chat(Message):
    """One exact request to a model. A stored reply belongs to all of it."""

    model: Model
    messages: tuple[Turn, ...] = Field(min_length=1)
    max_tokens: int = Field(ge=1, le=1_000_000)
    ids_sha256: Sha256 | None = Field(default=None, exclude_if=_unset)
    """From `Counted`. Exactly those token ids then go to inference, or the call fails."""
    logprobs: int | None = Field(default=None, ge=0, le=MAX_TOP_LOGPROBS, exclude_if=_unset)
    """Asks for `Logprobs`, with this many of the likeliest first tokens."""

    @field_validator("model")
    @classmethod
    def _unlabelled(cls, model: Model) -> Model:
        """A label is no part of a request."""
        return model.model_copy(update={"label": None}) if model.label else model

    @property
    def most_input_tokens(self) -> int:
        """No tokenizer makes more tokens than there are bytes."""
        text = sum(len(turn.content.encode()) + TEMPLATE_TOKENS for turn in self.messages)
        return text + TEMPLATE_TOKENS

    def worst_usd(self, price: Price) -> Decimal:
        return price.cost_usd(self.most_input_tokens, self.max_tokens)


class Counted(Outcome):
    """A chat's prompt, by the server's own template and tokenizer."""

    outcome: Literal["counted"] = "counted"
    tokens: Count
    ids_sha256: Sha256


class Quote(Message):
    """What the relay found out about a model, before any call to it."""

    price: Price
    usual_price: Price | None = Field(default=None, exclude_if=_unset)
    """Where most calls cost less than `price` allows."""
    cached_usd_per_mtok: Usd | None = Field(default=None, exclude_if=_unset)
    """What input from the provider's cache usually costs, where it lists that."""
    repeatable: bool = False
    """True where a call costs neither money nor quota, so that a lost one may be repeated."""
    subscription: bool = False
    """True where calls use up a quota and cost no money, so that their number is capped instead."""
    max_concurrency: int | None = None
    context_tokens: Count | None = None
    """Its window, for a prompt and its reply together."""
    max_output_tokens: Count | None = Field(default=None, exclude_if=_unset)
    gpu_layers: Count | None = Field(default=None, exclude_if=_unset)
    """None where the server does not tell."""
    logprobs: bool | None = Field(default=None, exclude_if=_unset)
    """Whether it gives log-probabilities. None where only a call can tell."""
    identity: dict[str, str] = Field(default_factory=dict)
    """Whatever pins the model down: the weights' sha256, the server's build."""
    caveat: str | None = None
    """A sentence that the report shows with this model."""

    @property
    def expected_price(self) -> Price:
        price = self.usual_price or self.price
        cached = self.cached_usd_per_mtok
        return price if cached is None else price.model_copy(update={"cached_usd_per_mtok": cached})


class Call(Message):
    chat: Chat
    price: Price | None = None
    """The price that was reserved for. The relay holds the provider to it where it can."""
    cache: bool = Field(default=False, exclude_if=lambda wanted: not wanted)
    """The next chat will start with this one, so the provider should keep it."""


Logprob = Annotated[float, Field(le=0, allow_inf_nan=False)]


class Logprobs(Message):
    """Of a reply without its thoughts. No list of all its tokens, so that receipts stay small."""

    tokens: Count
    """0 where the server gave only those of thoughts, or of another text."""
    total: Logprob
    first: tuple[tuple[str, Logprob], ...] = Field(default=(), exclude_if=lambda top: not top)
    """The first token with a letter or digit, and then the likeliest others in its place."""


class Usage(Outcome):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    cached_tokens: Count | None = Field(default=None, exclude_if=_unset)
    """The input that came from a cache, where the call asked for one."""
    provider: str | None = None
    """Who really answered."""
    served_model: str | None = None
    estimate_usd: Usd | None = None
    """The list price of a call that a subscription covered. It is not spending."""
    left_out: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    """The settings that the request went without, because the model had refused them."""
    logprobs: Logprobs | None = Field(default=None, exclude_if=_unset)
    """Where they were asked for, and came."""


class Answered(Usage):
    outcome: Literal["answered"] = "answered"
    text: str


class Truncated(Usage):
    """The token limit ran out. The call is billed, and whatever text came is no answer."""

    outcome: Literal["truncated"] = "truncated"
    partial_text: str = ""


Reply = Annotated[Answered | Truncated | Failed, Field(discriminator="outcome")]
REPLY: TypeAdapter[Answered | Truncated | Failed] = TypeAdapter(Reply)


class Generation(Message):
    spec: str = Field(min_length=1, max_length=2000)
    generation_id: str = Field(min_length=1, max_length=200)
    key_variable: KeyVariable | None = Field(default=None, exclude_if=_unset)


class Charge(Message):
    cost_usd: Usd | None
    """None where the provider has no record of the generation."""


class Balance(Message):
    balance_usd: Usd | None
    """None where the key may not read the account's balance."""


class RelayClient(ServiceClient):
    name = "relay"

    async def quote(self, model: Model) -> Quote:
        """Checks the key, the model's id and its price, and starts a local model."""
        return await self.post("/v1/quote", model, Quote)

    async def chat(
        self, call: Call, on_generation: Callable[[str], Awaitable[None]] | None = None
    ) -> Answered | Truncated | Failed:
        """Sends one call, once. The generation's id comes first, so that it survives a crash."""
        async with self.stream("/v1/chat", call) as response:
            if on_generation and (generation_id := response.headers.get(GENERATION_HEADER)):
                await on_generation(generation_id)
            return REPLY.validate_json(await response.read())

    async def count(self, chat: Chat) -> Counted:
        """For models that `counts_tokens`. It makes no model call."""
        return await self.post("/v1/count", chat, Counted)

    async def charge(self, generation: Generation) -> Charge:
        return await self.post("/v1/charge", generation, Charge)

    async def balance(self, model: Model) -> Balance:
        return await self.post("/v1/balance", model, Balance)
