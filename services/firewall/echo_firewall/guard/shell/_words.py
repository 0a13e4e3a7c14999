"""Expands a word into every text that it may become."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice, product
from math import prod

from tree_sitter import Node

from echo_firewall.guard.shell._paths import HOME, UNKNOWN
from echo_firewall.guard.shell._scope import MAX_VALUES, Blocked, Scope, Unclear
from echo_firewall.guard.shell._syntax import Document, is_whole, text_of
from echo_firewall.guard.shell._tables import SECRET_VARIABLE, names

MAX_DEPTH = 100
_TOO_MANY = "The command expands to too much to check. Split it up."
_SEQUENCES = names("""program compound_statement do_group if_statement elif_clause else_clause
    case_statement case_item subshell command_substitution process_substitution while_statement""")
STATEMENTS = _SEQUENCES - {"command_substitution", "process_substitution"} | names("""command list
    pipeline redirected_statement negated_command for_statement c_style_for_statement test_command
    variable_assignment variable_assignments declaration_command unset_command
    function_definition""")
# Unquoted braces, commas and spaces are marked with control characters, which commands lack.
_MARK = str.maketrans("{,}", "\1\2\3")
_UNMARK = str.maketrans("\1\2\3", "{,}")
_SPLIT = "\4"


def plain(text: str) -> str:
    return text.translate(_UNMARK).replace(_SPLIT, " ")


def _refuse_hidden_commands(text: str) -> None:
    """The grammar leaves some substitutions as plain text."""
    if re.search(r"`|\$[(\[]", re.sub(r"(?s)\\.", "", text.replace("\\\n", ""))):
        raise Blocked("A substitution here cannot be checked. Use $(...), or quote the text.")


def combinations(choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    if prod(map(len, choices)) > MAX_VALUES:
        raise Blocked(_TOO_MANY)
    return list(product(*choices))


def _braces(word: str) -> list[str]:
    pending = [word]
    done: list[str] = []
    while pending:
        word = pending.pop()
        if len(pending) + len(done) > MAX_VALUES or word.count("\1") > MAX_DEPTH:
            raise Blocked(_TOO_MANY)
        if not (group := re.search("\1([^\1\3]*)\3", word)):
            done.append(word.translate(_UNMARK))
            continue
        parts = group[1].split("\2")
        if len(parts) == 1:
            parts = ["?"] if re.fullmatch(r"\w\.\.\w", group[1]) else ["{" + group[1] + "}"]
        pending += [word[: group.start()] + part + word[group.end() :] for part in parts[::-1]]
    return done


def _substitution(text: str, start: int) -> str:
    """The `$(…)` or `${…}` that begins at `start`."""
    for closing in islice(re.compile(r"[)}\]]").finditer(text, start), MAX_DEPTH):
        if is_whole(f'echo "{text[start : closing.end()]}"'):
            return text[start : closing.end()]
    raise Unclear


class Words(ABC):
    def __init__(self, scope: Scope, depth: int) -> None:
        self.scope = scope
        self._depth = depth
        self._source = b""
        self._printed = [UNKNOWN]
        """The texts that the latest command may print."""

    @abstractmethod
    def _statement(self, node: Node) -> None: ...

    @abstractmethod
    def _output(self, script: str) -> list[str]:
        """Judges shell text in a subshell, and returns what its last command may print."""

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self.scope.step()
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Blocked("The command is nested or chained too deeply. Split it up.")
        yield
        self._depth -= 1

    @staticmethod
    def _fields(choice: str) -> list[str]:
        fields = [field for field in choice.split(_SPLIT) if field] if choice else [""]
        words = [word for field in fields for word in _braces(field)]
        return [re.sub(r"^~[+-].*", UNKNOWN, re.sub(r"^~\w*(?=/|$)", HOME, w)) for w in words]

    def _expand(self, node: Node, *, quoted: bool = False) -> list[str]:
        """Every text that a word may become."""
        text = text_of(node)
        with self._deeper():
            if node.type == "raw_string":
                return [text[1:-1]]
            if node.type == "ansi_c_string":
                return [re.sub(r"\\.*", UNKNOWN, re.sub(r"\\[nt]", " ", text[2:-1]))]
            if node.type in ("word", "number"):
                _refuse_hidden_commands(text)
                if "\n" in text:
                    raise Unclear
                return [re.sub(r"\\(.)|[{,}]", lambda m: m[1] or m[0].translate(_MARK), text)]
            if node.type in ("concatenation", "command_name", "string"):
                return self._join(node)
            if node.type == "brace_expression":
                return ["[0-9]*"]
            if node.type in ("simple_expansion", "expansion"):
                values = self._variable(node)
            elif node.type in ("command_substitution", "process_substitution"):
                if text.startswith("`") and "\\" in text:
                    raise Unclear
                self._printed = [UNKNOWN]
                self._statement(node)
                printed = [text.rstrip("\n") for text in self._printed]
                values = printed if node.type == "command_substitution" else ["/dev/stdout"]
            else:
                self._opaque(node)
                values = [UNKNOWN]
            return values if quoted else [re.sub(r"\s+", _SPLIT, v) or _SPLIT for v in values]

    def _join(self, node: Node) -> list[str]:
        if node.type != "string":
            choices = [self._expand(c) if c.is_named else [c.type] for c in node.children]
        else:
            choices, position = [], node.start_byte + 1
            for child in (*node.named_children, None):
                if child and child.type == "string_content":
                    continue
                end = child.start_byte if child else node.end_byte - 1
                literal = self._source[position:end].decode()
                _refuse_hidden_commands(literal)
                choices.append([re.sub(r'\\([$`"\\])|\\\n', r"\1", literal)])
                if child:
                    choices.append(self._expand(child, quoted=True))
                    position = child.end_byte
        return ["".join(pieces) for pieces in combinations(choices)]

    def _variable(self, node: Node) -> list[str]:
        text = text_of(node).strip()
        name = "@" if text == "$@" else re.split(r"[^\w$]", text[1:].lstrip("{#"))[0]
        if re.fullmatch(SECRET_VARIABLE, name) and name not in self.scope.variables:
            raise Blocked(f"`{name}` may hold a secret. Let the program read it itself.")
        known = self.scope.folders if name == "PWD" else self.scope.variables.get(name, {UNKNOWN})
        if text in (f"${name}", f"${{{name}}}"):
            return sorted(known)
        if suffix := re.fullmatch(r"\$\{\w+%(\.[\w*]+)\}", text):
            ending = re.escape(suffix[1]).replace(r"\*", r"\w*") + "$"
            return sorted(re.sub(ending, "", value) for value in known)
        if re.match(r"\$\{(!|\w+(:?=|@))", text):
            raise Unclear
        self._opaque(node)
        return [UNKNOWN]

    def _opaque(self, node: Node) -> None:
        """Checks the commands inside text whose own value is not needed."""
        position = node.start_byte
        for child in node.named_children:
            _refuse_hidden_commands(self._gap(node, position, child.start_byte))
            position = child.end_byte
            if child.type in STATEMENTS:
                self._statement(child)
            else:
                self._expand(child)
        _refuse_hidden_commands(self._gap(node, position, node.end_byte))

    def _gap(self, node: Node, start: int, end: int) -> str:
        return "" if node.type == "arithmetic_expansion" else self._source[start:end].decode()

    def _document(self, document: Document) -> str:
        """A here-document's text, once the shell has run what is in it."""
        text, pieces, position = document.body, [], 0
        output = cache(self._output)
        special = r"(?s)\\([$`\\])|\\\n|`((?:\\.|[^`\\])*+)`|`|\$(?:\\\n|[({\[]|\w+|[@*#?!$-])"
        while not document.literal and (found := re.compile(special).search(text, position)):
            pieces.append(text[position : found.start()])
            word, values = found[0], [found[1] or ""]
            if word in ("`", "$\\\n"):
                raise Unclear
            if word[0] == "`":
                self._output(re.sub(r"\\([$`\\])", r"\1", found[2]))
                values = [UNKNOWN]
            elif word[0] == "$":
                word = _substitution(text, found.start()) if word[1] in "({[" else word
                values = output(f'echo "{word}"')
            pieces.append(values[0] if len(values) == 1 else UNKNOWN)
            position = found.start() + len(word)
        return "".join([*pieces, text[position:]])
