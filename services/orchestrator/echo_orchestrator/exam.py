"""The protocol that every exam implements, and what it is given to play with."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from pkgutil import resolve_name
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    Protocol,
    TypeVar,
)

from pydantic import TypeAdapter

from echo_core.errors import InputError
from echo_core.messages import Failed, Message, Outcome
from echo_core.relay import (
    REPLY,
    TEMPLATE_TOKENS,
    Answered,
    Call,
    Chat,
    Model,
    Price,
    Quote,
    RelayClient,
    Truncated,
)
from echo_core.suggestions import did_you_mean
from echo_orchestrator.ledger.book import JUDGE_KEY
from echo_orchestrator.ledger.ledger import Done, Effect, Ledger, NotReached
from echo_orchestrator.options import Options
from echo_orchestrator.plan import Plan, Statement
from echo_orchestrator.report.finding import Finding
from echo_orchestrator.report.summary import Condition
from echo_orchestrator.report.view import Case, View
from echo_orchestrator.services import Services

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXAMS = {
    "qa": "echo_orchestrator.exams.qa.exam:QaExam",
    "arc2": "echo_orchestrator.exams.arc2.exam:ArcExam",
    "arc3": "echo_orchestrator.exams.arc3.exam:GamesExam",
    "swebench": "echo_orchestrator.exams.swebench.exam:SweExam",
    "memx": "echo_orchestrator.exams.memx.exam:MemxExam",
}
BYTES_A_TOKEN = 4

Row = dict[str, str | int | float | bool | None]
Charts = Mapping[str, "Figure | bytes"]

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
T = TypeVar("T", bound=Outcome)
P = TypeVar("P", bound=Plan)
Item = TypeVar("Item", bound=Message)
Play = TypeVar("Play")
Record = TypeVar("Record", bound=Message)
Findings = TypeVar("Findings", bound=Message)


@dataclass(frozen=True)
class Context:
    """An exam's only way to the world."""

    ledger: Ledger
    services: Services
    quotes: Mapping[str, Quote]

    async def ask(
        self, key: str, chat: Chat, *, cache: bool = False, heeded: Set[str] = frozenset()
    ) -> Done[Answered | Truncated]:
        quote = self.quote(chat.model)
        call = Call(chat=chat, price=quote.price, cache=cache)
        effect: Effect[Answered | Truncated] = Effect(
            key=key,
            request=chat,
            perform=lambda on_generation: self.services[RelayClient].chat(call, on_generation),
            outcomes=REPLY,
            account=chat.model.spec,
            worst_usd=chat.worst_usd(quote.price),
            repeatable=quote.repeatable,
            shares_key=key.startswith(JUDGE_KEY),
            heeded=frozenset(heeded),
        )
        return await self.ledger.once(effect)

    async def once(
        self,
        key: str,
        request: Message,
        work: Callable[[], Awaitable[T | Failed]],
        outcomes: TypeAdapter[T | Failed],
        *,
        account: str,
        deterministic: bool = False,
        incidental: Set[str] = frozenset(),
    ) -> Done[T]:
        """An effect that costs nothing. The keywords are `Effect`'s."""
        effect: Effect[T] = Effect(
            key=key,
            request=request,
            perform=lambda _: work(),
            outcomes=outcomes,
            account=account,
            deterministic=deterministic,
            incidental=frozenset(incidental),
        )
        return await self.ledger.once(effect)

    def room_for(self, chats: Iterable[Chat]) -> contextlib.AbstractAsyncContextManager[None]:
        worst_usd = sum(
            (chat.worst_usd(self.quote(chat.model).price) for chat in chats), Decimal(0)
        )
        return self.ledger.room(worst_usd)

    def quote(self, model: Model) -> Quote:
        if model.spec not in self.quotes:
            raise NotReached(model.spec)  # an optional model that could not be had
        return self.quotes[model.spec]


