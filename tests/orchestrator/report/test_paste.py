"""Tables and charts for a paper."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pypdfium2
import pytest
import yaml
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

import echo_exam as kit
from echo_core import __version__
from echo_core.errors import InputError
from echo_orchestrator.report import charts, paste, pdf
from echo_orchestrator.report.canvas import Canvas
from echo_orchestrator.report.view import Table
from echo_orchestrator.runs import export
from support.kit import echo_exam, lighthouse_model, lighthouses, receipts
from support.pages import page_text

ROOT = Path(__file__).parents[3]
RUNS = {run.name: run for run in sorted(ROOT.glob("tests/released/format-1/*"))}
STOPPED = ROOT / "tests/released/a2d211e/stopped"
IN_LATEX = {
    r"\input{x}": r"\textbackslash{}input\{x\}",
    "5% a_b & #1 $": r"5\% a\_b \& \#1 \$",
    "^^5c": r"\textasciicircum{}\textasciicircum{}5c",
    "[1em]": "{[}1em{]}",
    "* a|<b>": r"{*} a\textbar{}\textless{}b\textgreater{}",
    "a\n\n--b": r"a -\kern0pt{}-b",
    "M → “é”": r"M $\rightarrow$ \textquotedblleft{}\'{e}\textquotedblright{}",
    "通义 ＼x": r"\echotext{通义}{TongYi} \echotext{＼}{\textbackslash{}}x",
}
HOSTILE = Table(
    title=" ".join(IN_LATEX),
    note=" ".join(IN_LATEX),
    columns=("[A long heading]", "*B"),
    rows=tuple((text, text) for text in IN_LATEX),
)


def test_text_stays_text_in_latex():
    written = paste.latex([HOSTILE])
    assert all(f"\n{spelt} & {spelt} \\\\\n" in written for spelt in IN_LATEX.values())
    assert written.count(" ".join(IN_LATEX.values())) == 2


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex", "lualatex"])
def test_tex_compiles_it(engine, tmp_path):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    long = Table(title="Long\0", columns=("n",), rows=tuple((f"row{n}",) for n in range(70)))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{start}\n{paste.latex([HOSTILE, long])}\\end{{document}}")
    subprocess.run([engine, "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, input=b"")
    assert not re.search("Missing character|too large", (tmp_path / "a.log").read_text("latin-1"))
    with pypdfium2.PdfDocument(tmp_path / "a.pdf") as pages:
        text = "".join(page.get_textpage().get_text_bounded() for page in pages)
    assert all(part in text for part in (r"\input{x}", "[1em]", "TongYi", "row69"))


def test_text_stays_text_in_markdown():
    page = LexborHTMLParser(MarkdownIt().enable("table").render(paste.markdown([HOSTILE])))
    plain = [" ".join(text.split()) for text in IN_LATEX]
    assert [cell.text() for cell in page.css("td")][::2] == plain
    assert [one.text() for one in page.css("h3, p")] == [" ".join(plain)] * 2


def test_each_table_says_that_its_run_is_partial_and_shows_the_stored_figures(tmp_path):
    export.write(STOPPED, tmp_path / "all.md")
    tables = (tmp_path / "all.md").read_text().split("### ")[1:]
    assert len(tables) > 5
    assert all("Preregistered run. This run is partial." in table for table in tables)
    counts = tables[0].splitlines()[4].partition("(M)")[2]
    assert f"| M{counts}" in (STOPPED / "report.md").read_text()
    assert "Not attempted: the model said" in tables[0]
    assert export.write(STOPPED, tmp_path / "one.tex", table="Paired") == "1 table"
    assert "McNemar" in (tmp_path / "one.tex").read_text()


def printed(path):
    with pypdfium2.PdfDocument(path) as (page,):
        return page.get_width(), page.get_textpage().get_text_bounded()


@pytest.mark.parametrize("exam", RUNS)
def test_every_exam_exports_under_a_label(exam, tmp_path):
    labels = [] if exam == "memx" else ["scripted=Ours"]
    for name in ("a.md", "a.jsonl"):
        export.write(RUNS[exam], tmp_path / name, labels=labels)
    export.write(RUNS[exam], tmp_path / "a.pdf", width="8cm", labels=labels)
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    width, text = printed(tmp_path / "a.pdf")
    assert width == pytest.approx(8 / 2.54 * 72, abs=0.01)
    assert b"/FontFile2" in (tmp_path / "a.pdf").read_bytes()
    assert ("Practice run" if labels else "Exploratory run, dev split") in text
    if labels:
        assert "Ours" in text
        assert "scripted" not in text
        tables = (tmp_path / "a.md").read_text()
        assert "| Ours |" in tables
        assert "| scripted |" not in tables
        assert "| Ours (openrouter/test/scripted) |" in tables
        assert "Ours" in {row.pop("model_label") for row in rows}
    assert rows == kit.load(RUNS[exam]).rows()


@pytest.mark.thorough
@pytest.mark.parametrize("width", ["2.5in", "3.25in", "5.5in", "7in"])
@pytest.mark.parametrize("exam", RUNS)
def test_every_chart_fits_the_usual_widths(exam, width, tmp_path):
    for chart in (RUNS[exam] / "charts").iterdir():
        export.write(
            RUNS[exam], out := tmp_path / f"{chart.stem}.pdf", chart=chart.stem, width=width
        )
        assert printed(out)[0] == pytest.approx(72 * float(width[:-2]))


@pytest.mark.parametrize(
    ("x", "fault"), [(20, "'one' would overlap 'two'"), (280, "'two' would be cut")]
)
def test_a_chart_is_never_printed_with_text_cut_or_overlapping(x, fault):
    with charts.printed(3):
        canvas = Canvas(40)
        canvas.text(10, 20, "one")
        canvas.text(x, 20, "two")
        with pytest.raises(InputError, match=fault):
            pdf.render(canvas.svg(), "")


@pytest.mark.parametrize(
    ("name", "flags", "said"),
    [
        ("a.tex", {"table": "resluts"}, "Did you mean 'results'.*paired-comparisons"),
        ("a.pdf", {"chart": "e"}, "fits 3 .* outcomes, precision-coverage, effort"),
        ("a.pdf", {"width": "3.25"}, "such as 3.25in"),
        ("a.pdf", {"width": "1cm"}, "from 2.5in"),
        ("a.pdf", {"labels": ["scripted=通义"]}, "cannot print '通义'.*--label"),
        ("a.csv", {"table": "results"}, "--table is for"),
        ("a.tex", {"width": "3in"}, "are for .pdf"),
        ("a.md", {"labels": ["other=A"]}, "The run has: openrouter/test/scripted"),
        ("a.md", {"labels": ["scripted="]}, "1 to 40 characters"),
    ],
)
def test_a_slip_is_named_and_writes_nothing(name, flags, said, tmp_path):
    with pytest.raises(InputError, match=said):
        export.write(RUNS["qa"], tmp_path / name, **flags)
    assert not (tmp_path / name).exists()


def test_a_plans_label_names_its_model_throughout_the_report(provider, tmp_path):
    provider.answer = lighthouse_model
    plan, out = tmp_path / "plan.toml", tmp_path / "run"
    start = 'name = "a"\nexam = "qa"\ntitle = "A"\npolicy = "supports"\n'
    model = '[[models]]\nspec = "openrouter/vendor/{}"\nlabel = "Ours/1"\n'
    flags = [*lighthouses(tmp_path, 2), "--budget-usd", 1, "--out", out]
    plan.write_text(start + model.format("alpha") + model.format("beta"))
    assert "both be shown as 'Ours/1'" in echo_exam("run", plan, *flags, code=2).text
    plan.write_text(start + model.format("alpha"))
    echo_exam("run", plan, *flags)
    for path in (out / "report.md", out / "report.html", *(out / "charts").iterdir()):
        text = page_text(out) if path.suffix == ".html" else path.read_text()
        assert "Ours/1" in text
        assert text.count("alpha") == (path.stem == "report")
    assert "Ours/1" not in json.dumps(receipts(out))
    echo_exam(
        "export", out, "--out", tmp_path / "a.md", "--table", "results", "--label", "Ours/1=B"
    )
    assert "B is openrouter/vendor/alpha." in (tmp_path / "a.md").read_text()


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__
