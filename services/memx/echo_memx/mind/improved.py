"""A memory that carries over a relabelling, and notices one by itself."""

from collections.abc import Mapping

from echo_memx.mind.memory import NO_SIZE, Key, Memory
from echo_memx.mind.terms import Act, Outcome, Signature

HOME = -2


class ImprovedMemory(Memory):
    def __init__(self) -> None:
        super().__init__(movers_have_size=False)
        self._ids_hold = False

    def begin(self, signatures: Mapping[int, Signature]) -> None:
        """Ids are trusted only if the one underfoot is known to be passable, and another is known.

        After a relabelling some ids match stored ones by chance, and would give false answers.
        """
        known = {
            label: self.read(self.keys(label, signature, Act.ENTER, 0)[0])
            for label, signature in signatures.items()
        }
        underfoot = [known.pop(label) for label, signature in signatures.items() if signature.home]
        self._ids_hold = underfoot == [Outcome.PASS] and any(a is not None for a in known.values())

    def answer(self, label: int, signature: Signature, act: Act, hand: int) -> Outcome | None:
        if self._ids_hold:
            return super().answer(label, signature, act, hand)
        return self.read(self.keys(label, signature, act, hand)[1])

    def dread(self, label: int, signature: Signature, act: Act, hand: int) -> int:
        """The percentage of cases that hurt. What hurt in person is worse than any look-alike."""
        by_id, by_look = self.keys(label, signature, act, hand)
        in_person = self._ids_hold and self.read(by_id) is not None
        counts = self.counts[by_id if in_person else by_look]
        return 100 * in_person + 100 * counts[Outcome.HURT] // sum(counts)

    def read(self, key: Key) -> Outcome | None:
        """What has only ever hurt is believed at once: an agent that has learned where to go
        stops probing, so a third case may never come."""
        counts = self.counts.get(key)
        if counts and counts[Outcome.HURT] == sum(counts):
            return Outcome.HURT
        return super().read(key)

    def size_class(self, signature: Signature) -> int:
        """A small room's ground and a large hazard have the same size, but not the same role."""
        if signature.home:
            return HOME
        return NO_SIZE if signature.moves else min(signature.size, 1)
