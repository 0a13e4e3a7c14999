import pytest

from echo_core.sandbox import Transformed

SAME = "def transform(grid): return grid"


@pytest.mark.parametrize(
    "code",
    [
        "def _flip(r): return r[::-1]\ndef transform(g): return [_flip(_flip(r)) for r in g]",
        "def transform(g): return [sorted({c for r in g for c in r}) for _ in range(1)]",
        "def transform(g: List[List[int]]) -> np.ndarray:\n out: list[list[int]] = g\n return out",
        "Grid = List[List[int]]\n" + SAME,
        "class A:\n def __init__(self): self._g = [[1, 2]]\nclass B(A):\n"
        " def __init__(self): super().__init__()\ndef transform(g): return B()._g",
        "def transform(g):\n try: 1 / 0\n except Exception as e: print(f'{type(e).__name__}')\n"
        " return g",
        SAME + "\nif __name__ == '__main__':\n raise SystemExit(1)",
        "def transform(input):\n open, vars = [input], 0\n return open.pop()",
        "transform = lambda g: tuple(map(tuple, g))",
        "def transform(g): return [sorted(g[0], key=[0, 1, 2].__getitem__)]",
        "def transform(g):\n é = '\\d → \\N{BULLET}'\n print(é, 1 is 1)\n return g",
        "def down(n): return n and down(n - 1)\ndef transform(g): return down(1800) or g",
        "def transform(g):\n match g:\n  case [[a, b]]: return [[a, b]]",
        "class A:\n def __del__(self): 1 / 0\nA()\n" + SAME,
        "def transform(g): return [[1, 2]] if len([0] * 5_000_000) else g",
        "\ufeff" + SAME + "\r\n",
    ],
)
def test_ordinary_python_runs(sandbox, code):
    result = sandbox.transform(code)
    assert (result["status"], result["message"], result["outputs"]) == ("ok", "", [[[1, 2]]])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def transform(g):\n from os import path", "Line 2: `os` cannot be imported, only math,"),
        (SAME + "\n__import__('os')", "Line 2: `__import__`"),
        (SAME + "\n\nopen('x')", "Line 3: `open`"),
        (SAME + "\nrun = exec", "Line 2: `exec`"),
        (SAME + "\nf'{eval(\"1\")}'", "Line 2: `eval`"),
        (SAME + "\n().__class__.__bases__", "Line 2: the internal attribute `__bases__`"),
        (SAME + "\ngetattr(transform, '__globals__')", "`__globals__`"),
        (SAME + "\n(x for x in ()).gi_frame", "`gi_frame`"),
        ("def solve(g): return g", "no function `transform`"),
        ("", "no function `transform`"),
        (SAME + "\nx = (", "SyntaxError in line 2"),
        (SAME + "\nreturn 1", "SyntaxError in line 2"),
        (SAME + "\0", "null bytes"),
        (SAME + "\nx = " + "-" * 15000 + "1", "nested too deeply"),
        (SAME + "#" + "é" * 8192, "at most 16,384"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_rejected_program_is_told_why_and_where(sandbox, code, words):
    result = sandbox.transform(code)
    assert (result["status"], result["outputs"]) == ("rejected", [None])
    assert words in result["message"]
    assert Transformed(**result).refused is ("`" in words and "transform" not in words)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("[[1], [1, 2]]", "is ragged: row 1"),
        ("[]", "is empty"),
        ("[[]]", "is empty in row 0"),
        ("[[0]] * 31", "is oversized: it has 31 rows"),
        ("[[0] * 31]", "is oversized: row 0"),
        ("[[1.0]]", "non-integer cell at row 0, column 0: 1.0"),
        ("[[0, True]]", "non-integer cell at row 0, column 1: True"),
        ("[['1']]", "non-integer"),
        ("[[float('nan')]]", "non-integer"),
        ("[[10]]", "colours are 0 to 9"),
        ("[[10**9999]]", "a huge number"),
        ("None", "is None"),
        ("[{1}]", "a set as row 0"),
        ("(row for row in grid)", "is a generator"),
        (
            "grid.clear() or grid.append(grid) or grid",
            "non-integer cell at row 0, column 0: a list",
        ),
    ],
)
def test_what_is_no_grid_gets_a_message_that_names_the_fault(sandbox, value, words):
    result = sandbox.transform(f"def transform(grid): return {value}")
    assert (result["status"], result["outputs"]) == ("error", [None])
    assert words in result["faults"][0]


def test_an_input_that_raises_leaves_the_others_their_turn(sandbox):
    code = (
        "def share(n):\n return 4 // n\ndef transform(g):\n print(g)\n return [[share(g[0].pop())]]"
    )
    result = sandbox.transform(code, [[[2]], [[0]], [[2]]])
    assert result["outputs"] == [[[2]], None, [[2]]]
    assert result["message"].startswith("ZeroDivisionError in line 2")
    assert result["faults"] == [None, result["message"], None]
    assert result["stdout"] == "[[2]]\n[[0]]\n[[2]]\n"


def test_the_largest_job_fits_the_limits(sandbox):
    grids = [[[9] * 30] * 30] * 20
    assert sandbox.transform(SAME, grids)["outputs"] == grids
