"""A local corpus: its index is built once on the host, and only read after that."""

import dataclasses
import functools
import json
import sys
import tempfile
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from echo_core.digests import digest, file_sha256
from echo_core.errors import InputError, Unavailable
from echo_core.firewall import LEFT_OUT, Corpus
from echo_core.folders import cache_dir
from echo_firewall.search.corpus_file import CorpusFiles, with_causes
from echo_firewall.search.passages import Page
from echo_firewall.search.question import asked_terms, named_share, queries
from echo_firewall.search.ranking import PAGES, Hit, rarity_of
from echo_firewall.search.terms import terms
from echo_firewall.search.writing_systems import is_latin, weight

if TYPE_CHECKING:
    from tantivy import Schema, Searcher

LIBRARIES = ("cmarkgfm", "docutils", "pyarrow", "pypdfium2", "regex", "selectolax", "tantivy")
MAKER, UNREAD = "made-by.txt", "unread.txt"
"""Beside an index: the code and libraries that made it, and what they could not read."""
CHUNK_CHARS, OTHER_SCRIPTS_CHUNK_CHARS = 1500, 600
"""A page is found by its best stretch, so that a long page is not at a disadvantage."""
PROGRESS_S = 2
WITH_NAMES, WITHOUT_NAMES = (1, 0.5, 0.1), (1, 0.1, 0.1)
"""What each of a question's queries counts for."""
CANDIDATES = 15
"""Pages whose titles are read."""
FOR_TITLE = 0.5
SHORT_PAGES, SHORT_PAGES_CHARS = 10, 20_000


def _warn(line: str) -> None:
    print(line, file=sys.stderr)


def prepare(path: Path, tell: Callable[[str], None] = _warn) -> Corpus:
    """Indexes a file or a folder, unless this code has already indexed the same bytes.

    `tell` hears what is left out, either way.
    """
    try:
        files = CorpusFiles(path)
        corpus = Corpus(
            name=path.name if path.is_file() else path.resolve().name, sha256=files.sha256()
        )
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check `--evidence`."
        ) from error
    folder = _folder(corpus)
    libraries = " ".join(f"{name}=={metadata.version(name)}" for name in LIBRARIES)
    maker = f"{_code()} {libraries} unicode=={unicodedata.unidata_version}"
    try:
        if _maker(folder) != maker:
            _replace(files, corpus, maker)
        unread = (folder / UNREAD).read_text("utf-8").splitlines()
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"Cannot write an index in {folder.parent}: {error}. "
            "Make room, or set ECHO_CACHE_DIR to another folder."
        ) from error
    check(corpus)
    for line in (*unread, *with_causes(files.skipped)):
        tell(f"{LEFT_OUT} {corpus.name}: {line}")
    return corpus


def check(corpus: Corpus) -> None:
    _searcher(corpus)


def find(corpus: Corpus, question: str) -> list[Hit]:
    """The best pages, and more of them where they are short."""
    schema, searcher = _searcher(corpus)
    scores: dict[int, float] = defaultdict(float)
    finder: dict[int, str] = {}
    weights = WITHOUT_NAMES if question[1:].islower() else WITH_NAMES
    latin = is_latin(question)
    for query, share in zip(queries(question), weights if latin else [1], strict=False):
        for number, score in _matches(schema, searcher, query).items():
            scores[number] += share * score
            finder.setdefault(number, query)
    best = sorted(scores, key=lambda number: -scores[number])[:CANDIDATES]
    pages = {number: _page(schema, searcher, number) for number in best}
    best.sort(key=lambda n: -scores[n] - FOR_TITLE * named_share(question, pages[n].title))
    counted = [] if latin else asked_terms(question)
    rarity = {t: rarity_of(searcher.doc_freq("body", t), searcher.num_docs) for t in counted}
    hits: list[Hit] = []
    chars = 0
    for place, number in enumerate(best[:SHORT_PAGES]):
        chars += len(pages[number].text)
        if place < PAGES or chars <= SHORT_PAGES_CHARS:
            hits.append(Hit(pages[number], finder[number], place, rarity))
    return hits


def _matches(schema: "Schema", searcher: "Searcher", query: str) -> dict[Any, float]:
    """Page numbers, each with its best stretch's score as a share of the best of all."""
    from tantivy import Occur, Query

    wanted = [
        Query.boost_query(Query.term_query(schema, "body", term, "freq"), weight(term))
        for term in sorted(set(terms(query)))
    ]
    any_term = Query.boolean_query([(Occur.Should, one) for one in wanted])
    found = searcher.search(any_term, limit=200, count=False).hits
    numbers = searcher.fast_field_values("of_page", [address for _, address in found])
    shares = (-round(score / found[0][0], 3) for score, _ in found)
    matches: dict[Any, float] = {}
    for share, number in sorted(zip(shares, numbers, strict=True)):
        matches.setdefault(number, -share)
    return matches


