"""Follows a command's syntax tree, expanding words and judging each simple command."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from echo_firewall.guard.shell import _programs as programs
from echo_firewall.guard.shell._paths import HOME, UNKNOWN
from echo_firewall.guard.shell._scope import MAX_PATH, MAX_VALUES, Blocked, Scope
from echo_firewall.guard.shell._tables import SECRET_VARIABLE, names

MAX_DEPTH = 100
_UNCLEAR = "The command cannot be parsed with certainty. Write it in plainer shell."
_TOO_MANY = "The command expands to too much to check. Split it up."
_SEQUENCES = names("""program compound_statement do_group if_statement elif_clause else_clause
    case_statement case_item subshell command_substitution process_substitution while_statement""")
_STATEMENTS = _SEQUENCES - {"command_substitution", "process_substitution"} | names("""command list
    pipeline redirected_statement negated_command for_statement c_style_for_statement test_command
    variable_assignment variable_assignments declaration_command unset_command
    function_definition""")
_CERTAIN = names("variable_assignment variable_assignments declaration_command")
# Unquoted braces, commas and spaces are marked with control characters, which commands lack.
_MARK = str.maketrans("{,}", "\1\2\3")
_UNMARK = str.maketrans("\1\2\3", "{,}")
_SPLIT = "\4"


class Cut(NamedTuple):
    reason: str
    replacement: str = ""


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _refuse_hidden_commands(text: str) -> None:
    """The grammar leaves some substitutions as plain text."""
    if re.search(r"`|\$[(\[]", re.sub(r"(?s)\\.", "", text.replace("\\\n", ""))):
        raise Blocked("A substitution here cannot be checked. Use $(...), or quote the text.")


def _combinations(choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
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


class Walk:
    def __init__(self, scope: Scope, text: str) -> None:
        self.scope, self._script = scope, text
        self.cuts: dict[tuple[int, int], Cut] = {}
        self._source = b""
        self._depth = 0
        self._printed = [UNKNOWN]
        """The lines that the latest command may print."""

    def suggestion(self) -> str:
        text = bytearray(self._script.encode())
        for start, end in sorted(self.cuts, reverse=True):
            text[start:end] = self.cuts[start, end].replacement.encode()
        return text.decode()

    def read(self) -> None:
        command = self._script
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", command):
            raise Blocked("The command holds control characters. Remove them.")
        self._source = command.encode()
        tree = Parser(Language(tree_sitter_bash.language())).parse(self._source + b"\n")
        if tree.root_node.has_error:
            raise Blocked(_UNCLEAR)
        self._statement(tree.root_node)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self.scope.step()
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Blocked("The command is nested or chained too deeply. Split it up.")
        yield
        self._depth -= 1

    @contextmanager
    def _may_fail(self) -> Iterator[None]:
        """Afterwards, any `cd` or assignment inside may or may not have happened."""
        scope = self.scope
        mark, before = len(scope.visited), scope.variables.copy()
        yield
        scope.folders = scope.folders | set(scope.visited[mark:])
        for name, values in scope.variables.items():
            scope.variables[name] = values | before.get(name, {UNKNOWN})

    def _statement(self, node: Node, redirects: Sequence[Node] = ()) -> None:
        # The grammar hangs a redirect on a whole list; the shell gives it to the last command.
        children = [child for child in node.named_children if child.type != "comment"]
        with self._deeper():
            if node.type == "redirected_statement":
                self._redirected(node, children, redirects)
            elif node.type == "command":
                self._command(node, redirects)
            elif node.type == "list":
                self._list(children[0], node.children[1].type, children[-1], redirects)
            elif node.type == "pipeline":
                for child in children:
                    with self.scope.subshell():
                        self._statement(child, redirects if child == children[-1] else ())
            else:
                for redirect in redirects:
                    self._redirect(redirect)
                self._compound(node, children)

    def _compound(self, node: Node, children: list[Node]) -> None:
        if node.type in ("for_statement", "while_statement", "c_style_for_statement"):
            self._loop(node, children)
        elif node.type in ("subshell", "command_substitution", "process_substitution"):
            with self.scope.subshell():
                self._sequence(children)
        elif node.type == "variable_assignment":
            self._assign(node)
        elif node.type == "function_definition":
            raise Blocked("Shell functions hide what runs. Give the commands directly.")
        elif node.type in ("declaration_command", "unset_command"):
            self._declare(node, children)
        else:
            self._sequence(children)
        if len(children) != 1 or node.type != "command_substitution":
            self._printed = [UNKNOWN]

    def _declare(self, node: Node, children: list[Node]) -> None:
        if not children:
            raise Blocked("This prints every variable, secrets too. Name the one you need.")
        for child in children:
            if child.type == "variable_assignment":
                self._assign(child)
            elif child.type != "variable_name" and _text(child) not in ("-r", "-x", "-a"):
                raise Blocked(_UNCLEAR)
            elif node.type == "unset_command":
                self.scope.variables[_text(child)] = {""}

    def _sequence(self, children: Sequence[Node]) -> None:
        for child in children:
            if child.type in _CERTAIN and child.next_sibling and child.next_sibling.type == "&":
                raise Blocked(_UNCLEAR)
            if child.type in _CERTAIN or self._exits_on_failure(child):
                self._statement(child)
                continue
            with self._may_fail():
                if child.type in _STATEMENTS:
                    self._statement(child)
                elif child.type.endswith("_redirect"):
                    self._redirect(child)
                    self._printed = [UNKNOWN]
                else:
                    self._expand(child)

    @staticmethod
    def _exits_on_failure(node: Node) -> bool:
        background = node.next_sibling is not None and node.next_sibling.type == "&"
        return not background and bool(re.fullmatch(r"cd [^|&;]+\|\| exit( \d+)?", _text(node)))

    def _list(self, left: Node, operator: str, right: Node, redirects: Sequence[Node]) -> None:
        if operator == "&&" or _text(right).split()[:1] == ["exit"]:
            self._statement(left)
            self._printed = [UNKNOWN]
            self._statement(right, redirects)
        else:
            for side, own in ((left, ()), (right, redirects)):
                with self._may_fail():
                    self._printed = [UNKNOWN]
                    self._statement(side, own)
            if _text(right) in ("true", ":", "/bin/true"):
                reason = "`|| true` hides a failure. Run the command without it."
                self.cuts[left.end_byte, right.end_byte] = Cut(reason)
        self._printed = [UNKNOWN]

    def _redirected(self, node: Node, children: list[Node], outer: Sequence[Node]) -> None:
        body = node.child_by_field_name("body")
        redirects = [child for child in children if child != body]
        # What follows a heredoc's marker on its line is parsed as a part of the heredoc.
        following = [
            part
            for redirect in redirects
            if redirect.type == "heredoc_redirect"
            for part in redirect.named_children
            if part.type in _STATEMENTS
        ]
        if body:
            self._statement(body, [*redirects, *outer])
        else:
            self._sequence([*redirects, *outer])
        if following:
            self.scope.folders = self.scope.folders | set(self.scope.visited[-1:])
            self._printed = [UNKNOWN]
            self._sequence(following)

    def _loop(self, node: Node, children: list[Node]) -> None:
        scope, piped = self.scope, self._printed
        if node.type == "for_statement":
            values = [
                word
                for value in node.children_by_field_name("value")
                for choice in self._expand(value)
                for word in self._fields(choice)
            ]
            scope.assign(_text(children[0]), values or [UNKNOWN])
            children = children[-1:]
        # Repeat until a further round could bring nothing new; the step limit ends the rest.
        for _ in range(MAX_DEPTH):
            before = scope.folders, scope.variables.copy()
            self._printed = piped
            if node.type == "while_statement":
                self._statement(children[0])
            self._sequence(children[node.type == "while_statement" :])
            if before == (scope.folders, scope.variables):
                return
        raise Blocked("The loop keeps changing its folder or variables. Write the steps out.")

    def _assign(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        values = [""] if value is None else self._expand(value)
        if name is None or name.type != "variable_name":
            raise Blocked(_UNCLEAR)
        if node.children[1].type == "+=":
            values = [UNKNOWN]
        plain = [v.translate(_UNMARK).replace(_SPLIT, " ") for v in values]
        self.scope.assign(_text(name), [v if len(v) < MAX_PATH else UNKNOWN for v in plain])

    def _redirect(self, node: Node) -> list[Node]:
        """Returns the command's arguments that the grammar put inside the redirect."""
        if node.type == "heredoc_redirect":
            arguments = node.children_by_field_name("argument")
            marker = next(c for c in node.children if c.type == "heredoc_start")
            if not re.fullmatch(r"""(['"]?)\\?[\w .-]+\1""", _text(marker)):
                raise Blocked(_UNCLEAR)
            for child in node.named_children:
                if child.type.endswith("_redirect"):
                    arguments += self._redirect(child)
                elif child.type == "heredoc_body" and not re.search(r"['\"\\]", _text(marker)):
                    self._opaque(child)
            return arguments
        targets = [child for child in node.named_children if child.type != "file_descriptor"]
        operator = next(child.type for child in node.children if not child.is_named)
        if operator.endswith("-"):
            return targets
        for choice in self._expand(targets[0]) if targets else ():
            for target in self._fields(choice):
                if operator == "<":
                    self.scope.read(target)
                elif operator != "<<<" and not (operator.endswith("&") and target.isdigit()):
                    self.scope.write(target)
        return targets[1:]

    def _command(self, node: Node, redirects: Sequence[Node]) -> None:
        piped = self._printed
        for left, right in pairwise(node.children):
            gap = self._source[left.end_byte : right.start_byte].replace(b"\\\n", b"")
            if gap.strip(b" \t") or not (gap or right.type.endswith("_redirect")):
                raise Blocked(_UNCLEAR)
        parts: list[Node] = []
        assignments = [c for c in node.named_children if c.type == "variable_assignment"]
        for child in (*node.named_children, *redirects):
            if child.type.endswith("_redirect"):
                parts += self._redirect(child)
                piped = [UNKNOWN] if _text(child).lstrip("0").startswith("<") else piped
            elif child.type == "subshell":
                self._statement(child)
            elif child not in assignments:
                parts.append(child)
        choices = _combinations([self._expand(part) for part in parts])
        with self.scope.subshell():
            for assignment in assignments:
                if _text(assignment) != "IFS=":
                    self._assign(assignment)
        start, reached, printed = self.scope.folders, set[str](), []
        for choice in choices:
            self.scope.folders = start
            words = [word for part in choice for word in self._fields(part)]
            printed += programs.judge(words, self.scope, piped) or [UNKNOWN]
            reached |= self.scope.folders
            if "git" in words:
                self._cut_no_verify(parts, commit="commit" in words)
        self.scope.folders, self._printed = reached, printed

    def _cut_no_verify(self, parts: Sequence[Node], *, commit: bool) -> None:
        reason = "`--no-verify` skips the project's hooks. Let them run."
        for before, part in pairwise(parts):
            word, span = _text(part).strip("'\""), (before.end_byte, part.end_byte)
            if re.fullmatch(r"-[a-z]*m|--message", _text(before)):
                continue
            if re.fullmatch("--no-veri(fy?)?", word) or (commit and word == "-n"):
                self.cuts[span] = Cut(reason)
            elif commit and re.fullmatch("-[asqv]*n[asqvm]*", word):
                self.cuts[span] = Cut(reason, " " + word.replace("n", ""))

    @staticmethod
    def _fields(choice: str) -> list[str]:
        fields = [field for field in choice.split(_SPLIT) if field] if choice else [""]
        words = [word for field in fields for word in _braces(field)]
        return [re.sub(r"^~[+-].*", UNKNOWN, re.sub(r"^~\w*(?=/|$)", HOME, w)) for w in words]

    def _expand(self, node: Node, *, quoted: bool = False) -> list[str]:
        """Every text that a word may become."""
        text = _text(node)
        with self._deeper():
            if node.type == "raw_string":
                return [text[1:-1]]
            if node.type == "ansi_c_string":
                return [re.sub(r"\\.*", UNKNOWN, re.sub(r"\\[nt]", " ", text[2:-1]))]
            if node.type in ("word", "number"):
                _refuse_hidden_commands(text)
                if "\n" in text:
                    raise Blocked(_UNCLEAR)
                return [re.sub(r"\\(.)|[{,}]", lambda m: m[1] or m[0].translate(_MARK), text)]
            if node.type in ("concatenation", "command_name", "string"):
                return self._join(node)
            if node.type == "brace_expression":
                return ["[0-9]*"]
            if node.type in ("simple_expansion", "expansion"):
                values = self._variable(node)
            elif node.type in ("command_substitution", "process_substitution"):
                if text.startswith("`") and "\\" in text:
                    raise Blocked(_UNCLEAR)
                self._printed = [UNKNOWN]
                self._statement(node)
                values = self._printed if node.type == "command_substitution" else ["/dev/stdout"]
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
        return ["".join(pieces) for pieces in _combinations(choices)]

    def _variable(self, node: Node) -> list[str]:
        text = _text(node).strip()
        name = re.split(r"[^\w$]", text[1:].lstrip("{#"))[0]
        if re.fullmatch(SECRET_VARIABLE, name) and name not in self.scope.variables:
            raise Blocked(f"`{name}` may hold a secret. Let the program read it itself.")
        known = self.scope.folders if name == "PWD" else self.scope.variables.get(name, {UNKNOWN})
        if text in (f"${name}", f"${{{name}}}"):
            return sorted(known)
        if suffix := re.fullmatch(r"\$\{\w+%(\.[\w*]+)\}", text):
            ending = re.escape(suffix[1]).replace(r"\*", r"\w*") + "$"
            return sorted(re.sub(ending, "", value) for value in known)
        if re.match(r"\$\{(!|\w+(:?=|@))", text):
            raise Blocked(_UNCLEAR)
        self._opaque(node)
        return [UNKNOWN]

    def _opaque(self, node: Node) -> None:
        """Checks the commands inside text whose own value is not needed."""
        position = node.start_byte
        for child in node.named_children:
            if child.type == "heredoc_content":
                continue
            _refuse_hidden_commands(self._gap(node, position, child.start_byte))
            position = child.end_byte
            if child.type in _STATEMENTS:
                self._statement(child)
            else:
                self._expand(child)
        _refuse_hidden_commands(self._gap(node, position, node.end_byte))

    def _gap(self, node: Node, start: int, end: int) -> str:
        return "" if node.type == "arithmetic_expansion" else self._source[start:end].decode()
