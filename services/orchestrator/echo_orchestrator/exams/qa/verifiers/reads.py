"""The firewall's scored verifier. What its models found is a receipt, and the score is pure."""

from echo_core.digests import digest
from echo_core.firewall import READS, Claim, Extract, Verdict
from echo_core.messages import Failed
from echo_core.reader import READ, Inquiry, Read, ReaderClient
from echo_orchestrator.exam import Context
from echo_orchestrator.ledger.book import READING_KEY
from echo_orchestrator.ledger.ledger import NotReached
from echo_orchestrator.services import Services

SPREAD = "firewall/read"
"""The address of this one route, where a runtime serves it apart."""
_TRIAL = Inquiry(question="Who wrote it?", extracts=(Extract(text="It was written by Ada."),))


class Reads:
    name = READS

    async def verify(self, claim: Claim, context: Context) -> Verdict | Failed:
        read = await self._read(claim, context) if claim.extracts else Read()
        if isinstance(read, Failed):
            return read
        return await context.services[ReaderClient].score(claim, read)

    async def _read(self, claim: Claim, context: Context) -> Read | Failed:
        """The key names no reply, so all replies to a question share one reading."""
        inquiry = Inquiry(question=claim.question, extracts=claim.extracts)
        texts = [[one.title, one.section, one.text] for one in claim.extracts]
        try:
            done = await context.once(
                READING_KEY + digest([claim.question, texts]),
                inquiry,
                lambda: _reader(context.services).read(inquiry),
                READ,
                account="the reader",
            )
        except NotReached:  # the replies are paid for, so their item stays in the report
            message = "The run never read this question's extracts."
            return Failed(cause="verifier_failed", message=message, remedy="skip")
        return done.outcome


async def try_out(services: Services) -> None:
    """Raises unless the models load and read."""
    await _reader(services).read(_TRIAL)


def _reader(services: Services) -> ReaderClient:
    return services.at(SPREAD, ReaderClient)
