"""The findings in words and tables, the episodes one by one, and `thought.jsonl`."""

from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from echo_core.games import SIDE, Shot
from echo_orchestrator.exam import Row
from echo_orchestrator.exams.arc3.films import film_name
from echo_orchestrator.exams.arc3.findings import Findings, Totals, has_score
from echo_orchestrator.exams.arc3.plan import GamesPlan
from echo_orchestrator.exams.arc3.records import Episode, Record
from echo_orchestrator.exams.arc3.terms import ABOUT, ARMS, CONDITIONS, TERMS, mean
from echo_orchestrator.report import cut_offs
from echo_orchestrator.report.text import UNDEFINED, counted, listed, p_value, short_names
from echo_orchestrator.report.view import Block, Case, Column, Section, Table, Tone, View, filled

RANGE = "from the lowest seed to the highest, so with one seed there is none"
CHARTS = {
    "scorecard": f"Levels and the official score, as means over seeds. An error bar runs {RANGE}.",
    "progress": f"Levels as the actions are spent, as a mean over seeds. A band runs {RANGE}.",
    "changes": "How many pixels an action changed, on average over the episodes still going. A "
    f"band runs {RANGE}.",
    "context": "The size of each prompt, in tokens. Older turns are dropped to keep it in bounds.",
}
CAVEATS = (
    "The score squares the ratio of people's actions to the player's, so one lucky level can "
    "outweigh many slow ones. Read it beside the levels.",
    "A level restart counts as an action, and a game is never started again.",
)
HANDICAP = (
    "The model alone (llm) sees the present frame, and how many pixels each earlier action "
    "changed. With ECHO (cortex) it can read every earlier frame, so a lead may come from that too."
)
NO_MODEL = "no model"
ENDINGS = {
    "won": "It won the game.",
    "levels": "It completed the levels that the plan asks for.",
    "context": "The protected blocks of its prompt did not fit the limit on input tokens.",
}


def describe(plan: GamesPlan, findings: Findings) -> View:
    handicap = [HANDICAP] if {"llm", "cortex"} <= set(plan.model_arms) else []
    names = short_names((c.model for c in findings.scorecard if c.model), plan.model_labels)
    arms = ((f"{names[c.model]}'s arm “{ARMS(c.arm)}”", c) for c in findings.scorecard if c.model)
    squeezed = [
        f"The provider refused {counted(c.too_long, 'prompt')} of {names[c.model]}'s arm "
        f"“{ARMS(c.arm)}” as too long. From there on, those episodes had less room to read and "
        "write than was planned."
        for c in findings.scorecard
        if c.model and c.too_long
    ]
    sandboxed = plan.sandbox_caveats(findings.sandbox_layers)
    return View(
        headline=cut_offs.warning(arms, "`max_output_tokens` under [quotas] in the plan")
        + _headline(plan, findings),
        tables=filled(_tables(plan, findings, names), TERMS, ARMS),
        about=ABOUT,
        conditions=CONDITIONS,
        charts={s: c for s, c in CHARTS.items() if s != "context" or plan.model_arms},
        caveats=(*plan.notes, *squeezed, *CAVEATS, *handicap, *sandboxed),
    )


def _headline(plan: GamesPlan, findings: Findings) -> str:
    shown = [card for card in findings.scorecard if "-no-" not in card.arm] or findings.scorecard
    said = [
        f"{ARMS(c.arm)} {mean(c.levels, len(plan.seeds))}" for c in shown if c.score is not None
    ]
    return (
        f"Of {counted(findings.levels, 'level')} in {counted(findings.games, 'game')}, with up to "
        f"{counted(findings.max_actions, 'action')} a game, the arms completed, as a mean over "
        f"{counted(len(plan.seeds), 'seed')}: {listed(said) or 'nothing yet'}."
    )


def _tables(plan: GamesPlan, findings: Findings, names: dict[str, str]) -> Iterator[Table]:
    def score(row: Totals) -> str:
        return cut_offs.cell(row, row.score, UNDEFINED if row.score is None else f"{row.score:.2f}")

    def levels(count: int) -> str:
        return mean(count, len(plan.seeds))

    player: tuple[Column[Totals], ...] = (
        ("Model", lambda t: names[t.model] if t.model else NO_MODEL),
        ("Arm", lambda t: ARMS(t.arm)),
    )
    scored: tuple[Column[Totals], ...] = (
        ("Score, of 100", score),
        ("Episodes with an error", lambda t: t.errors),
    )
    yield Table.of(
        "Scorecard",
        findings.scorecard,
        *player,
        (f"Levels, of {findings.levels:,}", lambda c: levels(c.levels)),
        ("Levels, by seed", lambda c: ", ".join(map(str, c.levels_by_seed))),
        *scored,
        labels=2,
        note="Over all planned games. One that was not played counts as 0, so with errors the "
        "figures are lower bounds.",
    )
    yield Table.of(
        "Paired by game and seed",
        findings.comparisons,
        ("Model", lambda c: names[c.model] if c.model else NO_MODEL),
        ("Arms", lambda c: f"{ARMS(c.arm)} against {ARMS(c.other)}"),
        ("Pairs", lambda c: c.n),
        ("Left out", lambda c: c.left_out),
        ("Levels in all pairs", lambda c: "{:,} to {:,}".format(*c.levels)),
        ("Score, of 100", lambda c: "{:.2f} to {:.2f}".format(*c.score)),
        ("Games ahead", lambda c: c.better),
        ("Games behind", lambda c: c.worse),
        ("p", lambda c: p_value(c.p_value)),
        labels=2,
        note="Only up to the action at which a quota stopped one of the two. The test behind p is "
        "the exact sign test on games.",
    )
    yield Table.of(
        "By game",
        sorted(findings.results, key=lambda result: result.game),
        ("Game", lambda r: r.game),
        *player,
        ("Levels", lambda r: f"{levels(r.levels)} of {r.game_levels}"),
        *scored,
        labels=3,
    )
    yield Table.of(
        "Effort",
        findings.scorecard,
        *player,
        ("Episodes", lambda c: c.n),
        ("Episodes won", lambda c: c.won),
        ("Actions", lambda c: c.actions),
        ("Calls", lambda c: c.calls),
        ("Tokens", lambda c: c.tokens),
        ("Cost (USD)", lambda c: f"{c.cost_usd:.4f}"),
        labels=2,
        note="Totals over all games and seeds.",
    )


