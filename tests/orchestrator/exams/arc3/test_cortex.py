"""The arms with a model, on the real relay, sandbox and games, with a scripted llama-server."""

import contextlib
import dataclasses
import re

import pytest

from echo_core import film
from echo_core.digests import digest
from echo_core.errors import InputError
from echo_core.games import Action, GamesClient
from echo_core.relay import Call, Model, Price, Quote, RelayClient
from echo_core.sandbox import SandboxClient
from echo_orchestrator.exams.arc3 import cortex
from echo_orchestrator.exams.arc3.cortex import players
from echo_orchestrator.exams.arc3.plan import Identity
from echo_orchestrator.ledger.journal import reading
from echo_orchestrator.ledger.ledger import Ledger, NotReached
from echo_orchestrator.ledger.rechecking import Rechecking
from fakes.llama import tokens
from support import games
from support.games import plan_of
from support.ledgers import chat, sitting
from support.programs import MAZE_PROGRAM
from support.tables import fenced

pytestmark = pytest.mark.anyio

RIGHT = Action(4)
ONE_LEVEL = """
level = echo.observe().levels
while echo.observe().levels == level:
    echo.act(4)
"""


async def test_the_corridors_take_3_submissions_against_17(table):
    single = await table.play("ACTION 4", arm="llm", max_calls=20)
    batched = await table.play(*fenced(ONE_LEVEL), max_calls=20)
    assert (len(batched.turns), len(single.turns)) == (3, 17)
    for episode in (single, batched):
        assert (episode.ending, episode.level_ends) == ("won", (3, 8, 17))
        assert episode.actions == (RIGHT,) * 17
        assert len(episode.changes) == 17
        assert all(episode.changes)
        assert [shot.actions for shot in episode.film] == list(range(18))
    assert "seccomp" in batched.layers
    assert batched.memory["destroyed"] == 0


async def test_a_maze_is_won_through_agency_and_plan_and_not_without_the_planner(table):
    maze = games.bundled("mz01-v1")
    won = await table.play(*fenced(MAZE_PROGRAM), game=maze, max_actions=300)
    assert won.ending == "won"
    ablated = {"arm": "cortex-no-planner", "max_actions": won.level_ends[0]}
    assert not (await table.play(*fenced(MAZE_PROGRAM), game=maze, **ablated)).level_ends


WITH_NUMPY = """
import numpy as np
echo.act(np.int64(4))
before, after = (np.array([list(row) for row in frame]) for frame in echo.frames())
print((before != after).sum())
"""


async def test_a_program_has_the_imports_that_its_prompt_names(table):
    episode = await table.play(*fenced(WITH_NUMPY))
    assert f"Printed:\n{episode.changes[0]}\n" in episode.turns[0].feedback
    assert "may import these modules, and no others: math," in table.llama.prompts[-1]

    table.path.unlink()
    table.set(*fenced(WITH_NUMPY))
    table.plan = table.plan.model_copy(update={"imports": ()})
    assert (await table.sit()).turns[0].status == "rejected"
    assert "Use no imports." in table.llama.prompts[-1]


TWO_HYPOTHESES = """
step = echo.act(4).moved[0]
print(echo.hypothesis(4, {"color": step.color, "move": step.by}).verdict)
print("Hypothesis: the door is on the right")
echo.act(0)
print(echo.hypothesis(4, "nothing").verdict)
"""


async def test_only_a_true_hypothesis_becomes_a_fact_and_it_outlasts_eviction(table):
    long_turns = [f"print({n}, 'x' * 300)  # {'y' * 900}" for n in range(5)]
    episode = await table.play(*fenced(TWO_HYPOTHESES, *long_turns), max_input_tokens=2400)
    assert re.search("confirmed.*contradicted", episode.turns[0].feedback, re.DOTALL)
    (fact,) = episode.facts
    assert "moves color" in fact
    evicted, last = episode.turns[-1].evicted, table.llama.prompts[-1]
    assert 1 < evicted < 5
    assert re.findall(r"Turn (\d), you sent", last) == [str(n) for n in range(evicted + 1, 6)]
    assert re.findall(r"Result of turn (\d)", last) == [str(n) for n in range(evicted + 1, 6)]
    assert fact in last
    assert "unverified claims:\nHypothesis: the door is on the right" in last
    counted = [len(tokens(prompt)) + 1 for prompt in table.llama.prompts]
    assert [turn.context_tokens for turn in episode.turns] == counted
    assert max(counted) <= 2400


async def test_without_memory_neither_facts_nor_claims_are_carried(table):
    await table.play(*fenced(TWO_HYPOTHESES, "pass"), arm="cortex-no-memory")
    notes = table.llama.prompts[-1].rpartition("Result of turn 1")[2].partition("\n\n")[2]
    assert notes.startswith("The frame.")
    assert "every action of this program" in table.llama.prompts[-1]


