"""ARC-AGI-3 as an `Exam`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from echo_core.addresses import named_addresses
from echo_core.errors import InputError
from echo_core.games import Game, Games, GamesClient
from echo_core.relay import Model, Quote
from echo_core.sandbox import SandboxClient
from echo_orchestrator import host
from echo_orchestrator.exam import Charts, Cost, Exam, Prepared, with_plan
from echo_orchestrator.exams.arc3 import catalogue, cortex, findings, gate, view
from echo_orchestrator.exams.arc3.films import films
from echo_orchestrator.exams.arc3.findings import Findings
from echo_orchestrator.exams.arc3.plan import ARMS, GamesPlan
from echo_orchestrator.exams.arc3.play import judge, play
from echo_orchestrator.exams.arc3.records import Item, Record
from echo_orchestrator.inputs import templates
from echo_orchestrator.inputs.flags import changed
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted
from echo_orchestrator.services import Services


class GamesExam(Exam[GamesPlan, Item, Record, Record, Findings]):
    plan_type = GamesPlan
    item_type = Item
    record_type = Record
    findings_type = Findings
    pure_services = ("grader",)
    counts = ("results",)  # 0.1.0 compared arms at unequal numbers of actions
    flags = frozenset({"models", "games", "actions"})

    play = with_plan(play)
    judge = staticmethod(judge)
    replies = staticmethod(cortex.replies_in)
    find = with_plan(findings.find)
    decide = with_plan(gate.decide)
    conclude = with_plan(gate.conclude)
    describe = with_plan(view.describe)
    cases = staticmethod(view.cases)
    rows = staticmethod(view.rows)
    exports = staticmethod(view.exports)
    films = staticmethod(films)

    def __init__(self, plan: GamesPlan) -> None:
        self.plan = plan
        self.replay_services = tuple(sorted(self.services() & {"games", "sandbox"}))

    def prepare(self, options: Options, plan_dir: Path) -> Prepared[GamesPlan, Item]:
        plan = self.plan
        self._check_arms(options)
        shelf = catalogue.load(plan, options.games)
        bank, changes = plan.bank, []
        if shelf.sha256 == plan.public_sha256:
            bank = "public"
        elif options.games or bank == "public":
            bank = "own"
            changes.append(f"games: {counted(len(shelf.items), 'game')}, not the pinned ones")
        if options.actions and options.actions != plan.max_actions:
            changes.append(changed("actions", [str(options.actions)], [str(plan.max_actions)]))
        fields = {
            "bank": bank,
            "practice": plan.practice or (bank == "bundled" and bool(plan.public_sha256)),
            "max_actions": options.actions or plan.max_actions,
            "prompts": templates.complete(plan.prompts, cortex.PROMPTS),
        }
        games = shelf.items[: plan.limit]
        items = [Item(game=game, seed=seed) for game in games for seed in plan.seeds]
        digests = {"games": shelf.sha256} | {game.id: game.sha256 for game in games}
        said = () if bank == "public" else shelf.declarations
        ready = plan.model_copy(update=fields).with_imports()
        return Prepared(ready, items, changes, said, digests)

    def _check_arms(self, options: Options) -> None:
        plan = self.plan
        plan.require_arms(ARMS, *(arm for pair in plan.thresholds.beats for arm in pair))
        chosen = {*plan.explorers, *plan.model_arms}
        if not chosen or set(options.arms) - chosen:
            raise InputError("The arms llm and cortex need a model. Pass --model SPEC.")
        if len(set(plan.seeds)) < len(plan.seeds):
            raise InputError("The plan names a seed twice. Remove one.")

    def identity(self, item: Item) -> object:
        return item.game.id

    def stock(self, games: Path) -> None:
        catalogue.load(self.plan, games)

    def obstacles(self, items: Sequence[Item]) -> None:
        catalogue.require(_games(items))
        pinned = self.plan.identity
        played = {model.spec for model in self.plan.models if self.plan.model_arms}
        if pinned and pinned.spec in played and not named_addresses(["relay"]):
            host.check_pinned(pinned.spec, pinned.gguf_sha256)

    def fetch(self, read_items: Callable[[], Sequence[Item]]) -> None:
        self.obstacles(read_items())

    def services(self) -> set[str]:
        arms = set(self.plan.model_arms)
        wanted = {"games": True, "grader": True, "relay": arms, "sandbox": arms - {"llm"}}
        return {name for name, needed in wanted.items() if needed}

    async def check(self, items: Sequence[Item], services: Services) -> None:
        await services[GamesClient].check(Games(games=_games(items)))
        if "sandbox" in self.services():
            await services[SandboxClient].boundary()
        if self.plan.model_arms:
            await cortex.check_identity(self.plan, services)

    def announce(self, items: Sequence[Item]) -> Sequence[str]:
        plan = self.plan
        episodes = len(items) * (len(plan.explorers) + len(plan.models) * len(plan.model_arms))
        said = f"{counted(episodes, 'episode')} of at most {counted(plan.max_actions, 'action')}."
        return [said, cortex.ASSUMED] if plan.model_arms else [said]

    def pairs(self, items: Sequence[Item]) -> Mapping[str, int]:
        compared = len(self.plan.explorers) + len(self.plan.model_arms) > 1
        return {"games": len({item.game.id for item in items})} if compared else {}

    def players(self) -> Sequence[Model | None]:
        models = self.plan.all_models if self.plan.model_arms else ()
        return (None, *models) if self.plan.explorers else models

    def remarks(self, model: Model, quote: Quote) -> Sequence[str]:
        return cortex.remarks(self.plan.quotas, model, quote)

    def foresee_episodes(self, model: Model, item: Item, quote: Quote) -> Sequence[Cost]:
        return cortex.foresee(self.plan, model, quote)

    def draw(self, findings: Findings) -> Charts:
        from echo_orchestrator.exams.arc3 import charts

        return charts.draw(self.plan, findings)


def _games(items: Sequence[Item]) -> tuple[Game, ...]:
    return tuple(dict.fromkeys(item.game for item in items))
