"""Trains and plays a shipped MEMORIA-X plan's arms with no service."""

from functools import cache

from echo_core.memx import Assignment, Batch
from echo_memx.episodes import train
from echo_orchestrator.exams.memx.play import SOURCES, training_for
from echo_orchestrator.inputs.plan_files import read_plan


@cache
def dev_plan(name):
    return read_plan(name).plan.model_copy(update={"split": "dev"})


@cache
def memory(name, source, macro_seed=1):
    return train(training_for(dev_plan(name), source, macro_seed)).memory


def assignment(name, arm, family, condition, seeds=range(500000, 500020), macro_seed=1):
    stored = memory(name, SOURCES[arm], macro_seed) if arm in SOURCES else None
    batch = Batch(
        rules=dev_plan(name).rules,
        arm=arm,
        family=family,
        condition=condition,
        macro_seed=macro_seed,
        seeds=seeds,
        memory_sha256=stored and stored.sha256,
    )
    return Assignment(batch=batch, memory_lines=stored.lines if stored else "")
