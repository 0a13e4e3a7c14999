"""What the models of `reads` are given and what they find. They never see a reply."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from echo_core.client import ServiceClient
from echo_core.firewall import MAX_EXTRACTS, Claim, Extract, Verdict
from echo_core.messages import MAX_TEXT_CHARS, Count, Failed, Message, Outcome

Logit = Annotated[float, Field(ge=-100, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
MAX_FINDINGS = 100


class Inquiry(Message):
    question: str = Field(max_length=MAX_TEXT_CHARS)
    extracts: tuple[Extract, ...] = Field(max_length=MAX_EXTRACTS)


class Span(Message):
    """Words of an extract that may answer the question."""

    extract: Count
    text: str = Field(max_length=MAX_TEXT_CHARS)
    margin: Logit
    """By how much the reader prefers them to "no answer here"."""


class Stance(Message):
    """How far an extract says yes or no to a question that asks for one."""

    extract: Count
    yes: Share
    no: Share


class Read(Outcome):
    outcome: Literal["read"] = "read"
    models: tuple[str, ...] = ()
    """Each that took part, as `REPOSITORY@REVISION`."""
    english: bool = True
    """If not, nothing was read."""
    relevance: tuple[Logit | None, ...] = Field(default=(), max_length=MAX_EXTRACTS)
    """The reranker's score for each extract. None where it was passed over."""
    spans: tuple[Span, ...] = Field(default=(), max_length=MAX_FINDINGS)
    stances: tuple[Stance, ...] = Field(default=(), max_length=MAX_FINDINGS)


READ: TypeAdapter[Read | Failed] = TypeAdapter(
    Annotated[Read | Failed, Field(discriminator="outcome")]
)


class Scoring(Message):
    claim: Claim
    read: Read


class ReaderClient(ServiceClient):
    """The firewall's routes for `reads`."""

    name = "firewall"

    async def read(self, inquiry: Inquiry) -> Read:
        return await self.post("/v1/read", inquiry, Read)

    async def score(self, claim: Claim, read: Read) -> Verdict:
        """Pure: it needs no weights."""
        scoring = Scoring(claim=claim.model_copy(update={"reply": ""}), read=read)
        return await self.post("/v1/score", scoring, Verdict)
