"""The board as sets of cells, and each id's signature. A set of cells is one integer's bits."""

from bisect import bisect
from functools import cache

from echo_memx.mind.terms import Body, Signature

SIZES = (2, 5, 16)
NOT_ZERO = bytes([0] + [1] * 255)


class Geometry:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.steps = (1, width, -1, -width)
        """East, south, west and north."""
        whole, row = (1 << width * height) - 1, (1 << width) - 1
        first_column = whole // row
        last_column = first_column << width - 1
        self.edge = first_column | last_column | row | row << width * (height - 1)
        self._from_west, self._from_east = whole ^ last_column, whole ^ first_column

    def beside(self, cells: int) -> int:
        sideways = (cells & self._from_west) << 1 | (cells & self._from_east) >> 1
        return sideways | cells << self.width | cells >> self.width

    def around(self, cells: int) -> int:
        """These cells and their eight neighbours."""
        row = cells | (cells & self._from_west) << 1 | (cells & self._from_east) >> 1
        return row | row << self.width | row >> self.width

    def rings(self, start: int, ground: int) -> list[int]:
        """The cells that can be walked to, by their distance from `start`. No cell is in two."""
        rings, ground = [start], ground & ~start
        while ring := self.beside(rings[-1]) & ground:
            rings.append(ring)
            ground ^= ring
        return rings

    def flood(self, start: int, ground: int) -> int:
        return sum(self.rings(start, ground))

    def direction(self, position: int, cells: int) -> int | None:
        """The first direction in which one of these cells is the neighbour."""
        near = self.beside(1 << position) & cells
        if near:
            for direction, step in enumerate(self.steps):
                if position + step >= 0 and near >> position + step & 1:
                    return direction
        return None


geometry = cache(Geometry)


class Sight:
    def __init__(self, body: Body, board: bytes, position: int) -> None:
        self.geometry = geometry(body.width, body.height)
        self.board = board
        self.home = board[position]
        self.cells = dict.fromkeys(board, 0)
        for place, label in enumerate(board):
            self.cells[label] |= 1 << place
        self._movers: set[int] = set()
        self.signatures = {label: self._signature(label) for label in self.cells}

    def update(self, board: bytes, acted_on: int | None) -> bool:
        """Takes in the next board, and says whether any signature changed."""
        old, self.board = self.board, board
        if board == old:
            return False
        cells, touched, stirred = self.cells, set[int](), set[int]()
        different = int.from_bytes(old, "little") ^ int.from_bytes(board, "little")
        flags = different.to_bytes(len(board), "little").translate(NOT_ZERO)
        place = flags.find(1)
        while place >= 0:
            before, after, cell = old[place], board[place], 1 << place
            cells[before] ^= cell
            cells[after] = cells.get(after, 0) | cell
            (touched if place == acted_on else stirred).update((before, after))
            place = flags.find(1, place + 1)
        if stirred:
            counts = {label: self.cells[label].bit_count() for label in stirred}
            commonest = max(counts.values())
            self._movers.update(label for label in stirred if counts[label] < commonest)
        changed = False
        for label in touched | stirred:
            if not self.cells[label]:
                del self.cells[label], self.signatures[label]
                changed = True
            elif (signature := self._signature(label)) != self.signatures.get(label):
                self.signatures[label] = signature
                changed = True
        return changed

    def _signature(self, label: int) -> Signature:
        cells = self.cells[label]
        count, on_edge = cells.bit_count(), (cells & self.geometry.edge).bit_count()
        border = 0 if not on_edge else 1 if 2 * on_edge < count else 2
        return Signature(label in self._movers, bisect(SIZES, count), border, label == self.home)
