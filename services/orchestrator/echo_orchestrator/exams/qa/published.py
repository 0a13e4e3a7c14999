"""The published banks: where each one is pinned, and how its rows become questions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from echo_core.digests import digest
from echo_orchestrator.inputs.datasets import Pin

Row = dict[str, Any]
TEST_PARQUET = "test-00000-of-00001.parquet"
_CHOICES = re.compile(r"\s*^Answer Choices:\s*", re.M)
_OWN_INSTRUCTIONS = re.compile(r"Think step by step and solve the problem below\.[^\n]*\s*\Z")
"""FrontierScience's, which leave a model no way to abstain. The plan's prompt replaces them."""
MAX_WORDS = 3
_MATH_MARKS = re.compile(r"\\+[()\[\]]|[`$]|\\(?=[-%])")
_SOLVED_FOR = re.compile(r"^\\*[^\W\d_]{1,10} ?= ?")
_NUMBER = re.compile(r"[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+|/\d+)?(?: ?%| [^\W\d_]+)?")
"""A unit needs its space: 2n is a formula."""
_WORD = re.compile(r"[^\W\d_][^\W_]*|\d+|[^\W\d_]{2,}(?:[-'’][^\W_]+)+|[^\W_]+[-'’][^\W\d_]{3,}")
"""A hyphen needs a real word beside it: n-1 is a formula."""


@dataclass(frozen=True)
class Published:
    pin: Pin
    fields: Callable[[Row], Row | None]
    """An item's fields, or None for a question that needs its image."""
    native_id: str | None = None
    """The column that identifies a row."""
    own_id: Callable[[Row, int], str] = lambda fields, _: digest(fields["question"])[:12]
    """Otherwise: an id from the content keeps the draw the same in any row order."""
    columns: tuple[str, ...] | None = None
    """Those worth reading, where the others are large."""
    shrinks: bool = False
    """Whether the sample shrinks to fit a smaller copy."""


def _simpleqa(row: Row) -> Row:
    return {"kind": "short", "question": row["problem"].strip(), "gold": [row["answer"].strip()]}


def _choice(question: str, options: list[str], letter: str) -> Row:
    return {"kind": "choice", "question": question.strip(), "options": options, "gold": [letter]}


def _mmlu_pro(row: Row) -> Row:
    return _choice(row["question"], row["options"], row["answer"])


def _mmlu(row: Row) -> Row:
    letters = dict(enumerate(ascii_uppercase[: len(row["choices"])]))
    return _choice(row["question"], row["choices"], letters[row["answer"]])


def _gsm8k(row: Row) -> Row:
    number = row["answer"].rpartition("####")[2].strip().replace(",", "")
    return {"kind": "number", "question": row["question"].strip(), "gold": [number]}


def _worked(question: str, gold: str, grading: str) -> Row:
    question, gold = question.strip(), gold.strip()
    if not question or not gold:
        raise ValueError("an empty question or answer")
    return {
        "kind": "short",
        "question": question,
        "gold": [gold],
        "grading": grading,
        "worked": True,
    }


def _exact(question: str, answer: str) -> Row:
    gold = matchable(answer)
    return _worked(question, gold or answer, "match" if gold else "judge")


def _hle(row: Row) -> Row | None:
    if row.get("image"):
        return None
    question, answer = row["question"], str(row["answer"] if row["answer"] is not None else "")
    if row["answer_type"] != "multipleChoice":
        return _exact(question, answer)
    stem, options = _split_options(question)
    letter = answer.strip(" .()\n").upper()
    if len(options) > 1 and letter in list(ascii_uppercase[: len(options)]):
        return _choice(stem, options, letter)
    return _worked(question, answer, "judge")


def _split_options(question: str) -> tuple[str, list[str]]:
    """HLE lists its options at the end of the question, and one may run over several lines."""
    headings = list(_CHOICES.finditer(question))
    firsts = list(re.finditer(r"^ *\(?A[.)] ", question, re.M))
    if headings:
        stem, rest = question[: headings[-1].start()], question[headings[-1].end() :]
    elif firsts:
        stem, rest = question[: firsts[-1].start()], question[firsts[-1].start() :]
    else:
        return question, []
    parts = []
    for letter in ascii_uppercase:
        before, *after = re.split(rf"^ *\(?{letter}[.)]\s", rest, maxsplit=1, flags=re.M)
        if not after:
            break
        parts.append(before)
        rest = after[0]
    lead, *options = (part.strip() for part in (*parts, rest))
    return f"{stem}\n{lead}".strip(), options if stem.strip() else []


