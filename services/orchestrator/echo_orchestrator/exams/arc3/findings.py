"""Levels and scores by game and by arm, and the paired comparisons."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import fsum

from echo_core.games import MAX_ACTIONS
from echo_core.messages import Message, Usd
from echo_orchestrator import statistics
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Episode, Item, Record
from echo_orchestrator.fields import omitted_at
from echo_orchestrator.report import cut_offs

PAIRS = (
    *(("echo", other) for other in ("random", "echo-v2")),
    *(("echo", f"echo-no-{part}") for part in ("planner", "memory", "boundary")),
    *(("cortex", other) for other in ("llm", "echo", "cortex-no-planner", "cortex-no-memory")),
)
CURVE_POINTS = 100

Player = tuple[str | None, str]
Episodes = dict[Item, Episode]


class Totals(Message):
    """Counts are over all seeds. The score divides by what was planned, played or not."""

    model: str | None
    arm: str
    n: int
    errors: int
    levels: int
    actions: int
    score: float | None
    """The official one, 0 to 100. None where errors or cut-off replies left none."""
    calls: int
    tokens: int
    cost_usd: Usd
    truncated: int = 0
    """Replies that the token limit cut off."""

    @property
    def replies(self) -> int:
        return self.calls


class Result(Totals):
    game: str
    game_levels: int


class Card(Totals):
    """One arm over all planned games: the scorecard."""

    levels_by_seed: tuple[int, ...]
    won: int
    slowest_first_level: int | None
    """Actions. None unless every episode completed a level."""
    level_ends: tuple[int, ...]
    mean_changes: tuple[float, ...]
    """Pixels that an action changed, over equal stretches of the longest episode."""
    longest: int
    context_tokens: tuple[tuple[int, ...], ...]
    """For each episode, each turn's prompt."""
    input_limit: int | None = omitted_at(None)
    """The highest of its episodes'."""
    too_long: int = omitted_at(0)
    scores_by_seed: tuple[float, ...] = ()
    level_ends_by_seed: tuple[tuple[int, ...], ...] = ()
    changes_range: tuple[tuple[float, float], ...] = ()
    """For each of `mean_changes`, the lowest and the highest seed's."""


class Comparison(Message):
    """Two arms on the `n` games and seeds where neither has an error, each pair of episodes at
    the same number of actions."""

    model: str | None
    arm: str
    other: str
    n: int
    left_out: int
    levels: tuple[int, int]
    score: tuple[float, float]
    better: int
    worse: int
    """Games, by their levels over all seeds: seeds of one game are not independent."""
    p_value: float
    whole_lead: int = 0
    """In levels, over the whole episodes. Spending a quota early must not win."""


class Findings(Message):
    games: int
    levels: int
    max_actions: int
    sandbox_layers: tuple[tuple[str, ...], ...]
    scorecard: tuple[Card, ...]
    results: tuple[Result, ...]
    comparisons: tuple[Comparison, ...]


def find(plan: GamesPlan, items: Sequence[Item], records: Sequence[Record]) -> Findings:
    played: dict[Player, Episodes] = defaultdict(dict)
    for record in records:
        for arm, episode in record.arms.items():
            played[record.model, arm][record.item] = episode
    games = list(dict.fromkeys(item.game for item in items))
    results = [
        Result(
            game=game.id,
            game_levels=len(game.baseline_actions),
            **dict(_totals(player, own, len(plan.seeds))),
        )
        for player, episodes in played.items()
        for game in games
        if (own := [episode for item, episode in episodes.items() if item.game == game])
    ]
    layers = {e.layers for episodes in played.values() for e in episodes.values() if e.layers}
    return Findings(
        games=len(games),
        levels=sum(len(game.baseline_actions) for game in games),
        max_actions=plan.max_actions,
        sandbox_layers=tuple(sorted(layers)),
        scorecard=tuple(_card(plan, p, episodes, len(items)) for p, episodes in played.items()),
        results=tuple(results),
        comparisons=tuple(_comparisons(plan, played, len(items))),
    )


def _mean_score(episodes: Sequence[Episode], planned: int) -> float:
    return statistics.rounded(fsum(episode.score or 0 for episode in episodes) / max(planned, 1))


def _levels(episodes: Sequence[Episode]) -> int:
    return sum(len(episode.level_ends) for episode in episodes)


def _ends(episodes: Sequence[Episode]) -> tuple[int, ...]:
    return tuple(sorted(end for episode in episodes for end in episode.level_ends))


