import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from echo_core.grids import fault_in
from echo_orchestrator.exams.arc2.reply_grids import read_grid
from echo_orchestrator.exams.arc2.reply_programs import read_program

FLIP = "def transform(grid):\n    return grid[::-1]"
SAME = "def transform(grid):\n    return grid"
HELPER = "def flip(rows):\n    return rows[::-1]"
CALLER = "def transform(grid):\n    return flip(grid)"
ANSWER = ((1, 2), (3, 4))
ROWS = "1 2\n3 4"
OTHER = "5 6\n7 8"
MATRIX = r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}"
OTHER_MATRIX = r"\begin{pmatrix}5&6\\7&8\end{pmatrix}"


def fenced(text, language=""):
    return f"```{language}\n{text}\n```"


@pytest.mark.parametrize(
    "reply",
    [
        FLIP,
        *(fenced(FLIP, language) for language in ("", "python", "Python3", " py", "c++")),
        fenced(FLIP, 'python title="a.py"'),
        f"~~~python\n{FLIP}\n~~~",
        f"````python\n{FLIP}\n````",
        f"Here:\n```python\n{FLIP}",
        f"Here: ```python\n{FLIP}```\nDone.",
        f"Here: ```python\n{FLIP}``` Done.",
        f"```python {FLIP}\n```",
        f"{FLIP}\n```\nThat's it.",
        "1. The code:\n" + textwrap.indent(fenced(FLIP, "python"), "    "),
        textwrap.indent(fenced(FLIP, "python"), "> "),
        f"It's a flip.\n\n{FLIP}\n\nThis will return the rows, reversed.",
        f"The code:\n\n{textwrap.indent(FLIP, '    ')}\n\nIt's simple.",
        fenced(FLIP, "python").replace("\n", "\r\n"),
        f"<answer>{FLIP}</answer>",
        f"<think>{fenced(SAME)}</think>{FLIP}",
        f"{fenced(SAME)}</think>{FLIP}",
        f"{fenced(SAME)}\nNo, rather:\n{fenced(FLIP)}",
        f"```python\n{SAME}\nNo, rather:\n{fenced(FLIP, 'python')}",
        f"{fenced(FLIP)}\nUse:\n{fenced('print(transform(g))')}\nIt prints\n{fenced(ROWS)}",
        f"{fenced(FLIP)}\nIt has the form\n" + fenced("def transform(grid):\n    ..."),
        f"{fenced(FLIP)}\nSo `def transform(grid):` flips.",
        fenced(f"{FLIP}\ngrid = [[1]]\nout = transform(grid)\nassert out == 2\nprint(out)"),
        fenced(f"{FLIP}\nif __name__ == '__main__':\n    main()"),
        fenced(f"{FLIP}\ndef main():\n    print(transform(input()))\nmain()"),
        fenced(f"{FLIP}\n>>> transform([[1], [2]])\n[[2], [1]]"),
        fenced(f"import numpy as np\nfrom typing import *\n\n{FLIP}"),
    ],
)
def test_the_program_is_found_however_it_is_wrapped(reply):
    assert read_program(reply) == FLIP


@pytest.mark.parametrize(
    "code",
    [
        f"{HELPER}\n\n\n# the entry\n{CALLER}",
        f"{CALLER}\n{HELPER}",
        f"{HELPER}\ntransform = flip",
        "transform = lambda grid: grid",
        "import numpy as np\ndef transform(grid):\n    return np.flip(grid)",
        "from typing import *\nclass P(NamedTuple): r: int\ndef transform(g):\n    return [P(1)]",
        "import heapq\nH = [3, 1]\nheapq.heapify(H)\ndef transform(g):\n    return [H]",
        "from copy import *\ndef transform(grid):\n    return deepcopy(grid)",
        "def transform(grid):\n    import os\n    return os.listdir()",
        "T = {}\nfor n in range(9):\n    T[n] = 1\nT.update(a=1)\ndef transform(g):\n    return T",
        "T = []\ndef fill():\n    T.append([1])\nfill()\ndef transform(g):\n    return T",
        "T = []\ndef fill(t):\n    t.append([1])\nfill(T)\ndef transform(g):\n    return T",
        "A = 1; B = 2\ndef transform(g: list[list[int]]):\n    return [[A]]",
        'def transform(g):\n    """So:\n    ```\n    1 2\n    ```\n    """\n    return g',
        "def transform(g):\n    # ```\n    # ~~~~~~\n    return '\\d' is 1",
        "def transform(grid)\n    return grid",
        "def transform(grid):\nreturn grid",
        "def transform(grid):\n    out = grid\nreturn out",
        "def transform(grid):\n    return [row for row in",
        f"def flip(rows):\n    return rows[::-1\n{CALLER}",
    ],
)
def test_a_program_keeps_all_that_it_uses_and_its_own_faults(code):
    assert read_program(f"See:\n{fenced(code, 'python')}\nDone.") == code