def _page(schema: "Schema", searcher: "Searcher", number: int) -> Page:
    from tantivy import Query

    _, address = searcher.search(Query.term_query(schema, "number", number), 1).hits[0]
    return Page(**json.loads(searcher.doc(address)["page"][0]))


def _folder(corpus: Corpus) -> Path:
    return cache_dir() / "corpora" / corpus.sha256


@functools.cache
def _code() -> str:
    return digest([file_sha256(file) for file in sorted(Path(__file__).parent.glob("*.py"))])


def _maker(folder: Path) -> str:
    return (folder / MAKER).read_text() if (folder / MAKER).is_file() else ""


def _searcher(corpus: Corpus) -> tuple["Schema", "Searcher"]:
    """The libraries are not compared here: a container has its own, and none of the readers."""
    folder = _folder(corpus)
    if not (maker := _maker(folder)).startswith(_code()):
        fault = "was made by another version of the kit" if folder.is_dir() else "is missing"
        raise Unavailable(
            f"The index of {corpus.name} in {folder.parent} {fault}. "
            "`echo-exam search /dev/null --evidence PATH` builds it again. If that does not "
            "help, search now reads other files there, so start a new run."
        )
    return _open(folder, corpus.name, maker)


@functools.lru_cache(maxsize=32)
def _open(folder: Path, name: str, _made_by: str) -> tuple["Schema", "Searcher"]:
    """tantivy writes a lock even to read, so it is shown links in a folder where it may."""
    from tantivy import Index

    # Its reloading thread may write that lock again while the folder is being removed.
    with tempfile.TemporaryDirectory(prefix="echo-index-", ignore_cleanup_errors=True) as links:
        try:
            for file in folder.glob("[!.]*"):
                Path(links, file.name).symlink_to(file)
            index = Index.open(links)
            index.config_reader(reload_policy="manual")
            return index.schema, index.searcher()
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"The index of {name} cannot be read. "
                f"Delete {folder} and pass `--evidence PATH` again."
            ) from error


def _replace(files: CorpusFiles, corpus: Corpus, maker: str) -> None:
    folder = _folder(corpus)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".building-", dir=folder.parent) as scratch:
        built = Path(scratch, "index")
        built.mkdir()
        _build(files, corpus.name, built)
        (built / UNREAD).write_text("\n".join(with_causes(files.unread)), "utf-8")
        (built / MAKER).write_text(maker)
        for file in built.iterdir():
            file.chmod(file.stat().st_mode | built.stat().st_mode & 0o044)
        try:
            if folder.exists() and _maker(folder) != maker:
                folder.rename(Path(scratch, "outdated"))
            built.rename(folder)
        except OSError:
            if _maker(folder) != maker:  # Otherwise another run built the same index first.
                raise


def _build(files: CorpusFiles, name: str, folder: Path) -> None:
    from tantivy import Document, Index, SchemaBuilder

    schema = SchemaBuilder()
    schema.add_text_field("body", tokenizer_name="whitespace", index_option="freq")
    schema.add_integer_field("of_page", fast=True)
    schema.add_integer_field("number", indexed=True)
    schema.add_bytes_field("page", stored=True)
    index = Index(schema.build(), str(folder))
    index.config_reader(reload_policy="manual")
    writer = index.writer(heap_size=256 * 2**20, num_threads=1)
    pages, reported = 0, time.monotonic()
    try:
        for page in files.pages():
            if not page.text.strip():
                continue
            pages += 1
            stored = Document(page=json.dumps(dataclasses.asdict(page)).encode())
            stored.add_integer("number", pages)
            writer.add_document(stored)
            for chunk in _chunks(page.text):
                searched = Document(body=" ".join(terms(f"{page.title} {chunk}")))
                searched.add_integer("of_page", pages)
                writer.add_document(searched)
            if time.monotonic() - reported > PROGRESS_S:
                reported = time.monotonic()
                _warn(f"Indexing {name}: {_counted(pages)} so far")
        if not pages:
            why = " ".join(with_causes(files.unread)) or "Check `--evidence`."
            raise InputError(f"{files.path} has no page with text. {why}")
        writer.commit()
    finally:
        writer.wait_merging_threads()
    _warn(f"Indexed {name}: {_counted(pages)}")


def _counted(pages: int) -> str:
    return "1 page" if pages == 1 else f"{pages:,} pages"


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + CHUNK_CHARS
        end = end if is_latin(text[start:end]) else start + OTHER_SCRIPTS_CHUNK_CHARS
        end = text.find(" ", end, end + 100) + 1 or end
        yield text[start:end]
        start = end