def has_score(episodes: Sequence[Episode]) -> bool:
    cut = cut_offs.mostly(sum(e.truncated for e in episodes), sum(len(e.turns) for e in episodes))
    return not all(episode.error for episode in episodes) and (_levels(episodes) > 0 or not cut)


def _totals(player: Player, episodes: Sequence[Episode], planned: int) -> Totals:
    errors = sum(bool(episode.error) for episode in episodes)
    return Totals(
        truncated=sum(episode.truncated for episode in episodes),
        model=player[0],
        arm=player[1],
        n=len(episodes),
        errors=errors,
        levels=_levels(episodes),
        actions=sum(len(episode.actions) for episode in episodes),
        score=_mean_score(episodes, planned) if has_score(episodes) else None,
        calls=sum(len(episode.turns) for episode in episodes),
        tokens=sum(episode.tokens for episode in episodes),
        cost_usd=sum((episode.cost_usd for episode in episodes), Decimal(0)),
    )


def _card(plan: GamesPlan, player: Player, played: Episodes, planned: int) -> Card:
    episodes = list(played.values())
    firsts = [episode.level_ends[0] for episode in episodes if episode.level_ends]
    longest = max(len(episode.changes) for episode in episodes)
    stretch = -(-longest // CURVE_POINTS) or 1
    seeds = [[e for item, e in played.items() if item.seed == seed] for seed in plan.seeds]
    starts = range(0, longest, stretch)

    def changed(own: Sequence[Episode], start: int) -> list[float]:
        """The mean over a stretch, if any of these got that far."""
        part = [n for episode in own for n in episode.changes[start : start + stretch]]
        return [statistics.rounded(sum(part) / len(part))] if part else []

    by_seed = ([mean for own in seeds for mean in changed(own, start)] for start in starts)
    return Card(
        **dict(_totals(player, episodes, planned)),
        levels_by_seed=tuple(map(_levels, seeds)),
        scores_by_seed=tuple(_mean_score(own, planned // len(seeds)) for own in seeds),
        level_ends_by_seed=tuple(map(_ends, seeds)),
        changes_range=tuple((min(means), max(means)) for means in by_seed),
        won=sum(episode.ending == "won" for episode in episodes),
        slowest_first_level=max(firsts) if len(firsts) == planned else None,
        level_ends=_ends(episodes),
        mean_changes=tuple(mean for start in starts for mean in changed(episodes, start)),
        longest=longest,
        context_tokens=tuple(tuple(t.context_tokens for t in e.turns) for e in episodes if e.turns),
        input_limit=max((e.input_limit for e in episodes if e.input_limit), default=None),
        too_long=sum(episode.too_long for episode in episodes),
    )


def _comparisons(
    plan: GamesPlan, played: dict[Player, Episodes], planned: int
) -> Iterator[Comparison]:
    for arm, other in dict.fromkeys((*PAIRS, *plan.thresholds.beats)):
        for (model, first), ours in played.items():
            for (rival, second), theirs in played.items():
                if (first, second) == (arm, other) and (model == rival or None in (model, rival)):
                    yield _compare(model or rival, arm, other, ours, theirs, planned)


def _compare(
    model: str | None, arm: str, other: str, ours: Episodes, theirs: Episodes, planned: int
) -> Comparison:
    items = [i for i in ours if i in theirs and not (ours[i].error or theirs[i].error)]
    common = {item: min(_allowed(ours[item]), _allowed(theirs[item])) for item in items}
    first, second = ([own[i].until(common[i]) for i in items] for own in (ours, theirs))
    ours_by_game, theirs_by_game = Counter[str](), Counter[str]()
    for item, one, another in zip(items, first, second, strict=True):
        ours_by_game[item.game.id] += len(one.level_ends)
        theirs_by_game[item.game.id] += len(another.level_ends)
    levels = statistics.pair([(theirs_by_game[game], n) for game, n in ours_by_game.items()])
    return Comparison(
        model=model,
        arm=arm,
        other=other,
        n=len(items),
        left_out=planned - len(items),
        levels=(levels.with_echo, levels.without),
        score=(_mean_score(first, len(items)), _mean_score(second, len(items))),
        better=levels.higher,
        worse=levels.lower,
        p_value=levels.p_value,
        whole_lead=_levels([ours[i] for i in items]) - _levels([theirs[i] for i in items]),
    )


def _allowed(episode: Episode) -> int:
    """The actions that it had before a quota stopped it."""
    return MAX_ACTIONS if episode.ending in ("won", "actions") else len(episode.actions)
