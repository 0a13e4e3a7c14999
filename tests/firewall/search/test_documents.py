import json

import pyarrow
import pyarrow.parquet
import pytest

from echo_core.errors import InputError
from echo_core.firewall import Search
from echo_firewall.search.corpus import prepare
from echo_firewall.search.corpus_file import CorpusFiles
from echo_firewall.search.documents import read_document
from echo_firewall.search.passages import passages

pytestmark = pytest.mark.anyio

SENTENCE = "The lighthouse of the port was designed by Ann Lee in 1901."
WRAPPED = SENTENCE.replace("Ann ", "Ann\n")
HTML = f"""<title>Zennor</title><script>var a</script><style>p{{}}</style><nav>Home</nav>
<p>{WRAPPED}</p><footer>Imprint</footer>"""


def folder(root, files):
    root.mkdir(exist_ok=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def parquet(**columns):
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(columns), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Zennor.TXT", "\ufeff" + WRAPPED.replace("\n", "\r\n")),
        ("a.txt", f"Zennor\n======\n{WRAPPED}"),
        ("a.md", f"# Zennor #\n{WRAPPED}".replace("port", "[port](u:1)").replace("Lee", "**Lee**")),
        ("a.md", f"---\ntitle: 'Zennor'\n---\n{WRAPPED}"),
        ("a.HTM", HTML),
        ("a.txt", f'{{"title": "Zennor", "text": "{SENTENCE}"}}'),
        ("a.parquet", parquet(id=["1"], url=["u:1"], title=["Zennor"], text=[SENTENCE])),
    ],
    ids=range(7),
)
def test_every_format_gives_the_same_page(tmp_path, name, content):
    root = folder(tmp_path / "docs", {name: content})
    for path in (root, root / name):
        [page] = CorpusFiles(path).pages()
        assert (page.title, [p.text for p in passages(page.text)]) == ("Zennor", [SENTENCE])


@pytest.mark.parametrize("table", ["| Year | Club |\n|:--|--:|\n| 1999 | Rovers |",
                                   "Year | Club\n--- | ---\n1999 | Rovers"])  # fmt: skip
def test_a_markdown_row_keeps_its_headers_and_section(tmp_path, table):
    [page] = CorpusFiles(folder(tmp_path / "docs", {"a.md": f"# Cup\n## Won\n{table}"})).pages()
    last = passages(page.text)[-1]
    assert (last.section, last.text) == ("Cup / Won", "Year: 1999; Club: Rovers")


async def test_a_folder_is_searched_with_links_inside_it(firewall, tmp_path, capsys):
    files = {"sub/a b.md": WRAPPED, ".git/b.txt": "lighthouse", "plan.ODT": b"PK"}
    source = prepare(folder(tmp_path / "docs", files))
    found = await firewall.search(Search(sources=[source], question="Which lighthouse?"))
    assert [(e.title, e.url, e.text) for e in found.extracts] == [("a b", "sub/a%20b.md", SENTENCE)]
    assert "Left out of the evidence in docs: 'plan.ODT'" in capsys.readouterr().err


def test_shards_are_read_in_order(tmp_path):
    shards = {f"train-{n}.parquet": parquet(url=[f"u:{n}"], text=["x"]) for n in (1, 0)}
    pages = CorpusFiles(folder(tmp_path / "hub", shards)).pages()
    assert [page.url for page in pages] == ["u:0", "u:1"]


def test_the_digest_follows_names_and_content_but_not_the_place(tmp_path):
    corpora = [{"a.md": "x"}, {"a.md": "x", ".b.md": "y"}, {"a.md": "y"}, {"b.md": "x"}]
    first, moved, *changed = (
        CorpusFiles(folder(tmp_path / str(n), files)).sha256() for n, files in enumerate(corpora)
    )
    assert first == moved
    assert first not in changed


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no file that search can read"),
        ({"a.odt": b"PK"}, "only 'a.odt'"),
        ({"a.pdf": b"%PDF"}, "no page with text. 'a.pdf': damaged"),
        ({"a.md": "x", "b.txt": "café".encode("cp1252")}, r"b\.txt is not UTF-8"),
        ({"a.txt": "cafe".encode("utf-16-le")}, r"a\.txt is not UTF-8"),
        ({"a.txt": b"x" * 20_000_001}, "over 20,000,000 bytes"),
        ({"d/" * 41 + "a.md": "x"}, "over 40 levels"),
        ({"a.parquet": parquet(text=["x"])[:-9]}, "no whole Parquet"),
        ({"a.parquet": parquet(body=["x"])}, "only 'body'"),
    ],
    ids=range(9),
)
async def test_a_bad_folder_is_refused_with_its_cause(firewall, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        prepare(folder(tmp_path / "docs", files))


def test_a_fence_of_tildes_closes(tmp_path):
    (path := tmp_path / "a.md").write_text(f"~~~python\nx = 1\n~~~\n# Zennor\n{WRAPPED}")
    page = read_document(path, "a.md")
    assert (page.title, SENTENCE in page.text) == ("Zennor", True)


async def test_every_shared_case_is_in_the_extracts(firewall, shared_cases):
    cases = shared_cases / "files"
    source = prepare(cases / "documents")
    for row in map(json.loads, (cases / "search.jsonl").read_text("utf-8").splitlines()):
        found = await firewall.search(Search(sources=[source], question=row["question"]))
        assert any(text in one.text for one in found.extracts for text in row["expect"]), row
