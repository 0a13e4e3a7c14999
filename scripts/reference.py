"""The manual's reference, written from the code. Whatever has no description is an error."""

import ast
import inspect
import itertools
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import EnumType
from pathlib import Path
from typing import Any, get_args

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

import echo_exam
from echo_core.firewall import Corpus, Wikipedia
from echo_core.launcher import APPS, create_app
from echo_orchestrator.cli.commands import app
from echo_orchestrator.cli.serving import default_port
from echo_orchestrator.exam import EXAMS, exam_type
from echo_orchestrator.exams.qa.selective.calibration import Calibration
from echo_orchestrator.inputs.plan_files import read_plan, shipped_names
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.plan import Plan

Schema = dict[str, Any]

MARKER = "<!-- `make reference` writes the rest of this page. -->"
NOT_WRITTEN = {"budget_usd", "max_calls_given", "replies", "scores", "labels", "foreign"}
"""Keys that a run stores, and that no plan file has."""
BY_NAME = (Wikipedia, Corpus, Calibration)
"""A plan file gives a name or a path for these."""
WORDS = {"string": "text", "boolean": "true or false", "object": "table"}
BOUNDS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}


class Undescribed(Exception):
    """A key, flag, route or public name has no description."""


def described(name: str, text: str | None) -> str:
    if not text:
        raise Undescribed(f"{name} has no description. Give it a docstring or a help text.")
    return " ".join(text.split())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = (" | ".join(cell.replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {line} |" for line in cells)


def definition(thing: Any) -> ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef:
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    assert isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    return node


def attributes(cls: type) -> dict[str, tuple[str, str | None]]:
    """The annotation and the docstring of each attribute that the class itself declares."""
    found = {}
    for node, after in itertools.pairwise([*definition(cls).body, None]):
        if isinstance(node, ast.AnnAssign):
            text = ast.literal_eval(after.value) if isinstance(after, ast.Expr) else None
            found[ast.unparse(node.target)] = (ast.unparse(node.annotation), text)
    return found


def commands(group: typer.Typer = app) -> Iterator[str]:
    def walk(name: str, command: Any) -> Iterator[str]:
        given = [one for one in command.params if not one.hidden]
        arguments = [_spelling(p) for p in given if p.required or p.param_type_name == "argument"]
        if name:
            yield f"{'#' * (1 + len(name.split()))} `{name}`"
            yield described(name, command.help)
            if not hasattr(command, "commands"):
                yield f"```text\n{' '.join(['echo-exam', name, *arguments])}\n```"
        if given:
            rows = [(f"`{_spelling(one)}`", _meaning(name, one)) for one in given]
            yield table(("Argument or flag", "Meaning"), rows)
        for inner, one in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {inner}".strip(), one)

    return walk("", typer.main.get_command(group))


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = str(parameter.metavar or parameter.name.upper()).strip("[]")
        return name if parameter.required else f"[{name}]"
    kind = parameter.type_descriptor.annotation
    choices = "|".join(map(str, kind if isinstance(kind, EnumType) else get_args(kind)))
    value = "" if parameter.is_flag else parameter.metavar or choices or "N"
    return f"{parameter.opts[0]} {value}".strip()


def _meaning(command: str, parameter: Any) -> str:
    text = described(f"{command} {parameter.opts[0]}", parameter.help)
    if parameter.required and parameter.param_type_name == "option":
        return f"{text} Required."
    if parameter.show_default and parameter.default:
        return f"{text} Default: `{parameter.default}`."
    return text


def plans() -> Iterator[str]:
    yield "## Shipped plans"
    shipped = [read_plan(name).plan for name in shipped_names()]
    yield table(("Name", "Exam", "Title"), [(f"`{p.name}`", p.exam, p.title) for p in shipped])
    seen: dict[type, str] = {}
    yield "## Keys of every plan"
    yield from keys(Plan, "", seen)
    yield "### `limits`"
    yield described("Limits", Limits.__doc__)
    yield from keys(Limits, "limits", seen)
    for exam in EXAMS:
        yield f"## Keys of `{exam}` plans"
        yield from keys(exam_type(exam).plan_type, exam, seen, skip=Plan.model_fields)


def keys(
    model: type[BaseModel], path: str, seen: dict[type, str], skip: Iterable[str] = ()
) -> Iterator[str]:
    """A table of the model's keys, and then one for each table within it that is new."""
    own = [cls for cls in reversed(model.__mro__) if issubclass(cls, BaseModel)][1:]
    texts = {name: text for cls in own for name, (_, text) in attributes(cls).items() if text}
    if model is Limits:  # a limit means what its flag means
        run = typer.main.get_command(app).commands["run"]  # type: ignore[attr-defined]
        texts = {flag.name: flag.help for flag in run.params} | texts
    schema = model.model_json_schema()
    rows, within = [], []
    for name, field in model.model_fields.items():
        if name in NOT_WRITTEN or name in skip:
            continue
        kind = _kind(schema["properties"][name], schema.get("$defs", {}))
        for inner in _models(field.annotation):
            if inner not in seen:
                seen[inner] = f"{path}.{name}".strip(".")
                within.append(inner)
            kind = f"[{kind}](#{seen[inner].replace('.', '')})"
        text = described(f"{model.__name__}.{name}", texts.get(name))
        rows.append((f"`{name}`", kind, _default(field), text))
    yield table(("Key", "Type", "Default", "Meaning"), rows)
    for inner in within:
        yield f"### `{seen[inner]}`"
        yield from keys(inner, seen[inner], seen)


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in BY_NAME:
            yield annotation
    else:
        for part in get_args(annotation):
            yield from _models(part)


def _kind(schema: Schema, defs: Schema) -> str:
    if link := schema.get("$ref"):
        return _kind(defs[link.rpartition("/")[2]], defs)
    if schema.get("title") in {cls.__name__ for cls in BY_NAME} and "properties" in schema:
        return "text"
    if parts := schema.get("anyOf") or schema.get("oneOf"):
        kinds = (_kind(part, defs) for part in parts if part.get("type") != "null")
        return " or ".join(dict.fromkeys(kinds))
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return ", ".join(f"`{value}`" for value in values)
    if schema["type"] == "array":
        if "items" not in schema:
            return "pair"
        return re.sub("(table|pair|integer)", r"\1s", f"list of {_kind(schema['items'], defs)}")
    bounds = [f"{word} {schema[k]:,.10g}" for k, word in BOUNDS.items() if schema.get(k, 1e9) < 1e9]
    return " ".join([WORDS.get(schema["type"]) or schema["type"], *bounds])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    plain = value not in (None, "", []) and not isinstance(value, dict)
    return f"`{json.dumps(value)}`" if plain and not any(_models(field.annotation)) else ""


def python() -> Iterator[str]:
    things = {name: getattr(echo_exam, name) for name in echo_exam.__all__}
    errors = [n for n, t in things.items() if isinstance(t, type) and issubclass(t, Exception)]
    functions = [name for name, thing in things.items() if inspect.isfunction(thing)]
    classes = [name for name in things if name not in (*errors, *functions)]
    for title, names in (("Functions", functions), ("Classes", classes), ("Exceptions", errors)):
        yield f"## {title}"
        for name in names:
            # `run` and `Run` would share an anchor.
            yield f"### {'' if name in functions else 'class '}`{name}`"
            yield from member(things[name], public=things)


def member(thing: Any, public: Iterable[str] = ()) -> Iterator[str]:
    node = definition(thing)
    text = described(thing.__qualname__, ast.get_docstring(node))
    if not isinstance(node, ast.ClassDef):
        node.body = []
        head = ast.unparse(node).rstrip(":\n").replace("=", " = ")
        if len(head) > 88:
            head = re.sub(r"(?<=\()(?=\w+:)|(?<=,) (?=\*|\w+:)", "\n    ", head)
        yield from (f"```python\n{head}\n```", text)
        return
    bases = [base.__name__ for base in thing.__bases__ if base.__name__ in public]
    yield " ".join([text, *(f"It extends [`{b}`](#class-{b.lower()})." for b in bases)])
    if thing is echo_exam.Context:  # a verifier is handed one, and can do nothing with it
        return
    rows = [
        (f"`{name}`", f"`{kind}`", described(f"{node.name}.{name}", meaning))
        for name, (kind, meaning) in attributes(thing).items()
    ]
    if rows:
        yield table(("Field", "Type", "Meaning"), rows)
    for method in node.body:
        name = getattr(method, "name", "_")
        if not name.startswith("_") and inspect.isfunction(getattr(thing, name)):
            yield from member(getattr(thing, name))


def routes() -> Iterator[str]:
    for service in APPS:
        document = create_app(service, "token").openapi()
        schemas = document.get("components", {}).get("schemas", {})
        yield from (f"## `{service}`", f"Its port is {default_port(service)}.")
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                answer = next(r for status, r in route["responses"].items() if status[0] == "2")
                text = described(f"{service} {path}", route.get("description"))
                for verb, message in (("takes", route.get("requestBody", {})), ("gives", answer)):
                    if fields := _fields(message, schemas):
                        text += f" It {verb} {fields}."
                yield f"- **`{method.upper()} {path}`** {text}"


def _fields(message: Schema, schemas: Schema) -> str:
    body = message.get("content", {}).get("application/json", {}).get("schema", {})
    names = dict.fromkeys(re.findall(r'"\$ref": "[^"]*/([^"/]+)"', json.dumps(body)))
    shapes = (", ".join(f"`{key}`" for key in schemas[name]["properties"]) for name in names)
    return "; or ".join(shapes)


PARTS: dict[str, Callable[[], Iterator[str]]] = {
    part.__name__: part for part in (commands, plans, python, routes)
}


def page(part: str) -> tuple[Path, str]:
    """Its file, and what that should hold."""
    path = Path(__file__).parents[1] / "docs" / "reference" / f"{part}.md"
    by_hand = path.read_text("utf-8").partition(MARKER)[0]
    return path, "\n\n".join([by_hand + MARKER, *PARTS[part]()]) + "\n"


if __name__ == "__main__":
    for file, text in map(page, PARTS):
        file.write_text(text, "utf-8")
