"""Programs as models write them for ARC, each with what it makes of `GRID`."""

GRID = [[1, 1, 0], [0, 0, 0], [0, 2, 0]]

PROGRAMS = {
    "turns with numpy": (
        """
import numpy as np

def transform(grid: np.ndarray) -> list[list[int]]:
    return np.rot90(np.array(grid)).tolist()
""",
        [[0, 0, 0], [1, 0, 2], [1, 0, 0]],
    ),
    "crops and scales with numpy": (
        """
from numpy import *

def transform(grid):
    a = array(grid)
    rows, columns = where(a == 1)
    box = a[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return pad(kron(box, ones((2, 1))), ((0, 0), (1, 0)), constant_values=bincount(a.ravel())[0])
""",
        [[6, 1, 1], [6, 1, 1]],
    ),
    "counts colours": (
        """
from collections import Counter
from itertools import chain

def transform(grid):
    return [list(pair) for pair in Counter(chain.from_iterable(grid)).most_common(2)]
""",
        [[0, 6], [1, 2]],
    ),
    "floods with a queue": (
        """
import copy
from collections import deque

def transform(grid):
    out, queue = copy.deepcopy(grid), deque([(1, 1)])
    while queue:
        r, c = queue.popleft()
        if 0 <= r < 3 and 0 <= c < 3 and out[r][c] == 0:
            out[r][c] = 4
            queue.extend([(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)])
    return out
""",
        [[1, 1, 4], [4, 4, 4], [4, 2, 4]],
    ),
    "finds distances with a heap": (
        """
import heapq, math

def transform(grid):
    best, heap = [[math.inf] * 3 for _ in grid], [(0, 2, 1)]
    while heap:
        cost, r, c = heapq.heappop(heap)
        if 0 <= r < 3 and 0 <= c < 3 and cost < best[r][c]:
            best[r][c] = cost
            for dr, dc in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                heapq.heappush(heap, (cost + 1, r + dr, c + dc))
    return best
""",
        [[3, 2, 3], [2, 1, 2], [1, 0, 1]],
    ),
    "names its cells": (
        """
from __future__ import annotations
from operator import attrgetter
from typing import NamedTuple, TypedDict, TypeVar, get_type_hints

class Cell(NamedTuple):
    colour: int
    row: int

def transform(grid):
    cells = [Cell(v, r) for r, row in enumerate(grid) for v in row if v]
    assert list(get_type_hints(Cell)) == ["colour", "row"]
    return sorted(cells, key=attrgetter("colour"), reverse=True)
""",
        [[2, 2], [1, 0], [1, 0]],
    ),
    "groups by colour": (
        """
import collections as c

Box = c.namedtuple("Box", "colour size")

def transform(grid):
    places = c.defaultdict(list)
    for colour in sum(grid, []):
        places[colour].append(colour)
    return [Box(k, len(v)) for k, v in c.OrderedDict(sorted(places.items())).items()]
""",
        [[0, 6], [1, 2], [2, 1]],
    ),
    "remembers and folds": (
        """
import operator
from functools import lru_cache, reduce, singledispatch

@singledispatch
def total(row): return reduce(operator.add, row)

@total.register
def _(cell: int): return cell

@lru_cache(maxsize=None)
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)

def transform(grid):
    return [[fib(total(row) + total(3)) for row in grid]]
""",
        [[5, 2, 5]],
    ),
    "tiles": (
        """
import itertools
from math import gcd

def transform(grid):
    out = [[0] * 6 for _ in range(gcd(4, 6))]
    for r, c in itertools.product(range(2), range(6)):
        out[r][c] = grid[2 * r][c % 3]
    return out
""",
        [[1, 1, 0, 1, 1, 0], [0, 2, 0, 0, 2, 0]],
    ),
    "imports where it needs": (
        """
def transform(grid):
    import numpy
    from itertools import groupby

    colours, counts = numpy.unique(grid, return_counts=True)
    return [colours[counts.argsort()], [len(list(run)) for _, run in groupby(grid[2])]]
""",
        [[2, 1, 0], [1, 1, 1]],
    ),
}