@pytest.mark.parametrize(
    "demonstration",
    [
        "out = transform([[1]])\nnp.testing.assert_array_equal(out, [[1]])",
        "out = transform([[1]])\nsame = out\nSEEN.append(same)",
        "np.savetxt('seen.txt', SEEN)",
    ],
)
def test_a_demonstration_is_left_out_though_it_uses_the_programs_names(demonstration):
    code = "import numpy as np\nSEEN = []\ndef transform(g):\n    return np.array(g + SEEN)"
    assert read_program(fenced(f"{code}\n{demonstration}")) == code


@pytest.mark.parametrize(
    ("blocks", "program"),
    [
        ([HELPER, CALLER], f"{HELPER}\n{CALLER}"),
        ([CALLER, HELPER], f"{HELPER}\n{CALLER}"),
        ([f"{HELPER}\n{SAME}", CALLER], f"{HELPER}\n{CALLER}"),
        (["def flip(rows):\n    return 0", HELPER, CALLER], f"{HELPER}\n{CALLER}"),
        (["grid = load()\nunused = 1", FLIP], FLIP),
        (["A = 1\nB = A", "transform = lambda g: B"], "A = 1\nB = A\ntransform = lambda g: B"),
        (
            ["from typing import List\nG = List[int]\ndef transform(é: G) -> List[G]: return é"],
            "def transform(é: 'G') -> 'List[G]': return é",
        ),
    ],
)
def test_a_program_is_gathered_from_the_blocks_that_it_needs(blocks, program):
    assert read_program("\nThen:\n".join(map(fenced, blocks))) == program


@pytest.mark.parametrize(
    "reply", ["", "I cannot tell.", fenced(HELPER), fenced(ROWS), f"<think>{fenced(FLIP)}"]
)
def test_a_reply_without_a_transform_has_no_program(reply):
    assert read_program(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is [[1, 2], [3, 4]].",
        "[\n  [1, 2],  # top\n  [3, 4],\n]",
        fenced("out = np.array([[1, 2],\n    [3, 4]], dtype=int)\nprint(out[0][1])", "python"),
        "[[1 2]\n [3 4]]",
        "[1, 2]\n[3, 4]",
        "[[[1, 2], [3, 4]]]",
        "```[[1,2],[3,4]]```",
        '{"input": [[5]], "output": [[1, 2], [3, 4]]}',
        '{"output": [[1, 2], [3, 4]], "input": [[5]]}',
        '{"output": ["1 2", "3 4"]}',
        '{"output": "1 2\\n3 4"}',
        "12\r\n34\r\n",
        "1,2,\n3,4,",
        "1\t2\n\n3\t4",
        "Row 1: 1 2\nRow 2: 3 4",
        "1. 1 2\n2. 3 4",
        "- 1 2\n- 3 4",
        "1 2  # top\n3 4  (unchanged)",
        "Output: 1 2\n3 4",
        f"```{ROWS}```",
        f"```text\n{ROWS}",
        f"<answer>{ROWS}</answer>",
        f"<output>{ROWS}</output>",
        fenced(f"2 x 2\n{ROWS}"),
        "| 1 | 2 |\n|---|---|\n| 3 | 4 |",
        "| A | B |\n|:-:|:-:|\n| **1** | 2 |\n| 3 | 4 |",
        "|   |   |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |",
        "|   | 0 | 1 |\n|---|---|---|\n| 0 | 1 | 2 |\n| 1 | 3 | 4 |",
        "+---+---+\n| 1 | 2 |\n+---+---+\n| 3 | 4 |\n+---+---+",
        "\\begin{bmatrix}\n1 & 2 \\\\\n3 & 4\n\\end{bmatrix}",
        f"Input:\n{OTHER}\nOutput:\n{ROWS}",
        fenced(f"Input:\n{OTHER}\n\nOutput:\n{ROWS}"),
        f"**Output:**\n{fenced(ROWS)}\n**Test input:**\n{fenced(OTHER)}",
        f"{fenced(ROWS)}\nFor reference, the input was:\n{fenced(OTHER)}",
        f"{fenced(ROWS)}\nThis matches example 1's output:\n{fenced(OTHER)}",
        f"{fenced(OTHER)}\nThe output for the test input is:\n{fenced(ROWS)}",
        f"{fenced(OTHER)}\nNow for the test input:\n{fenced(ROWS)}",
        f"{fenced(OTHER)}\nAs in example 2, we get:\n{fenced(ROWS)}",
        f"{fenced(OTHER)}\nWait.\n{ROWS}",
        f"{fenced(OTHER)}\nActually it is [[1, 2], [3, 4]].",
        f"{fenced('1 2 3' + chr(10) + '4')}\nFixed:\n{fenced(ROWS)}",
        f"{fenced(ROWS)}\nI changed [[0, 1], [1, 1]], in 2 steps.\n1. Flip\n2. Stop",
        f"{fenced(ROWS)}\nThe output is 2 x 2.\nSize of the output: 2, 2",
        f"{fenced(ROWS)}\nBy:\n{fenced('out = [[0] * 2 for _ in g]', 'python')}",
        f"{fenced(ROWS)}\nThe map:\n1 → 2\n3 → 4\nChanged:\n- (0, 1)\n- (1, 1)",
        fenced(f"Example 1\n{OTHER}\nTest 1\n{ROWS}"),
        f"Answer:\n{ROWS}\n```",
        f"<think>{fenced(OTHER)}</think>\n{ROWS}",
    ],
)
def test_the_final_grid_is_found_however_it_is_written(reply):
    assert read_grid(reply) == ANSWER


