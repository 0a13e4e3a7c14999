"""An answer at one place in an extract, and its rivals there."""

from dataclasses import dataclass
from functools import cached_property

from echo_firewall.verifiers.figures import DATED
from echo_firewall.verifiers.kinds import FIGURES, Kind
from echo_firewall.verifiers.lexicon import FUNCTION_WORDS, NO_PERSONS
from echo_firewall.verifiers.supports.sentences import Passage, Place, Question, Sentence


@dataclass(frozen=True)
class Offer:
    """The answer where it stands. If only the title has it, it is the sentence's unsaid subject."""

    question: Question
    passage: Passage
    sentence: Sentence
    place: Place
    answer: Sentence

    @cached_property
    def kind(self) -> Kind:
        """That of the question, or else of the answer."""
        figures = [word.figure for word in self.answer.words]
        if self.question.kind is not Kind.THING or not figures or not figures[0]:
            return self.question.kind
        return Kind.TIME if figures[0] in DATED else Kind.NUMBER

    @cached_property
    def clause(self) -> set[str]:
        """The stems of the answer's own clause."""
        numbers = self.sentence.clauses
        own = {numbers[at] for at in self.place}
        return {root for root, n in zip(self.sentence.stems, numbers, strict=True) if n in own}

    @cached_property
    def rivals(self) -> list[Place]:
        return self.rivals_in(self.sentence)

    def moved_to(self, passage: Passage, sentence: Sentence, rival: Place) -> "Offer":
        """What the sentence would offer, had the model given this rival."""
        answer = Sentence(sentence.text, sentence.words[rival.start : rival.stop])
        return Offer(self.question, passage, sentence, rival, answer)

    def rivals_in(self, sentence: Sentence) -> list[Place]:
        """Other things of the same kind, which neither the question nor the answer names."""
        found, said, known = [], self.answer.held, self.question.known
        for place in sentence.candidates(self.kind):
            stems = {sentence.stems[at] for at in place if sentence.said(at) not in FUNCTION_WORDS}
            if self.kind in FIGURES:
                other = not (stems <= said or said <= stems)
            else:
                other = stems.isdisjoint(said) and stems.isdisjoint(self.question.subject)
            overlaps = place.start < self.place.stop and self.place.start < place.stop
            if other and not stems <= known and not (sentence is self.sentence and overlaps):
                found.append(place)
        return found

    def resembles(self, rival: "Offer") -> bool:
        """A lone word or an award does not compete with a person's full name."""
        if self.kind in FIGURES:
            return True
        own, other = self.answer.words, rival.answer.words
        if (own[-1].text in NO_PERSONS) < (other[-1].text in NO_PERSONS):
            return False
        return self.kind is not Kind.PERSON or len(own) == 1 or len(other) > 1
