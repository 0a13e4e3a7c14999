import gzip
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from echo_core.digests import sha256
from echo_core.errors import InputError, Unavailable
from echo_core.firewall import Search, Sources
from echo_core.folders import cache_dir
from echo_firewall.search.corpus import prepare
from echo_firewall.search.passages import passages

pytestmark = pytest.mark.anyio

FILLER = " ".join(f"The harbour had {n} boats in that season." for n in range(200))
SENTENCE = "Its lighthouse was designed by Dr. J. R. Okonkwo of St. Ives."
PAGES = [
    {"title": "Port Zennor", "url": "u:1", "revision": 7, "text": f"{FILLER} {SENTENCE} {FILLER}"},
    {"title": "Port Avel", "url": "u:2", "text": "Its lighthouse was designed by Ann Lee.[3]"},
    {"title": "Cup", "text": "## Winners\n| Year | Club |\n|--|--|\n| 1999 | Rovers |", "x": 1},
]
CLEAN = "".join(json.dumps(page) + "\n" for page in PAGES)
QUESTION = "Who designed the lighthouse of Port Zennor?"


def corpus(tmp_path, content=CLEAN):
    path = tmp_path / "pages.jsonl"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return prepare(path)


async def search(firewall, source, question=QUESTION):
    return await firewall.search(Search(sources=[source], question=question))


async def test_the_best_extract_is_the_whole_sentence_with_its_provenance(firewall, tmp_path):
    extracts = (await search(firewall, corpus(tmp_path))).extracts
    assert SENTENCE in extracts[0].text
    assert (extracts[0].title, extracts[0].url, extracts[0].revision) == ("Port Zennor", "u:1", 7)
    assert len(extracts) == 8
    assert all(len(e.text) <= 256 and e.sha256 == sha256(e.text.encode()) for e in extracts)


async def test_a_page_that_the_question_names_is_found_among_many_like_it(firewall, tmp_path):
    pages = [{"title": f"Poem {n}", "text": "It tells of time and salt."} for n in range(12)]
    pages.append({"title": "In Time of Salt (song)", "text": "Ann Lee made the first recording."})
    source = corpus(tmp_path, "\n".join(map(json.dumps, pages)))
    extracts = (await search(firewall, source, "who sang in time of salt")).extracts
    assert "Ann Lee" in extracts[0].text


async def test_a_row_comes_with_its_headers_and_section(firewall, tmp_path):
    best = (await search(firewall, corpus(tmp_path), "Which club won the Cup in 1999?")).extracts[0]
    assert "Year: 1999; Club: Rovers" in best.text
    assert best.section == "Winners"


@pytest.mark.parametrize("question", ["Quokka?", "???", 'title:"*" AND (('])
async def test_finding_nothing_is_no_failure(firewall, tmp_path, question):
    assert (await search(firewall, corpus(tmp_path), question)).extracts == ()


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(CLEAN.encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n \r\n"),
        CLEAN.replace('"title"', '"Title"').replace('"text"', '"TEXT"').rstrip(),
    ],
    ids=["gzip", "windows", "key case"],
)
async def test_a_file_saved_otherwise_gives_the_same_extracts(firewall, tmp_path, saved):
    clean = await search(firewall, corpus(tmp_path))
    assert await search(firewall, corpus(tmp_path, saved)) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\n{oops", "line 5: not JSON"),
        (CLEAN + '{"title": "T"}', "line 4: text"),
        ("[1]", "line 1: not an object"),
        ("[" * 5000, "line 1: not JSON"),
        ("x" * 5_000_001, "line 1: over 5,000,000"),
        ("\n", "no page"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-20], "cut off"),
    ],
    ids=range(8),
)
async def test_a_bad_file_is_named_and_leaves_no_index(firewall, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        corpus(tmp_path, content)
    assert list((cache_dir() / "corpora").iterdir()) == []


async def test_an_index_is_built_once(firewall, tmp_path, capsys):
    assert corpus(tmp_path) == corpus(tmp_path)
    assert capsys.readouterr().err.count("Indexed pages.jsonl: 3 pages\n") == 1
    corpus(tmp_path, json.dumps(PAGES[1]))
    assert capsys.readouterr().err.endswith(": 1 page\n")


@pytest.mark.parametrize("change", ["code", "library", "no record"])
async def test_an_index_is_built_again_when_what_made_it_changes(
    firewall, tmp_path, capsys, change
):
    source = corpus(tmp_path)
    record = cache_dir() / "corpora" / source.sha256 / "made-by.txt"
    made_by = record.read_text()
    record.write_text(made_by.replace("tantivy==", "tantivy==1") if change == "library" else "0")
    if change == "no record":
        record.unlink()
    if change != "library":
        assert "another version of the kit. `echo-exam" in (await search(firewall, source)).message
    assert corpus(tmp_path) == source
    assert (capsys.readouterr().err.count("Indexed"), record.read_text()) == (2, made_by)
    assert (await search(firewall, source)).extracts


async def test_search_needs_only_the_index_and_writes_nothing_there(firewall, tmp_path):
    source = corpus(tmp_path)
    (tmp_path / "pages.jsonl").unlink()
    folder = cache_dir() / "corpora" / source.sha256
    for lock in folder.glob("*.lock"):
        lock.unlink()
    before = set(folder.iterdir())
    assert (await search(firewall, source)).extracts
    assert set(folder.iterdir()) == before


async def test_a_missing_index_stops_the_run_and_says_what_to_do(firewall, tmp_path):
    source = corpus(tmp_path)
    shutil.rmtree(cache_dir())
    with pytest.raises(Unavailable, match="--evidence PATH"):
        await firewall.check(Sources(sources=[source]))
    assert (await search(firewall, source)).remedy == "stop"


@given(st.lists(st.text("abZ.,;", min_size=1, max_size=50), max_size=80), st.integers(0, 600))
def test_passages_fit_a_slot_and_lose_no_word(words, unbroken):
    cut = [passage.text for passage in passages(" ".join([*words, "x" * unbroken]))]
    assert all(0 < len(text) <= 256 for text in cut)
    assert set(words) <= set(" ".join(cut).split())
