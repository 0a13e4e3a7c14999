"""Corpora to measure on, indexed outside the user's cache."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from echo_core.firewall import Corpus
from echo_firewall.search import corpus
from echo_firewall.search.passages import Page


@contextmanager
def scratch_cache() -> Iterator[str]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, ECHO_CACHE_DIR=scratch),
    ):
        yield scratch


def indexed(pages: list[Page], path: Path) -> Corpus:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"title": p.title, "text": p.text}) + "\n" for p in pages)
    return corpus.prepare(path)
