"""What a document says reaches its passages, in every format."""

import gzip
import re

import pytest

from echo_core.errors import InputError
from echo_firewall.search.corpus import prepare
from echo_firewall.search.corpus_file import CorpusFiles
from echo_firewall.search.passages import passages
from support.documents import SCAN, docx, drawn, paragraph, pdf, run, table

pytestmark = pytest.mark.usefixtures("cache")

UP = '<w:vertAlign w:val="superscript"/>'
FACTS = ["It holds 10^6 litres.", "It reads plugins[1].", "Year: 1999; Club: Rovers; Goals: 3"]
ROWS = [["Year", "Club", "Goals"], ["1999", "Rovers", "3"]]
FULL = "The harbour wall was built of granite from the quarry above the town, and "


def saved(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(tmp_path, name, content):
    [page] = CorpusFiles(saved(tmp_path, name, content)).pages()
    return passages(page.text)


def texts(tmp_path, name, content):
    return [passage.text for passage in read(tmp_path, name, content)]


def drawn_rows(rows):
    cells = ((y, x, text) for y, row in enumerate(rows) for x, text in enumerate(row) if text)
    return "".join(drawn(600 - 14 * y, text, x=72 + 90 * x) for y, x, text in cells)


HANDBOOK = {
    "md": "# Tarn\n## References\nIt holds 10<sup>6</sup> litres.\n\nIt reads `plugins[1]`.\n\n"
    "Year | Club | Goals\n-|-|-\n1999 | Rovers | 3",
    "rst": "Tarn\n====\n\nReferences\n----------\n\nIt holds 10\\ :sup:`6` litres.\n\n"
    "It reads ``plugins[1]``.\n\n.. csv-table::\n   :header: Year, Club, Goals\n\n"
    "   1999, Rovers, 3",
    "docx": docx(
        paragraph("Tarn", style="H1"),
        paragraph("References", style="H2"),
        paragraph("It holds 10", run("6", UP), " litres."),
        paragraph("It reads plugins[1]."),
        table(*ROWS),
    ),
    "pdf": pdf(
        drawn(780, "Tarn", size=20)
        + drawn(740, "References", size=14)
        + drawn(700, "It holds 10^6^ litres.")
        + drawn(670, "It reads plugins[1].")
        + drawn_rows(ROWS)
    ),
}


@pytest.mark.parametrize("kind", HANDBOOK)
def test_the_same_handbook_gives_the_same_facts_and_says_where(tmp_path, kind):
    places = {one.text: one.place for one in read(tmp_path, f"a.{kind}", HANDBOOK[kind])}
    place = "Tarn / References" + ", page 1" * (kind == "pdf")
    assert [places.get(fact) for fact in FACTS] == [place] * 3


@pytest.mark.parametrize(
    ("kind", "source", "text"),
    [
        ("html", "2<sup>n + 1</sup> and 2<sup>2<sup>n</sup></sup>", "2^(n + 1) and 2^(2^n)"),
        (
            "html",
            "1<sup>st</sup> H<sub>2</sub>O 101<sub>2</sub> x<sub>i</sub>",
            "1st H2O 101_2 x_i",
        ),
        ("html", "48<sup><a href='#n'>2</a></sup> men,<sup>3</sup> ok<sup>[4]</sup>", "48 men, ok"),
        ("html", "<math><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac>", "a/(b^2)"),
        ("html", "<pre># Rows[1]\n| a |</pre>", "# Rows[1] | a |"),
        ("html", "<p># of staff: 4", "# of staff: 4"),
        ("html", "<div class='references sidebar'>Ask twice.</div>", "Ask twice."),
        ("html", "<table><tr><th>Only</th><th>headers</th></table>", "Only; headers"),
        ("html", "<p><span>" * 200 + "x" + "</p><p><span></p>" * 300, "x"),
        ("md", "2*3*4 is a **List<String>**", "2*3*4 is a List<String>"),
        ("md", "| A | B |\n|-|-|\n| `a \\| b` | c |", "A: a | b; B: c"),
        ("md", "青岚图\n书馆", "青岚图书馆"),
        ("txt", "By Lee.[3][4] In 1901[2], a[1] is [7].", "By Lee. In 1901, a[1] is [7]."),
        ("txt", "```\n# Rows[1]\n```", "# Rows[1]"),
        ("rst", "See :ref:`the guide <g>`, :py:func:`~a.b`, c_.", "See the guide, a.b, c_."),
        ("rst", ".. deprecated:: 3.2\n   Use *ham*.", "deprecated: 3.2 Use ham."),
        ("rst", ".. code-block:: sh\n   :caption: c\n\n   ls *.a *.b", "ls *.a *.b"),
        ("rst", ":Author: Ann Lee", "Author: Ann Lee"),
        ("rst", "= =\nA B\n= =\nxxx y\n= =", "= = A B = = xxx y = ="),
        ("rst", "A |a|\n\n.. |a| replace:: |b| |b|\n.. |b| replace:: c", "A |b| |b|"),
    ],
    ids=range(20),
)
def test_notation_and_code_survive_and_marks_go(tmp_path, kind, source, text):
    assert texts(tmp_path, f"a.{kind}", source) == [text]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", run("−", UP), run("4", '<w:rStyle w:val="Up"/>')], "10^−4"),
        (["48", f"<w:r><w:rPr>{UP}</w:rPr><w:footnoteReference/></w:r>", " men"], "48 men"),
        (
            [f"<w:del>{run('9')}</w:del>", f"<w:ins>{run('7')}</w:ins>", run("8", "<w:vanish/>")],
            "7",
        ),
        ([f"<m:sSup><m:e>{run('mc')}</m:e><m:sup>{run('2')}</m:sup></m:sSup>"], "mc^2"),
        (["5 ", '<w:r><w:sym w:char="F06D"/></w:r>', "g &lt;b&gt;"], "5 μg <b>"),
    ],
    ids=range(5),
)
def test_a_word_document_reads_as_it_shows(tmp_path, runs, text):
    assert texts(tmp_path, "a.docx", docx(paragraph(*runs))) == [text]