async def test_the_last_feedback_stays_when_its_program_does_not_fit(table):
    episode = await table.play(
        *fenced(f"print('seen')  # {'y' * 9000}", "pass"), max_input_tokens=3000
    )
    assert episode.turns[1].evicted == 1
    assert "yyy" not in table.llama.prompts[1]
    assert "Printed:\nseen" in table.llama.prompts[1]


async def test_the_model_is_told_of_a_repeated_program_and_an_unreadable_reply(table):
    sent = fenced("echo.act(4)", "echo.act(0)", "# again\necho.act( 4 )  # right")
    episode = await table.play(*sent, "I give up.")
    assert ["same program in turn 1" in turn.feedback for turn in episode.turns] == [0, 0, 1, 0]
    assert "same program in turn 1" in table.llama.prompts[3]
    assert (episode.turns[3].status, episode.ending) == ("unreadable", "calls")


@pytest.mark.parametrize(
    ("then", "status", "told"),
    [
        ("echo._calls = 0\necho.act(4)", "error", "repeated or out of order"),
        ("echo._calls = 7\necho.act(4)", "error", "repeated or out of order"),
        ("echo.act(7)", "error", "not available"),
        ("echo.click(64, 0)", "error", "Refused"),
        ("echo.act(2**70)", "error", "Refused"),
        ("1 / 0", "error", "ZeroDivisionError in line 2"),
        ("print('WIN')", "ok", "WIN"),
        ("while True: pass", "timeout", "Status: timeout"),
        ("while True: echo.terminal", "limit", "20 echo calls"),
    ],
)
async def test_what_a_program_did_before_it_went_wrong_stands_once(
    table, monkeypatch, then, status, told
):
    monkeypatch.setattr(players, "MAX_CALLS", 20)
    episode = await table.play(*fenced(f"echo.act(4)\n{then}"))
    assert (episode.actions, episode.ending, episode.error) == ((RIGHT,), "calls", None)
    assert episode.turns[0].status == status
    assert told in episode.turns[0].feedback


async def test_a_models_click_off_the_board_is_refused(table):
    clicks = ("ACTION 6 64 3", "ACTION 6 3 63")
    episode = await table.play(*clicks, game=games.bundled("ck01-v1"), arm="llm")
    assert "off the board" in episode.turns[0].feedback
    assert episode.actions == (Action(6, 3, 63),)


STUBBORN = """
for _ in range(3):
    try:
        echo.act(4)
    except BaseException:
        pass
"""


@pytest.mark.parametrize(
    ("limits", "ending", "actions", "turns"),
    [
        ({"max_actions": 5}, "actions", 5, ["ok", "limit"]),
        ({"max_levels": 2}, "levels", 8, ["ok", "ok", "limit"]),
        ({"max_calls": 2}, "calls", 6, ["ok", "ok"]),
        ({"max_tokens": 1500}, "tokens", 0, []),
        ({"max_input_tokens": 100}, "context", 0, []),
    ],
)
async def test_quotas_last_and_stop_before_one_too_many(table, limits, ending, actions, turns):
    episode = await table.play(*fenced(STUBBORN), **{"max_calls": 9} | limits)
    assert (episode.ending, len(episode.actions)) == (ending, actions)
    assert [turn.status for turn in episode.turns] == turns
    assert len(table.llama.prompts) == len(turns)
    assert ("Raise the plan's max_input_tokens" in (episode.error or "")) == (ending == "context")


async def test_time_is_that_of_the_receipts(table):
    class Slow(Ledger):
        async def once(self, effect):
            done = await live.once(effect)
            return dataclasses.replace(done, elapsed_s=10 if "/move/" in effect.key else 0)

    table.set(*fenced("echo.sequence([4] * 3)"), max_time_s=25)
    async with sitting(table.path) as live:
        episode = await table.on(Slow(live.journal), table.services)
    assert (episode.ending, len(episode.actions)) == ("time", 2)


async def test_unknown_usage_is_charged_in_full_and_a_cut_off_reply_does_nothing(table):
    table.set(*fenced("echo.act(4)"), max_calls=9, max_tokens=13_000, max_output_tokens=4000)
    table.llama.usage, table.llama.finish = False, "length"
    episode = await table.sit()
    assert [turn.status for turn in episode.turns] == ["cut_off"] * 2
    assert episode.tokens == sum(turn.context_tokens + 4000 for turn in episode.turns)
    assert (episode.ending, episode.actions) == ("tokens", ())


@pytest.mark.parametrize("fault", ["raises", "hangs"])
async def test_a_broken_game_ends_the_episode_with_its_action_on_record(table, tmp_path, fault):
    deed, said = games.DEEDS[fault]
    game = games.shelved(games.write_game(tmp_path, deed))
    episode = await table.play(*fenced(STUBBORN.replace("4", "1"), "pass"), game=game)
    assert (episode.ending, len(episode.actions), len(episode.changes)) == ("error", 3, 2)
    assert said in episode.error
    assert [turn.status for turn in episode.turns] == ["limit"]