def cases(records: Sequence[Record]) -> Iterator[Case]:
    names = short_names(record.model for record in records if record.model)
    for record in records:
        player = names[record.model] if record.model else NO_MODEL
        episodes = record.arms.items()
        yield Case(
            title=f"{record.item.game.id}, seed {record.item.seed}",
            subtitle=player,
            facets={
                "Game": (record.item.game.id,),
                "Model": (player,),
                "Ending": tuple(f"{ARMS(arm)}: {episode.ending}" for arm, episode in episodes),
            },
            sections=(
                Section(heading="Results", blocks=tuple(_result(a, e) for a, e in episodes)),
                *(
                    Section(heading=ARMS(arm), blocks=tuple(_story(record, arm, episode)))
                    for arm, episode in episodes
                    if episode.film or episode.turns
                ),
            ),
        )


def _result(arm: str, episode: Episode) -> Block:
    ending = ENDINGS.get(episode.ending, f"It reached its limit on {episode.ending}.")
    ends = listed([f"{end:,}" for end in episode.level_ends])
    tone: Tone = "error" if episode.error else "good" if ends else "muted"
    return Block(
        label=ARMS(arm),
        text=f"{counted(len(episode.actions), 'action')}. {episode.error or ending}",
        note=ends and f"Levels ended at action {ends}. Score: {episode.score:.2f}.",
        badge="error" if episode.error else counted(len(episode.level_ends), "level"),
        tone=tone,
    )


def _story(record: Record, arm: str, episode: Episode) -> Iterator[Block]:
    if episode.film:
        yield from (_frame("First", episode.film[0]), _frame("Last", episode.film[-1]))
        yield Block(label="Film", text=f"films/{film_name(record, arm)}.gif")
    for number, turn in enumerate(episode.turns, 1):
        note = f"{counted(turn.context_tokens, 'token')} read"
        note += f", without the oldest {counted(turn.evicted, 'turn')}" if turn.evicted else ""
        yield Block(label=f"{number}. model", text=turn.reply, note=note, code=True)
        yield Block(label=turn.status, text=turn.feedback, tone="muted", code=True)
    if episode.facts:
        yield Block(label="Confirmed by acting", text="\n".join(episode.facts))


def _frame(label: str, shot: Shot) -> Block:
    digits = shot.frame().hex()[1::2]
    rows = "\n".join(digits[start : start + SIDE] for start in range(0, len(digits), SIDE))
    return Block(label=label, text=rows, note=f"Action {shot.actions:,}", palette="arc3")


def exports(records: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    """What could be observed of each episode, in order. It holds no hidden reasoning."""
    lines = []
    for record in records:
        for arm, episode in record.arms.items():
            whose = {"game": record.item.game.id, "seed": record.item.seed, "arm": arm}
            for event in _events(episode):
                lines.append(to_json(whose | {"model": record.model} | event) + b"\n")
    yield "thought.jsonl", b"".join(lines)


def _events(episode: Episode) -> Iterator[dict[str, object]]:
    for number, turn in enumerate(episode.turns, 1):
        asked = turn.model_dump(include={"context_tokens", "evicted", "reply"})
        yield {"event": "reply", "turn": number, **asked}
        for event in turn.events:
            yield {"event": event.kind, "turn": number, "detail": event.detail}
        told = turn.model_dump(include={"status", "feedback", "actions"})
        yield {"event": "feedback", "turn": number, **told}
    for level, end in enumerate(episode.level_ends, 1):
        yield {"event": "level", "level": level, "actions": end}
    ended = episode.model_dump(mode="json", include={"ending", "error", "memory", "facts", "score"})
    yield {"event": "end", "actions": len(episode.actions), **ended}


def rows(record: Record) -> Iterator[Row]:
    for arm, episode in record.arms.items():
        yield {
            "model": record.model,
            "game": record.item.game.id,
            "seed": record.item.seed,
            "arm": arm,
            "ending": episode.ending,
            "error": episode.error,
            "levels": len(episode.level_ends),
            "actions": len(episode.actions),
            "score": episode.score if has_score([episode]) else None,
            "calls": len(episode.turns),
            "cost_usd": float(episode.cost_usd),
        }