def test_a_word_document_keeps_merged_cells_and_notes(tmp_path):
    merged = table(*ROWS, ["<w:tc><w:tcPr><w:vMerge/></w:tcPr></w:tc>", "United", "2"])
    *_, row, note = read(tmp_path, "a.docx", docx(merged, footnotes=paragraph("A note.")))
    assert row.text == "Year: 1999; Club: United; Goals: 2"
    assert (note.place, note.text) == ("Notes", "A note.")


def test_a_sentence_of_a_pdf_goes_on_past_notes_and_running_lines(tmp_path):
    first = drawn(120, FULL + "by 48^1^ well-known men of inter-")
    first += drawn(108, "national fame, under the well-") + drawn(70, "1 Counted in May.", size=8)
    second = drawn(760, "known Ann Lee. " + FULL * 2 + "more.")
    pages = (
        f"{drawn(810, 'Acme')}{text}{drawn(30, f'Page {number} of 2')}"
        for number, text in enumerate((first, second), 1)
    )
    found = {one.text: one.place for one in read(tmp_path, "a.pdf", pdf(*pages))}
    assert found == {
        "Acme": "page 1",
        "Page 1 of 2": "page 1",
        FULL
        + "by 48 well-known men of international fame, under the well-known Ann Lee.": "pages 1–2",
        FULL * 2 + "more.": "page 2",
        "1 Counted in May.": "page 1",
    }


def test_large_print_with_nothing_under_it_is_text(tmp_path):
    pages = drawn(700, "Closed on Mondays", size=20), drawn(700, "Wall", size=20) + drawn(670, FULL)
    found = [(one.text, one.pages) for one in read(tmp_path, "a.pdf", pdf(*pages))]
    assert found == [("Closed on Mondays", "page 1"), (FULL.strip(), "page 2")]


