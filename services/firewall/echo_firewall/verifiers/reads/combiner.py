"""A logistic regression over the signals. `python -m benchmarks.quality.refit` writes its file."""

import functools
import math
import tomllib
from importlib import resources

from echo_core.messages import Message
from echo_firewall.verifiers.reads.signals import Signals

FILE = resources.files(__package__) / "combiner.toml"
OVERRULED = 0.8
"""An objection leaves this much of a score, which is below the threshold."""


class Combiner(Message):
    threshold: float
    intercept: float
    coefficients: dict[str, float]

    def score(self, signals: Signals, *, overruled: bool) -> float:
        logit = sum(self.coefficients[name] * value for name, value in signals._asdict().items())
        score = (1 + math.tanh((self.intercept + logit) / 2)) / 2
        return round(score * (OVERRULED if overruled else 1), 4)


@functools.cache
def fitted() -> Combiner:
    return Combiner.model_validate(tomllib.loads(FILE.read_text()))
