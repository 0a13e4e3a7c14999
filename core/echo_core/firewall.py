"""The firewall's messages and client. None of them has room for a gold answer."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, TypeAdapter

from echo_core.client import ServiceClient, batches
from echo_core.messages import MAX_BATCH, MAX_TEXT_CHARS, Count, Failed, Message, Outcome, Sha256
from echo_core.rule_names import todays

ABSTENTION = "I don't know"
MAX_EXTRACTS = 1000
LEFT_OUT = "Left out of the evidence in"
"""Begins each line that names files of a corpus which search could not read."""
WIKIPEDIA_URL = r"(?i)https?://([\w-]+\.)*wikipedia\.org/"

Policy = Annotated[
    Literal["contains-2", "supports-2"], BeforeValidator(lambda name: todays(name, RULES))
]
RULES: dict[str, Policy] = {"contains": "contains-2", "supports": "supports-2"}
READS = "reads-1"
VERIFIERS = {**RULES, "reads": READS}
SELF_CONSISTENCY, LOGPROB, SELF_CHECK = "self-consistency", "logprob", "self-check"
AGREEMENT = "agreement"
BASELINES = (SELF_CONSISTENCY, LOGPROB, SELF_CHECK, AGREEMENT)
"""The orchestrator's own verifiers. They read no extract, so no firewall has them."""


class Wikipedia(Message):
    kind: Literal["wikipedia"] = "wikipedia"


class Corpus(Message):
    """A local corpus, known by its content. Its index lives in the cache under that digest."""

    kind: Literal["corpus"] = "corpus"
    name: str = Field(max_length=255)
    sha256: Sha256


Source = Annotated[Wikipedia | Corpus, Field(discriminator="kind")]


class Sources(Message):
    sources: tuple[Source, ...] = Field(min_length=1, max_length=16)


class Search(Sources):
    question: str = Field(min_length=1, max_length=MAX_TEXT_CHARS)


class Extract(Message):
    """A short passage that ECHO found itself, and where."""

    text: str = Field(max_length=MAX_TEXT_CHARS)
    """The passage."""
    title: str = ""
    """Of its page or document."""
    section: str = ""
    """The heading that it stands under."""
    url: str | None = None
    """Its page's address, or its document's path within the corpus."""
    revision: Count | None = None
    """Of its page, where the source has revisions."""
    query: str | None = None
    """The search that found it."""
    sha256: Sha256 | None = None
    """Of `text`."""

    def section_of(self, number: int) -> object:
        """Equal for extracts of one section. One without a title stands alone, by its number."""
        return (self.title, self.section) if self.title else number


class Found(Outcome):
    """A search that worked. It may have found nothing."""

    outcome: Literal["found"] = "found"
    extracts: tuple[Extract, ...]


Searched = Annotated[Found | Failed, Field(discriminator="outcome")]
SEARCHED: TypeAdapter[Found | Failed] = TypeAdapter(Searched)


class Claim(Message):
    """What a verifier is asked about. It never holds a gold answer."""

    question: str = Field(max_length=MAX_TEXT_CHARS)
    """What was asked."""
    answer: str = Field(max_length=MAX_TEXT_CHARS)
    """What the reply commits to: for a choice, the option's text."""
    extracts: tuple[Extract, ...] = Field(max_length=MAX_EXTRACTS)
    """The evidence. The arm `M+ECHO` has none, except for recorded replies."""
    sentence: str = Field(default="", max_length=MAX_TEXT_CHARS, exclude_if=lambda text: not text)
    """The sentence that the answer was cut from, if that says more."""
    statement: str = Field(default="", max_length=MAX_TEXT_CHARS, exclude_if=lambda text: not text)
    """All that the reply says in the end, without thoughts and markup, if that says more."""
    reply: str = Field(default="", max_length=MAX_TEXT_CHARS, exclude_if=lambda text: not text)
    """All that the model said."""
    options: tuple[str, ...] = Field(default=(), max_length=26, exclude_if=lambda value: not value)
    """Those of a multiple-choice question."""


class Claims(Message):
    policy: Policy = "contains-2"
    claims: tuple[Claim, ...] = Field(max_length=MAX_BATCH)


class Verdict(Message):
    """What a verifier says of a claim. Only `accepted` must be given."""

    accepted: bool
    """Whether the reply passes."""
    score: float = Field(default_factory=lambda given: float(given["accepted"]), ge=0, le=1)
    """From 0 to 1, higher for better support. Left out, it is 1 if accepted and else 0."""
    output: str = ABSTENTION
    """What ECHO says: the answer if it is accepted, or else "I don't know". The kit sets it."""
    cause: Literal["supported", "no_answer", "no_evidence", "unsupported"] = Field(
        default_factory=lambda given: "supported" if given["accepted"] else "unsupported"
    )
    """`supported`, or for a refusal `unsupported`, `no_evidence` or `no_answer`."""
    reason: str = ""
    """One sentence for the report. An installed verifier's is cut at 1,000 characters."""
    extract: int | None = None
    """Which of the claim's extracts holds the answer, from 0, even if `supports` refuses it."""
    span: str | None = None
    """The words of that extract which hold it."""
    other_spans: tuple[str, ...] = Field(default=(), max_length=8, exclude_if=lambda v: not v)
    """Further words of the extracts that answer the question, and that the reply has too."""
    checked_by: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The rule that decided in the verifier's place, in a language that its models do not read."""


NO_ANSWER = Verdict(accepted=False, cause="no_answer", reason="The model gave no answer.")
NO_EVIDENCE = Verdict(
    accepted=False, cause="no_evidence", reason="ECHO has no extract for this question."
)


class Verdicts(Message):
    verdicts: tuple[Verdict, ...]


class FirewallClient(ServiceClient):
    name = "firewall"

    async def check(self, sources: Sources) -> None:
        """Raises unless every source can be searched now."""
        await self.post("/v1/check", sources, Sources)

    async def search(self, search: Search) -> Found | Failed:
        return await self.post("/v1/search", search, SEARCHED)

    async def verify(self, policy: Policy, claims: Sequence[Claim]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        unused = {"statement": "", "reply": "", "options": ()}
        for batch in batches(claim.model_copy(update=unused) for claim in claims):
            request = Claims(policy=policy, claims=batch)
            verdicts += (await self.post("/v1/verify", request, Verdicts)).verdicts
        return verdicts
