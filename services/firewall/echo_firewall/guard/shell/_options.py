"""Splits arguments the way getopt does."""

from collections.abc import Collection, Sequence


class Options:
    """`valued` are the options that take a value. Long ones may be abbreviated."""

    def __init__(self, words: Sequence[str], valued: str = "") -> None:
        self.operands: list[str] = []
        self._given: list[tuple[str, str]] = []
        takes, rest = valued.split(), iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                if not equals and any(option.startswith(name) for option in takes):
                    value = next(rest, "")
                self._given.append((name, value))
            elif word.startswith("-") and word != "-":
                for index, letter in enumerate(word[1:], 2):
                    if "-" + letter in takes:
                        self._given.append(("-" + letter, word[index:] or next(rest, "")))
                        break
                    self._given.append(("-" + letter, ""))
            else:
                self.operands.append(word)

    def values(self, options: str) -> list[str]:
        return [
            value
            for name, value in self._given
            if any(option.startswith(name) for option in options.split())
        ]

    def has(self, options: str) -> bool:
        return bool(self.values(options))


def leading(words: Sequence[str], valued: Collection[str]) -> tuple[list[str], list[str]]:
    """The options before the first operand, and the rest."""
    index = 0
    while index < len(words) and words[index].startswith(("-", "+")) and words[index] != "-":
        index += 2 if words[index] in valued else 1
    return list(words[:index]), list(words[index:])