@pytest.mark.parametrize(
    "reply",
    [
        *(MATRIX.replace("bmatrix", name) for name in ("matrix", "Vmatrix", "smallmatrix")),
        fenced(MATRIX, "latex"),
        json.dumps({"answer": MATRIX}),
        rf"So \( M = {MATRIX} \).",
        rf"\[\boxed{{{MATRIX}}}\]",
        r"\left[\begin{array}{cc}1&2\\3&4\\\end{array}\right]",
        r"\begin{array}{|c|c|}\hline 1 & 2 \\\hline 3 & 4 \\ \hline\end{array}",
        r"\begin{tabular}{*{2}{p{1em}}} $1$ & 2 \\[2pt] 3 & 4 \end{tabular}",
        r"\begin{bmatrix*}[r] \mathbf{1} & \color{red}{2} \cr \boxed{3} & 4 \end{bmatrix*}",
        r"\begin{matrix} \textcolor{blue}{1} & {\color{red} 2} \\\text{3} & 4 \end{matrix}",
        r"\begin{array}{l} 1\ 2 \\ 3\,4 \end{array}",
        r"\begin{array}{l} \texttt{12} \\ \texttt{34} \end{array}",
        r"\begin{bmatrix} [1, 2], \\ [3, 4] \end{bmatrix}",
        r"\begin{bmatrix} 1 & 2 \ 3 & 4 \end{bmatrix}",
        r"\begin{aligned} &1\ 2 \\ &3\ 4 \end{aligned}",
        r"\[ 1 \quad 2 \\ 3 \quad 4 \]",
        r"$\left[\left[1,\,2\right],\ \left[3,\,4\right]\right]$",
        rf"$${OTHER_MATRIX} \rightarrow {MATRIX}$$",
        rf"$$\text{{Output}} = {MATRIX}, \quad \text{{Input}} = {OTHER_MATRIX}$$",
        rf"\begin{{array}}{{l}} \text{{Output:}} \\ {MATRIX} \end{{array}}",
        f"Output:\n\\[\n{MATRIX}\n\\]\nInput:\n\\[\n\\left({OTHER_MATRIX}\\right)\n\\]",
        f"$${MATRIX}$$ I moved the block ${OTHER_MATRIX}$ away.",
        f"{fenced(OTHER)}\nSo it is $\\boxed{{[[1,2],[3,4]]}}$.",
        f"{fenced(OTHER)}\nSo it is $\\boxed{{\\left({MATRIX}\\right)}}$.",
        f"{fenced(ROWS)}\nThis applies the rotation ${OTHER_MATRIX}$ to each cell.",
        f"{fenced(ROWS)}\n\\({OTHER_MATRIX}\\) was the tile.",
        f"{fenced(ROWS)}\nThe output has height $$2$$.",
        "[\\[1, 2\\],\n\\[3, 4\\]]",
        f"{fenced(ROWS)}\nThe output repeats the block ${OTHER_MATRIX}$.",
        f"{fenced(OTHER)}\nSo the output is ${MATRIX}$.",
        r"\begin{aligned} &[[1, 2], \\ &[3, 4]] \end{aligned}",
        r"\boxed{1 & 2 \\ 3 & 4}",
        "\\begin{matrix} {\\bf 1} & \\mathbf 2 \\\\ % top\n \\fbox{3} & 4 \\end{matrix}",
        f"{fenced(OTHER)}\nOr rather\n${MATRIX}$",
    ],
)
def test_a_grid_in_latex_is_read(reply):
    assert read_grid(reply) == ANSWER


