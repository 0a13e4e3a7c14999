"""Follows a command's syntax tree, and judges each simple command in it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from echo_firewall.guard.shell import _losses as losses
from echo_firewall.guard.shell import _programs as programs
from echo_firewall.guard.shell._paths import UNKNOWN, shown
from echo_firewall.guard.shell._scope import MAX_PATH, Blocked, Scope, Unclear
from echo_firewall.guard.shell._syntax import Document, parse, text_of
from echo_firewall.guard.shell._tables import names
from echo_firewall.guard.shell._words import MAX_DEPTH, STATEMENTS, Words, combinations, plain

SHELL_DEPTH = 15
"""How much of `MAX_DEPTH` a shell inside a shell uses up."""
_CERTAIN = names("variable_assignment variable_assignments declaration_command")


class Cut(NamedTuple):
    reason: str
    replacement: str = ""


class _Streams:
    """What a command's redirects say."""

    def __init__(self, piped: list[str]) -> None:
        self.piped = piped
        self.typed: str | None = None
        self.replaced: list[str] = []
        self.arguments: list[Node] = []
        """The command's arguments that the grammar put inside a redirect."""


class Walk(Words):
    def __init__(self, scope: Scope, script: str, depth: int = 0) -> None:
        super().__init__(scope, depth)
        self.cuts: dict[tuple[int, int], Cut] = {}
        self._script = script
        self._documents: dict[int, Document] = {}

    def read(self) -> None:
        root, self._source, self._documents = parse(self._script)
        self._sequence([child for child in root.named_children if child.type != "comment"])

    def suggestion(self) -> str:
        text = bytearray(self._script.encode())
        for start, end in sorted(self.cuts, reverse=True):
            text[start:end] = self.cuts[start, end].replacement.encode()
        return text.decode()

    def _output(self, script: str) -> list[str]:
        inner = Walk(self.scope, script, self._depth + SHELL_DEPTH)
        with self.scope.subshell():
            inner.read()
        return inner._printed

    def _run(self, script: str, command: Node) -> None:
        """Judges the shell text that a command runs, and carries its cuts over."""
        inner = Walk(self.scope, script, self._depth + SHELL_DEPTH)
        inner.read()
        if not inner.cuts:
            return
        reason = " ".join(dict.fromkeys(cut.reason for cut in inner.cuts.values()))
        text, spelled = self._script.encode(), script.encode()
        start = text.find(spelled, command.start_byte)
        if start < 0 or text.count(spelled, command.start_byte) > 1:
            self.scope.ask(reason)
        else:
            self.cuts[start, start + len(spelled)] = Cut(reason, inner.suggestion())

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
                self._printed = self._streams(redirects, self._printed).piped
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
            self._function(children)
        elif node.type in ("declaration_command", "unset_command"):
            self._declare(node, children)
        else:
            self._sequence(children)
        if len(children) != 1 or node.type != "command_substitution":
            self._printed = [UNKNOWN]

    def _declare(self, node: Node, children: list[Node]) -> None:
        if all(text_of(child).startswith("-") for child in children):
            raise Blocked("This prints every variable, secrets too. Name the one you need.")
        for child in children:
            if child.type == "variable_assignment":
                self._assign(child)
            elif child.type != "variable_name" and text_of(child) not in ("-r", "-x", "-a"):
                self.scope.ask(f"Cannot tell what {shown(text_of(node))} does to the variables.")
                self._expand(child)
            elif node.type == "unset_command":
                self.scope.variables[text_of(child)] = {""}

    def _sequence(self, children: Sequence[Node]) -> None:
        piped = self._printed
        for child in children:
            self._printed = piped
            if child.type in _CERTAIN and child.next_sibling and child.next_sibling.type == "&":
                raise Unclear
            if child.type in _CERTAIN or self._is_sure_cd(child):
                self._statement(child)
                continue
            with self._may_fail():
                if child.type in STATEMENTS:
                    self._statement(child)
                elif child.type.endswith("_redirect"):
                    self._replace(self._streams([child], piped).replaced, [""])
                    self._printed = [UNKNOWN]
                else:
                    self._expand(child)

    def _is_sure_cd(self, node: Node) -> bool:
        """Whether what follows runs only in the new folder."""
        text = text_of(node)
        if not text.startswith("cd ") or (node.next_sibling and node.next_sibling.type == "&"):
            return False
        if folder := re.fullmatch(r"""cd (['"]?)([\w./][\w./-]*)\1""", text):
            return self.scope.can_enter(folder[2])
        return bool(re.fullmatch(r"cd [^|&;]+\|\| exit( \d+)?", text))

    def _list(self, left: Node, operator: str, right: Node, redirects: Sequence[Node]) -> None:
        if operator == "&&" or text_of(right).split()[:1] == ["exit"]:
            self._statement(left)
            self._printed = [UNKNOWN]
            self._statement(right, redirects)
        else:
            for side, own in ((left, ()), (right, redirects)):
                with self._may_fail():
                    self._printed = [UNKNOWN]
                    self._statement(side, own)
            if text_of(right) in ("true", ":", "/bin/true"):
                reason = "`|| true` hides a failure. Run the command without it."
                self.cuts[left.end_byte, right.end_byte] = Cut(reason)
        self._printed = [UNKNOWN]

    def _redirected(self, node: Node, children: list[Node], outer: Sequence[Node]) -> None:
        body = node.child_by_field_name("body")
        redirects = [*(child for child in children if child != body), *outer]
        if body:
            self._statement(body, redirects)
        else:
            self._sequence(redirects)

    def _function(self, children: list[Node]) -> None:
        name, body = text_of(children[0]), children[1:]
        if re.search(rf"{re.escape(name)}\s*\|\s*{re.escape(name)}\s*&", text_of(body[0])):
            raise Blocked(f"{shown(name)} starts copies of itself without end.")
        self.scope.ask("Shell functions hide what runs. Give the commands directly.")
        with self.scope.subshell():
            self._sequence(body)

    def _loop(self, node: Node, children: list[Node]) -> None:
        scope, piped = self.scope, self._printed
        if node.type == "for_statement":
            values = [
                word
                for value in node.children_by_field_name("value")
                for choice in self._expand(value)
                for word in self._fields(choice)
            ]
            scope.assign(text_of(children[0]), values or [UNKNOWN])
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
            raise Unclear
        if node.children[1].type == "+=":
            values = [UNKNOWN]
        self.scope.assign(
            text_of(name), [plain(v) if len(v) < MAX_PATH else UNKNOWN for v in values]
        )

    def _streams(self, redirects: Sequence[Node], piped: list[str]) -> _Streams:
        streams = _Streams(piped)
        for node in redirects:
            if node.type == "heredoc_redirect":
                raise Unclear
            targets = [child for child in node.named_children if child.type != "file_descriptor"]
            operator = next(child for child in node.children if not child.is_named)
            closes = operator.type.endswith("-")
            streams.arguments += targets[not closes :]
            if targets and not closes:
                self._redirect(operator, targets[0], streams)
        return streams

    def _redirect(self, operator: Node, target: Node, streams: _Streams) -> None:
        sign, descriptor = operator.type, text_of(operator.prev_sibling)
        document = self._documents.get(operator.start_byte)
        texts = [self._document(document)] if document else self._expand(target)
        typed = None
        if document or sign == "<<<":
            typed = plain(texts[0]) if len(texts) == 1 else UNKNOWN
        paths = [] if typed is not None else [p for text in texts for p in self._fields(text)]
        for path in paths:
            if sign == "<":
                self.scope.read(path)
            elif not (sign.endswith("&") and path.isdigit()):
                self.scope.write(path)
                if sign in (">", ">|", "&>") and descriptor in ("", "1"):
                    streams.replaced.append(path)
        if sign.startswith("<") and descriptor in ("", "0"):
            known = "" if paths == ["/dev/null"] else typed
            guesses = [*map(self.scope.content, paths), UNKNOWN]
            streams.typed, streams.piped = typed, guesses if known is None else [known]

    def _replace(self, paths: Sequence[str], printed: list[str]) -> None:
        for path in paths:
            if not "".join(printed).strip():
                losses.empty(path, self.scope)
            for found in self.scope.resolve(path):
                self.scope.contents[found] = printed[0] if len(printed) == 1 else UNKNOWN

    def _command(self, node: Node, redirects: Sequence[Node]) -> None:
        scope, piped = self.scope, self._printed
        for left, right in pairwise(node.children):
            gap = self._source[left.end_byte : right.start_byte].replace(b"\\\n", b"")
            if gap.strip(b" \t") or not (gap or right.type.endswith("_redirect")):
                raise Unclear
        own = [child for child in node.named_children if child.type.endswith("_redirect")]
        streams = self._streams([*own, *redirects], piped)
        parts = streams.arguments
        assignments = [c for c in node.named_children if c.type == "variable_assignment"]
        for child in node.named_children:
            if child.type == "subshell":
                self._statement(child)
            elif child not in (*assignments, *own):
                parts.append(child)
        parts.sort(key=lambda part: part.start_byte)
        choices = combinations([self._expand(part) for part in parts])
        with scope.subshell():
            for assignment in assignments:
                if text_of(assignment) != "IFS=":
                    self._assign(assignment)
        start, reached, printed = scope.folders, set[str](), []
        for choice in choices:
            scope.folders, scope.typed, scope.ran_git = start, streams.typed, ""
            outer, scope.run = scope.run, lambda script: self._run(script, node)
            words = [word for part in choice for word in self._fields(part)]
            try:
                printed += programs.judge(words, scope, streams.piped) or [UNKNOWN]
            finally:
                scope.run = outer
            reached |= scope.folders
            if scope.ran_git and "git" in words:
                self._cut_no_verify(parts, commit=scope.ran_git == "commit")
        self._replace(streams.replaced, printed)
        scope.folders, self._printed = reached, [UNKNOWN] if streams.replaced else printed

    def _cut_no_verify(self, parts: Sequence[Node], *, commit: bool) -> None:
        reason = "`--no-verify` skips the project's hooks. Let them run."
        for before, part in pairwise(parts):
            word, span = text_of(part).strip("'\""), (before.end_byte, part.end_byte)
            if re.fullmatch(r"-[a-z]*m|--message", text_of(before)):
                continue
            if re.fullmatch("--no-veri(fy?)?", word) or (commit and word == "-n"):
                self.cuts[span] = Cut(reason)
            elif commit and re.fullmatch("-[asqv]*n[asqvm]*", word):
                self.cuts[span] = Cut(reason, " " + word.replace("n", ""))
