"""From pixels to objects: same-colour, 4-connected components, as arrays with a row each."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from echo_core.games import COLOURS, SIDE

Pixels = NDArray[np.uint8]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

HIDDEN = COLOURS
"""The colour that stands in for masked pixels."""
BACKGROUND_PIXELS = SIDE * SIDE // 4
SMALL_PIXELS = 200
_CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], dtype=bool)


@cache
def _noise() -> Ints:
    """Running sums of fixed random numbers, so that a run of pixels hashes in one subtraction."""
    return np.random.RandomState(0).randint(2**30, size=SIDE * SIDE + 1, dtype=np.int64).cumsum()


@dataclass(frozen=True, slots=True)
class Objects:
    colour: Ints
    size: Ints
    top: Ints
    left: Ints
    bottom: Ints
    right: Ints
    """Like `bottom`, exclusive."""
    row: Ints
    column: Ints
    """With `row`, a pixel of the object, at its centre where it has one."""
    shape: Ints
    kind: Ints
    """A hash of colour and shape."""
    identity: Ints
    """A hash of colour, shape and place."""


def find_objects(frame: Pixels) -> Objects:
    """Leaves out HIDDEN pixels."""
    # Rows that repeat the one above cannot join or part anything, and neither can such columns.
    new_row, new_column = np.ones(SIDE, dtype=bool), np.ones(SIDE, dtype=bool)
    starts = np.ones((SIDE, SIDE), dtype=bool)
    np.not_equal(frame[:, 1:], frame[:, :-1], out=starts[:, 1:])
    new_row[1:] = (frame[1:] != frame[:-1]).any(axis=1)
    new_column[1:] = starts[:, 1:].any(axis=0)
    small = frame[new_row][:, new_column]
    # One labelling serves all colours: between two pixels lies a link, set where they are equal.
    links = np.zeros((2 * small.shape[0] - 1, 2 * small.shape[1] - 1), dtype=bool)
    links[::2, ::2] = True
    links[1::2, ::2] = small[1:] == small[:-1]
    links[::2, 1::2] = small[:, 1:] == small[:, :-1]
    labels = ndimage.label(links, _CROSS)[0][::2, ::2]

    # The rest works on runs of a colour within a row, which are far fewer than pixels.
    start = starts.ravel().nonzero()[0]
    length = np.concatenate((start[1:], (SIDE * SIDE,))) - start
    shown = frame.ravel()[start] != HIDDEN
    start, length = start[shown], length[shown]
    label = labels[new_row.cumsum()[start // SIDE] - 1, new_column.cumsum()[start % SIDE] - 1]
    order = label.argsort(kind="stable")
    start, length, label = start[order], length[order], label[order]
    runs = np.bincount(label)
    runs = runs[runs > 0]
    first = runs.cumsum() - runs
    rows, columns = np.divmod(start, SIDE)

    top, bottom = rows[first], rows[first + runs - 1] + 1
    left = np.minimum.reduceat(columns, first)
    right = np.maximum.reduceat(columns + length, first)
    colour = frame.ravel()[start[first]].astype(np.int64)
    corner = top * SIDE + left
    offset = start - corner.repeat(runs)
    shape = np.add.reduceat(_noise()[offset + length] - _noise()[offset], first)
    kind = _mix(shape + colour)
    middle = first + runs // 2
    return Objects(
        colour=colour,
        size=np.add.reduceat(length, first),
        top=top,
        left=left,
        bottom=bottom,
        right=right,
        row=rows[middle],
        column=columns[middle] + length[middle] // 2,
        shape=shape,
        kind=kind,
        identity=_mix(kind + corner),
    )


def _mix(numbers: Ints) -> Ints:
    """Scatters numbers over 40 bits, so that sums of them neither collide nor overflow."""
    scattered = numbers * 0x5851F42D4C957F2D
    return ((scattered ^ (scattered >> 29)) * 0x2545F4914F6CDD1D >> 20) & (2**40 - 1)
