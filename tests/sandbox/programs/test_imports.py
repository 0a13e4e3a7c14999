from concurrent.futures import ThreadPoolExecutor

import pytest

from support.ordinary import GRID, PROGRAMS

NP = "import numpy as np\ndef transform(g):\n "


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_ordinary_program_runs_and_the_original_rule_refuses_it(sandbox, name):
    code, expected = PROGRAMS[name]
    result = sandbox.transform(code, [GRID])
    assert (result["status"], result["message"], result["outputs"]) == ("ok", "", [expected])
    assert "imports are not allowed" in sandbox.transform(code, imports=[])["message"]


@pytest.mark.parametrize(
    "body",
    [
        "return np.array(g)",
        "return np.array(g, dtype=np.uint8)",
        "return list(np.array(g))",
        "return [list(row) for row in np.array(g)]",
        "return np.zeros((1, 2)) + g",
        "return (np.zeros((1, 2)) + g).tolist()",
        "return np.matrix(g)",
        "return [np.unique(g)]",
        "return [[np.median([1, 1, 5]), np.linalg.matrix_rank(np.eye(2))]]",
        "return np.fft.ifft2(np.fft.fft2(g)).real.round()",
        "return np.linalg.solve(np.eye(300), np.ones((300, 300)) * 2 - 1)[:1, :2] * g",
        "print(np.array(g) / 0, np.mean([]), np.__version__)\n return g",
        "from numpy.lib.stride_tricks import sliding_window_view as w\n return w(g, (1, 2))[0, 0]",
        "from numpy.typing import NDArray\n from collections.abc import Sized\n return g",
        "return g if np.ones(110 * 2**20, np.uint8).all() else None",
    ],
)
def test_numpy_needs_no_file_and_its_grids_count(sandbox, body):
    result = sandbox.transform(NP + body)
    assert (result["status"], result["message"], result["outputs"]) == ("ok", "", [[[1, 2]]])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return np.array([[1.5]])", "non-integer cell at row 0, column 0: 1.5"),
        ("return np.array([[np.nan]])", "non-integer cell at row 0, column 0: nan"),
        ("return np.array(g) > 1", "non-integer cell at row 0, column 0: False"),
        ("return np.array(g[0])", "has 1 as row 0"),
        ("return np.array([g])", "non-integer cell at row 0, column 0: a list"),
        ("return np.zeros((0, 3))", "is empty"),
        ("return np.array(g) - 2", "colours are 0 to 9"),
        ("return np.array(g)[3]", "IndexError in line 3"),
        ("from numpy import label", "cannot import name 'label' from 'numpy' (unknown location)"),
    ],
)
def test_a_fault_with_numpy_is_named(sandbox, body, words):
    result = sandbox.transform(NP + body)
    assert (result["status"], result["outputs"]) == ("error", [None])
    assert words in result["message"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("import math, os", "os"),
        ("import numpy", "numpy"),
        ("from scipy.ndimage import label", "scipy"),
        ("import mathematics as math", "mathematics"),
        ("from .math import pi", ".math"),
        ("from . import math", "."),
    ],
)
def test_any_other_import_is_refused_with_the_list(sandbox, line, name):
    step = sandbox.start(line, imports=["math", "copy"])
    assert step["status"] == "rejected"
    assert step["message"] == f"Line 1: `{name}` cannot be imported, only math, copy."


def test_a_mini_program_passes_numpys_values_to_echo(sandbox):
    step = sandbox.start("import numpy as np\necho.click(*np.argwhere([[0, 1]])[0], range(1))")
    assert step["args"] == [0, 1, [0]]
    assert sandbox.resume(step)["status"] == "ok"


def test_chance_repeats_in_another_sandbox(sandbox, started):
    code = NP + "return [np.random.randint(9, size=30), np.random.default_rng().choice(9, 30)]"
    with started() as other, ThreadPoolExecutor() as pool:
        first, *rest = pool.map(lambda one: one.transform(code), [sandbox, sandbox, other])
    assert len(set(first["outputs"][0][1])) > 1
    assert rest == [first, first]
