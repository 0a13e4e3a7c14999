"""How often the extracts show the answer, and how search time grows with the corpus."""

import re
import statistics
import time
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from tantivy import Document, Index, Occur, Query, SchemaBuilder

from benchmarks.quality.data import nq_open_passages, page_files, simpleqa_dev
from benchmarks.quality.indexes import indexed, scratch_cache
from echo_core.cam import EXTRACT_CHARS
from echo_core.firewall import Corpus
from echo_firewall.search import corpus
from echo_firewall.search.corpus_file import CorpusFiles
from echo_firewall.search.passages import Page, passages
from echo_firewall.search.ranking import MAX_EXTRACTS, PAGES, choose
from echo_firewall.search.terms import terms

Method = Callable[[str], list[str]]
Case = tuple[str, list[str]]
"""A question and its right answers."""

_NUMBERS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")


def main(data: Path) -> None:
    pages = [page for path in page_files(data) for page in CorpusFiles(path).pages()]
    dev = [(row["question"], [row["answer"]]) for row in simpleqa_dev(data)]
    nq = nq_open_passages(data)
    gold_passages = list(dict.fromkeys(Page(row["title"], row["text"]) for row in nq))
    with scratch_cache() as scratch:
        whole = indexed(pages, Path(scratch, "pages.jsonl"))
        _recall("simpleqa_dev", dev, pages, whole)
        cases = [(row["question"], row["gold"]) for row in nq]
        _recall("nq_open", cases, gold_passages, indexed(gold_passages, Path(scratch, "nq.jsonl")))
        tenth = pages[: len(pages) // 10]
        _growth(dev, len(tenth), indexed(tenth, Path(scratch, "tenth.jsonl")), whole)


def shows(extracts: Iterable[str], answers: Sequence[str], *, digits: bool = False) -> bool:
    """One extract has an answer's words, whole and in order, case and accents aside.

    With `digits`, "three" also counts as 3.
    """
    wanted = [plain for answer in answers if (plain := _plain(answer, digits)).strip()]
    return any(answer in _plain(text, digits) for text in extracts for answer in wanted)


def _plain(text: str, digits: bool) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(c for c in letters if not unicodedata.combining(c))
    words = re.findall(r"\d+(?:[.,]\d+)+|[^\W_]+", bare)
    return f" {' '.join(str(_NUMBERS.index(w)) if digits and w in _NUMBERS else w for w in words)} "


def _recall(name: str, cases: list[Case], pages: list[Page], source: Corpus) -> None:
    def kit(question: str) -> list[str]:
        return [extract.text for extract in choose(question, corpus.find(source, question))]

    methods = (_first_hit(pages), _bm25(pages), kit)
    shown = [[(method(question), answers) for question, answers in cases] for method in methods]
    for digits, rule in ((False, "word for word"), (True, "number words as digits")):
        counts = [sum(shows(*case, digits=digits) for case in one) for one in shown]
        first, bm25, ours = (f"{count / len(cases):.1%} ({count})" for count in counts)
        print(
            f"| The answer is in the extracts, {rule}: {name}, {len(cases):,} questions "
            f"| {first} by first hit; {bm25} by BM25 over passages | {ours} |"
        )


def _growth(cases: list[Case], pages: int, small: Corpus, large: Corpus) -> None:
    """Processor time, which a busy machine disturbs less."""
    medians = []
    for source in (small, large):
        finding_s, whole_s = [], []
        for question, _ in cases:
            started_s = time.process_time()
            hits = corpus.find(source, question)
            finding_s.append(time.process_time() - started_s)
            choose(question, hits)
            whole_s.append(time.process_time() - started_s)
        medians.append([statistics.median(times) * 1000 for times in (finding_s, whole_s)])
    for step, before_ms, after_ms in zip(("finding pages", "a search"), *medians, strict=True):
        print(
            f"| Median time of {step}, at ten times the pages | {before_ms:.1f} ms at {pages} "
            f"pages | {after_ms:.1f} ms ({after_ms / before_ms:.1f} times) |"
        )


def _first_hit(pages: list[Page]) -> Method:
    """The first implementation, from its description, since its code is not public.

    It keeps the pages of the first query that finds any (every word must match, as on Wikipedia),
    splits them at each full stop, and ranks sentences by how many words they share.
    """
    find = _engine(f"{page.title} {page.text}" for page in pages)

    def method(question: str) -> list[str]:
        asked = terms(question)
        names = terms(" ".join(word for word in question.split() if word[0].isupper()))
        tries = ((asked, Occur.Must), (names, Occur.Must), (asked, Occur.Should))
        found = next(filter(None, (find(words, occur, PAGES) for words, occur in tries)), [])
        sentences = [s for n in found for s in re.split(r"(?<=[.!?])\s+|\n", pages[n].text)]
        sentences.sort(key=lambda sentence: -len(set(asked).intersection(terms(sentence))))
        return [sentence[:EXTRACT_CHARS] for sentence in sentences[:MAX_EXTRACTS]]

    return method


def _bm25(pages: list[Page]) -> Method:
    """Whole sentences are packed into extracts, and each is indexed with its page's title."""
    cut: list[tuple[str, str]] = []
    for page in pages:
        texts: list[str] = []
        for passage in passages(page.text):
            if texts and len(texts[-1]) + len(passage.text) < EXTRACT_CHARS:
                texts[-1] += f" {passage.text}"
            else:
                texts.append(passage.text)
        cut += [(page.title, text) for text in texts]
    find = _engine(f"{title} {text}" for title, text in cut)
    return lambda question: [cut[n][1] for n in find(terms(question), Occur.Should, MAX_EXTRACTS)]


def _engine(texts: Iterable[str]) -> Callable[[list[str], Occur, int], list[int]]:
    """BM25 in memory, with the kit's stems and stop words."""
    builder = SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("number", stored=True)
    schema = builder.build()
    index = Index(schema)
    writer = index.writer(num_threads=1)
    for number, text in enumerate(texts):
        document = Document(text=" ".join(terms(text)))
        document.add_integer("number", number)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def find(words: list[str], occur: Occur, limit: int) -> list[int]:
        clauses = [(occur, Query.term_query(schema, "text", w, "freq")) for w in sorted(set(words))]
        hits = searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        return [searcher.doc(address)["number"][0] for _, address in hits]

    return find