@dataclass(frozen=True)
class Foreseen:
    """A call that an item is expected to need, for a dry run."""

    input_bytes: int
    max_tokens: int
    expected_tokens: int
    more_bytes: int = 0
    """What the input may grow by, where it quotes a reply."""
    judge: Model | None = None
    """Whom it goes to, if not to the player."""
    verifier: str | None = None
    """Whom it is charged to, if not to an arm."""

    def expected_usd(self, price: Price) -> Decimal:
        written = min(self.expected_tokens, self.max_tokens)
        return price.cost_usd(self.input_bytes // BYTES_A_TOKEN, written)

    def worst_usd(self, price: Price) -> Decimal:
        return price.cost_usd(
            self.input_bytes + self.more_bytes + 2 * TEMPLATE_TOKENS, self.max_tokens
        )


class Cost(NamedTuple):
    """Of a call, or of several."""

    expected_usd: Decimal
    worst_usd: Decimal
    calls: int = 1
    """How many are expected."""


@dataclass(frozen=True)
class Prepared(Generic[P, Item]):
    """A plan with the exam's own flags applied, and its sample."""

    plan: P
    items: Sequence[Item]
    changes: Sequence[str] = ()
    declarations: Sequence[str] = ()
    data_sha256: Mapping[str, str] = field(default_factory=dict)


class Exam(Protocol[P, Item, Play, Record, Findings]):
    """`play` touches the world only through the ledger, and all that follows it is pure."""

    plan_type: type[P]
    item_type: type[Item]
    record_type: type[Record]
    findings_type: type[Findings]
    pure_services: tuple[str, ...] = ()
    """Those that `judge` calls. An audit mounts them in its own process."""
    replay_services: tuple[str, ...] = ()
    """Those that perform its deterministic effects, for `audit --replay`."""
    flags: frozenset[str]
    """The options that it takes, beyond those that every exam does."""
    rescorable: frozenset[str] = frozenset()
    """The fields of its plan that shape no player's call, so that `rescore` may change them."""
    counts: tuple[str, ...] = ("results", "comparisons")
    """The fields of its findings whose whole numbers no release may count otherwise."""
    caches: bool = False
    """True where its calls ask for the provider's cache, so that its quotes keep that price."""
    former_exports: tuple[str, ...] = ()
    """Files that an earlier release derived, and this one does not."""
    gated: bool = False
    """True where the items may not be republished."""
    access: str = ""
    """Where `gated`: how a stranger gets the items."""
    plan: P

    def __init__(self, plan: P) -> None:
        self.plan = plan

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[P, Item]:
        """Fetches the inputs and draws the sample. It runs on the user's own machine."""

    def renewed(self, signed: Statement | None) -> P:
        """The plan for a new run, with the conditions due today, unless `signed` fixed others."""
        return self.plan

    def rescored(self, options: Options, stored: Iterable[Record], /) -> tuple[P, list[str]]:
        """The plan under the flags of a rescore, which are `rescorable`, and what they change."""
        return self.plan, []

    async def again(self, items: Sequence[Item], past: Context) -> Sequence[Item]:
        """The items for a rerun, with any inputs that the run fetched as it went frozen into them.

        `past` replays the run's receipts. Models' replies are no inputs: a rerun asks again.
        """
        return items

    def decides(self, item: Item) -> bool:
        """Whether the gate rests on this item."""
        return True

    def identity(self, item: Item) -> object:
        """JSON that is equal for one item, wherever it stands and however its file was saved."""
        return item.model_dump(mode="json")

    def documents(self) -> Sequence[str]:
        """The names of the user's own sources that the run may quote."""
        return ()

    def services(self) -> set[str]:
        """The services to start."""

    def searches_wikipedia(self) -> bool:
        return False

    def spread(self) -> str | None:
        """What Ray may run as replicas: a service that keeps no state, or one `SERVICE/ROUTE`."""
        return None

    async def check(self, items: Sequence[Item], services: Services) -> None:
        """Raises if the run could not get through, before anything is paid."""
        return

    def release(self) -> None:
        """Ends what `check` started, once a sitting has played."""
        return

    def stock(self, games: Path) -> None:
        """Takes in the games that `audit --games` names."""
        raise InputError("This exam has no use for --games. Leave that out.")

    def obstacles(self, items: Sequence[Item]) -> None:
        """Raises if this machine could not `fetch`. It changes nothing, so a dry run calls it."""
        return

    def fetch(self, read_items: Callable[[], Sequence[Item]]) -> None:
        """Brings what else the items need onto the user's machine, before each sitting."""
        return

    def tidy(self, read_items: Callable[[], Sequence[Item]]) -> None:
        """Removes what `fetch` brought, once the run is complete."""
        return

    def players(self) -> Sequence[Model | None]:
        """Each plays every item. None stands for the arms that need no model."""
        return self.plan.all_models

    def judges(self) -> Sequence[Model]:
        """Models that `play` calls to grade the players. They play nothing."""
        return ()

    def needs_logprobs(self) -> Mapping[str, int]:
        """What needs the players' log-probabilities, and how many of the likeliest tokens."""
        return {}

    def foresee(self, model: Model, item: Item) -> Sequence[Foreseen]:
        """The calls that `play` would make."""
        return ()

    def foresee_episodes(self, model: Model, item: Item, quote: Quote) -> Sequence[Cost]:
        """In place of `foresee`, where the model's price or window shapes the calls."""
        return ()

    def foresee_judges(self, item: Item) -> Sequence[Foreseen]:
        """The calls that `play` would make without a model. All go to a judge."""
        return ()

    def announce(self, items: Sequence[Item]) -> Sequence[str]:
        """What else a dry run should say."""
        return ()

    def remarks(self, model: Model, quote: Quote) -> Sequence[str]:
        """What it makes of a model's quote. A sitting says it at its start, and the report too."""
        return ()

    def pairs(self, items: Sequence[Item]) -> Mapping[str, int]:
        """The size of each sample that gets an exact paired test, by what it counts."""
        return {}

    async def look_ahead(self, item: Item, context: Context) -> None:
        """Performs early the free effects that `play` will start with, while a model is busy."""
        return

    async def play(self, model: Model | None, item: Item, context: Context) -> Play:
        """All arms of one item, one effect after another."""

    async def judge(self, plays: Sequence[Play], services: Services) -> list[Record]:
        """Verdicts and grades for a batch."""

    def settle(self, records: list[Record]) -> None:
        """Completes, in place, what a record can only know from all the others. It is pure."""
        return

    def replies(self, record: Record) -> Iterator[tuple[str, str]]:
        """Each reply that the record quotes, after the key of its call."""
        return iter(())

    def check_records(self, items: Sequence[Item], records: Sequence[Record]) -> None:
        """Raises AuditError if a record misquotes a reply that came with its item."""
        return

    def find(self, items: Sequence[Item], records: Sequence[Record]) -> Findings:
        """The statistics. They must have a field `results`."""

    def decide(self, findings: Findings, /, *, rebuilt: bool) -> list[Condition]:
        """The gate. `rebuilt` says that a replay of the receipts gave the same report."""

    def conclude(self, findings: Findings, /) -> Finding:
        """Whether ECHO helps, by a test of the exam's main measure."""
        return Finding.untested("this exam has no test of it against a control")

    def describe(self, findings: Findings) -> View: ...

    def cases(self, records: Sequence[Record]) -> Iterator[Case]: ...

    def rows(self, record: Record) -> Iterator[Row]:
        """For `export`: one for each arm, all with the same columns."""

    def exports(self, records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
        """Further files for the run's folder, by name."""
        return iter(())

    def provenance(self, findings: Findings) -> Mapping[str, object]:
        """Further fields for `provenance.json`."""
        return {}

    def films(self, records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
        """Pictures for `films/`. An audit draws them again, as it does the charts."""
        return iter(())

    def draw(self, findings: Findings) -> Charts:
        """Charts by their files' stems. Bytes are an SVG as it is."""


AnyExam = Exam[Any, Any, Any, Any, Any]


def with_plan(
    function: Callable[Concatenate[P, Arguments], Returned],
) -> Callable[Concatenate[Exam[P, Any, Any, Any, Any], Arguments], Returned]:
    """Makes an exam's method of a function that takes the plan first."""
    return lambda exam, /, *args, **kwargs: function(exam.plan, *args, **kwargs)


def exam_type(name: object) -> type[AnyExam]:
    if not isinstance(name, str) or name not in EXAMS:
        raise InputError(
            f"The plan's `exam` is {name!r}.{did_you_mean(name, EXAMS)} "
            f"This kit knows: {', '.join(EXAMS)}."
        )
    found: type[AnyExam] = resolve_name(EXAMS[name])
    return found


def exam_of(plan: Plan) -> AnyExam:
    return exam_type(plan.exam)(plan)