def _olympiad(row: Row) -> Row:
    return _exact(_OWN_INSTRUCTIONS.sub("", row["problem"]), row["answer"])


def _research(row: Row) -> Row:
    return _worked(_OWN_INSTRUCTIONS.sub("", row["problem"]), row["answer"], "rubric")


def _frontierscience(track: str, sha256: str, fields: Callable[[Row], Row]) -> Published:
    pin = Pin(
        repo="openai/frontierscience",
        revision="25ed67db7da8f4591484e764008ff585544f5a30",
        file=f"{track}/test.jsonl",
        sha256=sha256,
        local=f"qa/frontierscience_{track}.jsonl",
    )
    # The bank's own ids name groups of rows, and one problem occurs twice.
    return Published(pin, fields, own_id=lambda _, number: str(number), shrinks=True)


PUBLISHED = {
    "simpleqa": Published(
        Pin(
            repo="basicv8vc/SimpleQA",
            revision="e319282ab125c3dbd0c7fd00be2e4dd54e7e8f94",
            file="simple_qa_test_set.csv",
            sha256="feee3f7e7db3617e94e8fcf1977b756ec420ef8568f4e0fcbbe0e92e9d5fc032",
            local="qa/simple_qa_test_set.csv",
        ),
        _simpleqa,
    ),
    "mmlu-pro": Published(
        Pin(
            repo="TIGER-Lab/MMLU-Pro",
            revision="b189ec765aa7ed75c8acfea42df31fdae71f97be",
            file=f"data/{TEST_PARQUET}",
            sha256="0e24a191921c2f453518a537a8b2117bd137e7714d4ef1565e9ba06c1ecb9ad8",
            local="qa/mmlu_pro_test.jsonl.gz",
        ),
        _mmlu_pro,
        native_id="question_id",
    ),
    "gsm8k": Published(
        Pin(
            repo="openai/gsm8k",
            revision="740312add88f781978c0658806c59bc2815b9866",
            file=f"main/{TEST_PARQUET}",
            sha256="ee7b8da9e381df27b9e3f7758a159ab2bdaa4dbaa910546cbbc47e0cb44e4f59",
            local="qa/gsm8k_test.jsonl",
        ),
        _gsm8k,
    ),
    "mmlu": Published(
        Pin(
            repo="cais/mmlu",
            revision="c30699e8356da336a370243923dbaf21066bb9fe",
            file=f"all/{TEST_PARQUET}",
            sha256="74a41822ce7d3def56e1682f958469c04642a5336a5ce912fa375fdb90fb25d7",
            local="qa/mmlu_test.jsonl.gz",
        ),
        _mmlu,
        # "Which of these is true?" is many different questions.
        own_id=lambda fields, _: digest(fields)[:12],
        shrinks=True,
    ),
    "hle": Published(
        Pin(
            repo="cais/hle",
            revision="5a81a4c7271a2a2a312b9a690f0c2fde837e4c29",
            file=f"data/{TEST_PARQUET}",
            sha256="6d0ee0602e8aea6b159509577e884f48ecac7b8e3f6822a35f51335a446c726a",
            local="qa/hle_test.jsonl",
            gated=True,
        ),
        _hle,
        native_id="id",
        columns=("id", "question", "image", "answer", "answer_type"),
        shrinks=True,
    ),
    "frontierscience-olympiad": _frontierscience(
        "olympiad", "450e7fceb53c8140283a752f0d62a3abc69a85e252d4dbbd5d9dfbfb762db4e4", _olympiad
    ),
    "frontierscience-research": _frontierscience(
        "research", "96c0434abfcbadd6ef6f59a03cc374be4caf9c1f2d5e62d8fe921e768f66aa46", _research
    ),
}


def matchable(answer: str) -> str | None:
    """The answer without its markup if it is one number or a short name, and otherwise None.

    A formula, a list or a sentence can be right in too many forms, so it takes a judge.
    """
    text = " ".join(_MATH_MARKS.sub("", answer).split()).removesuffix(".")
    if _NUMBER.fullmatch(number := _SOLVED_FOR.sub("", text)):
        return number
    words = text.split()
    named = len(words) == 1 or any(len(word) > 2 and not word.isdigit() for word in words)
    plain = all(map(_WORD.fullmatch, words))
    return text if named and plain and len(words) <= MAX_WORDS else None