async def test_a_lost_game_takes_only_a_restart(table, tmp_path):
    game = games.shelved(games.write_game(tmp_path, "self.lose()", at=1))
    episode = await table.play(*(f"ACTION {n}" for n in "1101"), game=game, arm="llm")
    assert [turn.status for turn in episode.turns] == ["acted", "rejected", "acted", "acted"]
    assert [action.id for action in episode.actions] == [1, 0, 1]


async def test_a_long_episodes_film_is_thinned_and_keeps_both_ends(table, monkeypatch):
    monkeypatch.setattr(film, "MAX_FILM_FRAMES", 3)
    episode = await table.play(*fenced("echo.sequence([0] * 6)"))
    assert [shot.actions for shot in episode.film] == [0, 3, 6]


class Watched:
    """Services that note what is asked of them, and call `on_move` after each move."""

    def __init__(self, services, on_move):
        self.services, self.on_move = services, on_move
        self.moves, self.starts = [], 0

    def __getitem__(self, kind):
        client = self.services[kind]
        post = client.post

        async def watched(path, request, reply):
            self.starts += path == "/v1/start"
            answer = await post(path, request, reply)
            if path == "/v1/move":
                self.moves.append(len(request.actions))
                self.on_move(len(request.actions))
            return answer

        if kind in (GamesClient, SandboxClient):
            client.post = watched
        return client


async def test_a_resume_in_mid_program_acts_only_once_and_the_replay_agrees(table):
    table.set(*fenced("print([echo.act(4).level_up for _ in range(17)].count(True))"))
    async with sitting(table.path) as ledger:
        first = Watched(table.services, lambda taken: taken == 5 and ledger.stop("Interrupted."))
        with pytest.raises(NotReached):
            await table.on(ledger, first)
    async with sitting(table.path) as ledger:
        second = Watched(table.services, lambda _: None)
        episode = await table.on(ledger, second)
    assert (first.moves, second.moves) == (list(range(6)), list(range(6, 18)))
    assert (second.starts, len(table.llama.prompts)) == (1, 1)
    assert (episode.ending, episode.actions) == ("won", (RIGHT,) * 17)
    assert "Printed:\n3" in episode.turns[0].feedback
    with reading(table.path) as journal:
        audit = Watched(table.services, lambda _: None)
        assert await table.on(Rechecking(journal), audit) == episode
    assert (audit.moves, audit.starts) == (list(range(18)), 1)


@pytest.mark.parametrize(
    ("identity", "quote", "said"),
    [
        ({}, {"identity": {"gguf_sha256": "b" * 64}}, "sha256 bbb"),
        ({"build": "b8"}, {"identity": {"build": "b7-abc"}}, "build is b7-abc"),
        ({"gpu_layers": 65}, {"gpu_layers": 0}, "0 layers on a GPU"),
        ({"context_tokens": 32768}, {"context_tokens": 8192}, "under 32,768"),
        ({"spec": "other"}, {"context_tokens": 4096}, "may need 8,024"),
        ({"spec": "other"}, {"context_tokens": 8192}, None),
        ({"spec": "other"}, {"identity": {"gguf_sha256": "b" * 64}}, None),
        ({"build": "b7", "gpu_layers": 65}, {"identity": {"build": "b7-abc"}}, None),
    ],
)
async def test_a_model_that_is_not_the_plans_is_refused(identity, quote, said):
    class Relay:
        async def quote(self, model):
            return Quote(price=Price(), **quote)

    wanted = Identity(**{"spec": "llama/a", "gguf_sha256": "a" * 64} | identity)
    plan = plan_of(max_input_tokens=7000)
    plan = plan.model_copy(update={"identity": wanted, "models": (Model(spec="llama/a"),)})
    with pytest.raises(InputError, match=said) if said else contextlib.nullcontext():
        await cortex.check_identity(plan, {RelayClient: Relay()})


async def test_only_the_counted_ids_go_to_inference(services, llama):
    relay, asked = services[RelayClient], chat(llama.model.spec)
    assert "declared" in (await relay.quote(llama.model)).caveat
    llama.script("Because.")
    counted = await relay.count(asked)
    call = Call(chat=asked.model_copy(update={"ids_sha256": counted.ids_sha256}))
    assert (await relay.chat(call)).input_tokens == counted.tokens
    llama.template = "[{role}] {content}"
    assert (await relay.chat(call)).cause == "tokens_changed"
    assert llama.prompts == ["<system>Be brief.<user>Why?"]


def test_a_chat_that_was_not_counted_keeps_its_digest():
    stored = chat().model_dump(mode="json", include={"model", "messages", "max_tokens"})
    assert digest(chat()) == digest(stored)
