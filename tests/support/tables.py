"""Episodes of ARC-AGI-3's arms with a model, played into a journal."""

from echo_core.relay import Price, Quote
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.arc3 import cortex
from echo_orchestrator.exams.arc3.records import Item
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger
from support import games
from support.games import plan_of
from support.ledgers import sitting


def fenced(*programs):
    return [f"I will try this.\n```python\n{program}\n```" for program in programs]


class Table:
    """Plays episodes into one journal."""

    def __init__(self, path, services, llama):
        self.path, self.services, self.llama = path, services, llama
        self.model, self.window = llama.model, 8192

    def set(self, *replies, game=None, arm="cortex", **limits):
        self.llama.script(*replies)
        self.item = Item(game=game or games.bundled("cr01-v1"), seed=0)
        self.plan, self.arm = plan_of(**{"max_calls": len(replies)} | limits), arm

    async def on(self, ledger, services):
        quotes = {
            self.model.spec: Quote(price=Price(), repeatable=True, context_tokens=self.window)
        }
        context = Context(ledger, services, quotes)
        return await cortex.play(self.plan, self.model, self.arm, self.item, context)

    async def sit(self):
        """Every episode is also rebuilt from its receipts alone."""
        async with sitting(self.path) as ledger:
            episode = await self.on(ledger, self.services)
        with reading(self.path) as journal:
            assert await self.on(Ledger(journal), None) == episode
        return episode

    async def play(self, *replies, **settings):
        self.path.unlink(missing_ok=True)
        self.set(*replies, **settings)
        return await self.sit()
