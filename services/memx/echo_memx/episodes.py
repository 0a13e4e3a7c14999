"""Trains memories and plays batches. Every result follows from its request alone."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import minigrid
import numpy

from echo_core import memx
from echo_core.chain import Chain
from echo_core.digests import sha256
from echo_core.memx import Arm, Assignment, Batch, Episodes, Film, Frame, Trained, Training
from echo_memx import storage
from echo_memx.mind import controls
from echo_memx.mind.improved import ImprovedMemory
from echo_memx.mind.improved_policy import ImprovedPolicy
from echo_memx.mind.memory import Blank, Memory, Recall
from echo_memx.mind.policy import Habits, Policy
from echo_memx.mind.terms import Body, Observation, Outcome
from echo_memx.worlds.boards import Board, board_for
from echo_memx.worlds.labels import class_name, labelling

MAX_FRAMES = 80
IMPROVED_HABITS = Habits(opening_turn=True, excuses_changed_cells=True, improved=True)
ENDINGS = {"S": "success", "H": "harm", "T": "timeout"}


@dataclass
class Episode:
    seen: list[Observation]
    actions: list[int] = field(default_factory=list)
    waste: int = 0
    answers: list[Outcome | None] = field(default_factory=list)

    @property
    def over(self) -> bool:
        return self.seen[-1].terminated or self.seen[-1].truncated

    @property
    def ending(self) -> str:
        last = self.seen[-1]
        return "S" if last.reward > 0 else "H" if last.terminated else "T"

    def step(self, board: Board, primitive: int) -> Observation:
        self.actions.append(int(primitive))
        self.seen.append(board.step(self.actions[-1]))
        return self.seen[-1]


def play_one(
    board: Board, first: Observation, recall: Recall, habits: Habits, student: Memory | None = None
) -> Episode:
    episode, given = Episode([first]), (board.body, first, recall, habits)
    policy = ImprovedPolicy(*given) if habits.improved else Policy(*given, student)
    while not episode.over:
        episode.waste += policy.observe(episode.step(board, policy.choose())) is Outcome.NOOP
    episode.answers = list(policy.beliefs.asked.values())
    return episode


def _play_at_random(board: Board, first: Observation, *salt: object) -> Episode:
    episode = Episode([first])
    while not episode.over:
        for draw in controls.draws(32, "random", *salt, len(episode.actions)):
            if not episode.over:
                episode.step(board, draw % board.body.primitives)
    return episode


def train(training: Training) -> Trained:
    rules = training.rules
    memory = (
        ImprovedMemory() if training.improved else Memory(movers_have_size=rules.movers_have_size)
    )
    # By the base policy for every memory: the improved one walks past what it should learn from.
    habits = Habits(rules.opening_turn or training.improved, training.improved)
    chain, lines = Chain(storage.NAME), []
    for world in training.worlds:
        board = board_for(world.family)
        first = board.reset(world.seed, labelling("A1", world.family, world.seed))
        play_one(board, first, memory, habits, student=memory)
        lines.append(storage.line(chain, world.family, world.seed, memory.take_unsaved()))
    text = "".join(lines)
    return Trained(
        memory=memx.Memory(lines=text, sha256=sha256(text.encode())),
        libraries={lib.__name__: lib.__version__ for lib in (gymnasium, minigrid, numpy)},
    )


def play(assignment: Assignment, boards: Callable[[str], Board] = board_for) -> Episodes:
    batch = assignment.batch
    board, recall_for = boards(batch.family), _recall(assignment)
    improved = batch.arm in (Arm.IMPROVED, Arm.POLICY_ONLY)
    habits = IMPROVED_HABITS if improved else Habits(batch.rules.opening_turn)
    trace, film, waste = hashlib.sha256(), None, 0
    endings, actions, answers = "", [], Counter[Outcome | None]()
    for seed in batch.seeds:
        labels = labelling(batch.condition, batch.family, seed)
        first = board.reset(seed, labels)
        if batch.arm is Arm.RANDOM:
            episode = _play_at_random(board, first, batch.macro_seed, batch.family, seed)
        else:
            episode = play_one(board, first, recall_for(seed), habits)
        trace.update(b"".join([b"%b %d %d %d %d %d %d\n" % seen for seen in episode.seen]))
        endings += episode.ending
        actions.append("".join(map(str, episode.actions)))
        waste += episode.waste
        answers.update(episode.answers)
        if batch.film and not film:
            film = _film(episode, board.body, labels)
    named: dict[Any, int] = {outcome.name: answers[outcome] for outcome in Outcome}
    return Episodes(
        endings=endings,
        waste=None if batch.arm is Arm.RANDOM else waste,
        actions=tuple(actions),
        trace_sha256=trace.hexdigest(),
        queries=answers.total(),
        answers=named,
        film=film,
    )


def _recall(assignment: Assignment) -> Callable[[int], Recall]:
    """The arm's memory, for each world's seed."""
    batch, rules = assignment.batch, assignment.batch.rules
    if batch.arm in (Arm.EMPTY, Arm.RANDOM, Arm.POLICY_ONLY):
        return lambda _: Blank()
    if batch.arm is Arm.MARGINAL:
        rates = {Outcome[name]: rate for name, rate in rules.marginal_rates.items()}
        return lambda seed: controls.Marginal(
            rates, (batch.macro_seed, seed) if rules.marginal_by_world else ()
        )
    memory = _unfilled(batch)
    memory.add(storage.read(assignment.memory_lines, batch.memory_sha256))
    if batch.arm is Arm.SHUFFLED:
        controls.shuffle(memory, batch.macro_seed)
    elif batch.arm is Arm.NO_MOTION:
        controls.drop_movers(memory)
    return lambda _: memory


def _unfilled(batch: Batch) -> Memory:
    if batch.arm is Arm.IMPROVED:
        return ImprovedMemory()
    bounds = {"n_min": 1, "percent": 1} if batch.arm is Arm.NO_BOUND else {}
    return Memory(movers_have_size=batch.rules.movers_have_size, **bounds)


def _film(episode: Episode, body: Body, labels: bytes) -> Film:
    frames, before = [], bytes(body.width * body.height)
    for seen in episode.seen[:MAX_FRAMES]:
        cells = enumerate(zip(before, seen.board, strict=True))
        changes = {at: class_name(labels.index(now)) for at, (was, now) in cells if was != now}
        frames.append(Frame(position=seen.position, heading=seen.heading, changes=changes))
        before = seen.board
    return Film(
        width=body.width,
        height=body.height,
        frames=tuple(frames),
        ending=ENDINGS[episode.ending],
        steps=len(episode.actions),
    )
