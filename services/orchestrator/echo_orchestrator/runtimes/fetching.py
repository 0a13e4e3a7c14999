"""Brings a run's local models onto this machine before it starts."""

from pathlib import Path

from echo_core.launcher import load
from echo_orchestrator.exam import AnyExam


def fetch_models(exam: AnyExam, *, with_server: bool) -> list[Path]:
    """Returns the weights' files."""
    prepare = load("echo_relay.prepare:prepare")
    paths = [prepare(model.spec, with_server=with_server) for model in exam.players() if model]
    return [path for path in paths if path]
