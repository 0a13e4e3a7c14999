"""How often the extracts hold the answer in five other scripts.

The questions are model-written, each for a randomly drawn paragraph and in other words than it.
Nothing is tuned on those that are held out.
"""

import unicodedata
from collections import defaultdict
from pathlib import Path

from benchmarks.quality.indexes import indexed, scratch_cache
from benchmarks.quality.manuals import MANUALS, paragraphs
from echo_core.firewall import Corpus
from echo_firewall.search import corpus
from echo_firewall.search.passages import Page
from echo_firewall.search.ranking import choose

SPLITS = ("development", "held-out")
Case = list[str]
"""A question, and the words of its paragraph that answer it."""


def main(_data: Path) -> None:
    for language in MANUALS:
        found = list(paragraphs(language))
        chapters = defaultdict(list)
        for file, text in found:
            chapters[file].append(text)
        layouts = {
            f"{len(found):,} passages": [text for _, text in found],
            f"the same in {len(chapters)} chapters": list(map("\n".join, chapters.values())),
        }
        for layout, pages in layouts.items():
            with scratch_cache() as scratch:
                source = indexed([Page("", text) for text in pages], Path(scratch, "pages.jsonl"))
                shares = [f"{split} {_share(source, cases(language, split))}" for split in SPLITS]
            print(
                f"| The answer is in the extracts: {language}, {layout} | | {'; '.join(shares)} |"
            )


def cases(language: str, split: str) -> list[Case]:
    path = Path(__file__).with_name("questions") / split / f"{language.lower()}.tsv"
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def _share(source: Corpus, asked: list[Case]) -> str:
    count = sum(
        any(_plain(answer) in _plain(e.text) for e in choose(q, corpus.find(source, q)))
        for q, answer in asked
    )
    return f"{count / len(asked):.0%} ({count} of {len(asked)})"


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())
