"""What all parts share: a tally, a closed environment, and a bank with known results."""

import contextlib
import json
import os
from collections import Counter
from dataclasses import dataclass, field
from unittest import mock

from fakes.provider import KEY
from support.kit import lighthouses

MODEL = "openrouter/vendor/alpha"


@dataclass
class Tally:
    figures: Counter = field(default_factory=Counter)
    broken: list = field(default_factory=list)

    def expect(self, holds, otherwise):
        if not holds:
            self.broken.append(otherwise)

    def add(self, other):
        self.figures.update(other.figures)
        self.broken += other.broken


@contextlib.contextmanager
def away_from_the_user(folder):
    """None of the user's keys or caches, and no address but loopback."""
    own = ("ECHO_", "OPENROUTER_", "OPENAI_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    variables |= {
        "ECHO_CACHE_DIR": str(folder / "cache"),
        "XDG_CONFIG_HOME": str(folder / "config"),
        "OPENROUTER_API_KEY": KEY,
        "OPENROUTER_BASE_URL": "http://127.0.0.1:1/api/v1",
        "ECHO_WIKIPEDIA_URL": "http://127.0.0.1:1/w/api.php",
    }
    with mock.patch.dict(os.environ, variables, clear=True):
        yield


def write_bank(folder, size):
    """Returns the questions' file and the pages'.

    Every lighthouse has a page, so no two calls share a prompt. Every fourth names no keeper.
    """
    _, questions, _, pages = lighthouses(folder, size)
    with pages.open("a") as file:
        for n in range(3, size, 4):
            page = {"title": f"L{n}x", "url": None, "text": f"Lighthouse L{n}x is kept white."}
            file.write(json.dumps(page) + "\n")
    return questions, pages


def prompt_of(body):
    return body["messages"][-1]["content"]