def test_the_replies_that_users_met_are_read(shared_data):
    lines = (shared_data.parent / "cases/files/grid-replies.jsonl").read_text().splitlines()
    cases = list(map(json.loads, lines))
    read = [read_grid(case["reply"]) for case in cases]
    found = [None if isinstance(grid, str) else list(map(list, grid)) for grid in read]
    assert found == [case["expect"] for case in cases] != []


@pytest.mark.parametrize(
    ("final", "fault"),
    [
        ("1 2\n3", "ragged"),
        ("[[1, 2], [3]]", "ragged"),
        ("1 2\n...\n3 4", "ragged"),
        ("1\n" * 31, "oversized"),
        ("1" * 5000, "oversized"),
        ("[]", "empty"),
        ("[[]]", "empty"),
        ("", "empty"),
        ("1 2.5\n3 4", "non-integer"),
        ("1 2\n3 ?", "non-integer"),
        ("1 2\nred 4", "non-integer"),
        ("1 red\n3 4", "non-integer"),
        ("1x\n34", "non-integer"),
        ("a b\nc d", "non-integer"),
        ("[[1, null], [3, 4]]", "non-integer"),
        ('[["1", "2"]]', "non-integer"),
        ("1 12\n3 4", "colours are 0 to 9"),
        ("-1 2\n3 4", "colours are 0 to 9"),
        (f"[[{'9' * 5000}]]", "a huge number"),
        ("[[1, 2], [3,", "unfinished"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 & 4", "unfinished"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 \end{bmatrix}", "ragged"),
        (r"\begin{bmatrix} 1 & & 2 \\ 3 & & 4 \end{bmatrix}", "non-integer"),
        (r"\begin{bmatrix} 1 & \cdots \\ \vdots & 4 \end{bmatrix}", "non-integer"),
        (r"\begin{bmatrix} 1 & \frac{1}{2} \end{bmatrix}", "non-integer"),
        (r"\begin{bmatrix} \end{bmatrix}", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_final_grid_is_named_and_no_earlier_one_stands_in(final, fault):
    assert fault in read_grid(f"{fenced(OTHER)}\nFinal answer:\n{fenced(final)}")


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "no grid"),
        ("There are 3 examples.", "no grid"),
        (f"<think>{fenced(ROWS)}", "no grid"),
        (f"Input:\n{ROWS}", "repeats the input"),
    ],
)
def test_a_reply_without_an_answer_says_so(reply, fault):
    assert fault in read_grid(reply)


@pytest.mark.parametrize(
    "piece", ["[", "(", "-", " ", "`", "1+", "a.", "\0", "\ud800", "\\"], ids=ascii
)
@pytest.mark.parametrize("count", [20_000, 200_000])
def test_a_hostile_reply_is_read_without_an_exception(piece, count):
    reply = f"```python\ndef transform(grid):\n    return {piece * count}1"
    assert read_program(reply).startswith("def transform")
    assert isinstance(read_grid(reply), str | tuple)


GRIDS = st.integers(1, 30).flatmap(
    lambda width: st.lists(
        st.lists(st.integers(0, 9), min_size=width, max_size=width), min_size=1, max_size=4
    )
)


@given(GRIDS, GRIDS, st.sampled_from([" ", ", ", "", " | ", None]), st.booleans())
def test_any_grid_comes_back_as_it_was_written(draft, grid, separator, in_fence):
    def written(rows):
        lines = ((separator or "").join(map(str, row)) for row in rows)
        text = json.dumps(rows) if separator is None else "\n".join(lines)
        return fenced(text) if in_fence else text

    reply = f"A draft:\n{written(draft)}\nThe answer:\n{written(grid)}\nI hope it helps."
    assert read_grid(reply) == tuple(map(tuple, grid))


PIECES = ["```", "\n", "\n", "[", "]", "|", "---", "1", " ", ",", "Output:", "#", '"""', FLIP, "\\"]
PIECES += [r"\begin{matrix}", r"\end{matrix}", r"\boxed{", "&", "$$"]


@given(
    st.lists(st.sampled_from(PIECES) | st.text("a0 \n\0é`[", max_size=3), max_size=40).map("".join)
)
def test_any_text_gives_a_sound_result(reply):
    grid, program = read_grid(reply), read_program(reply)
    assert isinstance(grid, str) or fault_in(grid) is None
    assert program is None or "transform" in program