def test_a_row_of_a_pdf_keeps_its_headers_with_empty_and_wrapped_cells(tmp_path):
    wrapped = drawn(572, "2001") + drawn(572, "Truro", 162) + drawn(560, "Town", 162)
    content = drawn_rows([ROWS[0], ["2000", "", "7"]]) + wrapped + drawn(572, "9", 252)
    rows = ["Year: 2000; Goals: 7", "Year: 2001; Club: Truro Town; Goals: 9"]
    assert texts(tmp_path, "a.pdf", pdf(content))[1:] == rows


def test_restructuredtext_reads_no_other_file(tmp_path):
    other = saved(tmp_path, "other", "hidden")
    source = f".. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n"
    source += f".. csv-table::\n   :file: {other}\n\n.. image:: {other}\n   :loading: embed\n\nOwn."
    found = texts(tmp_path, "a.rst", source)
    assert "Own." in found
    assert not re.search("hidden|disabled|message", " ".join(found), re.IGNORECASE)


@pytest.mark.parametrize(("host", "kept"), [("en.wikipedia.org", 2), ("example.org", 3)])
def test_references_are_dropped_only_from_wikipedia(tmp_path, host, kept):
    text = r"A.\n== References ==\n=== Books ===\nB.\n== Life ==\nC."
    line = f'{{"url": "https://{host}/wiki/A", "text": "{text}"}}'
    assert len(read(tmp_path, "a.jsonl", line)) == kept


def test_what_is_left_out_is_told_again_when_the_index_is_reused(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    files = {"a.pdf": pdf(drawn(700, "Text."), SCAN, SCAN, ""), "b.docx": b"\xd0\xcf\x11\xe0"}
    files |= {"c.md": " ", "d.pdf": pdf(SCAN), "e.PPTX": "", "f.rst": "Own.\n\n.. include:: g"}
    for name, content in files.items():
        saved(folder, name, content)
    first, again = [], []
    assert prepare(folder, first.append) == prepare(folder, again.append)
    assert first == again
    assert [line.removeprefix("Left out of the evidence in docs: ") for line in first] == [
        "'a.pdf': no text on pages 2–3, as in a scan.",
        "'b.docx': damaged, or locked by a password. Save a new copy.",
        "'c.md': no text.",
        "'d.pdf': no text, as in a scan. Run it through OCR.",
        "'f.rst': included files and raw blocks.",
        "'e.PPTX': a format that search cannot read (.pptx).",
    ]


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.html", lambda: "<div>" * 100_000, "over 256 levels"),
        ("a.md", lambda: ">" * 1000 + " x", "over 256 levels"),
        ("a.rst", lambda: "* " * 2000 + "x", "over 50 levels"),
        ("a.rst", lambda: "*a *b\n" * 10_000, "block of over 50,000"),
        ("a.docx", lambda: docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "over 256 levels"),
        ("a.docx", lambda: docx(" " * 21_000_000), "over 250 times"),
        ("a.jsonl.gz", lambda: gzip.compress(b"\n" * 1_000_000), "over 250 times"),
        ("a.pdf", lambda: pdf(*[""] * 10_001), "over 10,000 pages"),
    ],
    ids=range(8),
)
def test_a_file_past_a_limit_is_refused_by_name(tmp_path, name, make, message):
    with pytest.raises(InputError, match=f"{name} .*{message}"):
        prepare(saved(tmp_path, name, make()))


def test_a_mark_in_a_pdf_joins_the_letter_that_it_stands_on(tmp_path):
    accent = "/Encoding<</Differences[1/acutecomb]>>"
    content = "BT 72 700 Td /F 10 Tf [(cafe in Truro) 4000 (\x01)] TJ ET"
    assert texts(tmp_path, "a.pdf", pdf(content, font=accent)) == ["cafe\u0301 in Truro"]
