"""Which column of a file of replies holds what: as `--columns` says, or by its name."""

import shlex
from collections.abc import Mapping, Sequence

from echo_core.errors import InputError
from echo_core.suggestions import did_you_mean
from echo_orchestrator.exams.qa.questions import GOLD
from echo_orchestrator.inputs.rows import column_name
from echo_orchestrator.report.text import some

Columns = Mapping[str, str]
"""By role. An empty name leaves the role without a column. Commas part several for the reply."""

_USUAL = {
    "question": "query prompt input user_input",
    "reply": "response prediction output completion generation model_answer model_output "
    "model_response generated_answer predicted_answer",
    "gold": "answer answers reference references target expected",
    "label": "verdict grade correct is_correct",
    "model": "system model_name",
    "contexts": "context retrieved_contexts extracts passages",
    "id": "question_id qid",
}
REQUIRED = ("question", "reply")
EITHER = "answer"
"""It is the gold in a file of questions, and the reply in many a file of replies."""


def parse(flag: str | None) -> Columns:
    named: dict[str, str] = {}
    for part in filter(str.strip, (flag or "").split(",")):
        role, equals, name = map(column_name, part.partition("="))
        if role not in _USUAL or not equals:
            raise InputError(
                f"--columns: {part.strip()[:60]!r} is no ROLE=COLUMN, such as reply=answer."
                f"{did_you_mean(role, _USUAL) * bool(equals)} The roles are: {', '.join(_USUAL)}."
            )
        again = role in named and role != "reply"
        if again or (name and name in _names(named)):
            twice = role if again else name
            raise InputError(f"--columns names {twice[:60]!r} twice. Keep one.")
        if role in REQUIRED and not name:
            raise InputError(f"--columns: the {role} needs a column. Name one after {role}=.")
        named[role] = f"{named[role]},{name}" if role in named else name
    return named


def _names(named: Columns) -> list[str]:
    return ",".join(named.values()).split(",")


def sought(named: Columns) -> dict[str, list[str]]:
    """The columns by which a header is found, each with the other names that will do."""
    usual = {role: _USUAL[role].split() for role in REQUIRED}
    usual["reply"] += [EITHER, "actual_output"]  # the reply only beside a tool's other columns
    return {
        name: [] if role in named else usual[role]
        for role in REQUIRED
        for name in named.get(role, role).split(",")
    }


def resolve(names: Sequence[str], named: Columns) -> Columns:
    """Only the roles that have a column. One that bears its role's own name wins."""
    has = f"The file has: {some([name[:40] for name in names if name], 30)}."
    if missing := [name for name in _names(named) if name and name not in names]:
        raise InputError(
            f"--columns names {missing[0][:60]!r}, and no column is named so."
            f"{did_you_mean(missing[0], names)} {has}"
        )
    free = [name for name in dict.fromkeys(names) if name not in _names(named)]
    found = dict(named)
    for role in (role for role in _USUAL if role not in named):
        fit = [role] if role in free else [name for name in free if fits(role, name)]
        if fit[1:]:
            raise InputError(
                f"both {fit[0]!r} and {fit[1]!r} may hold the {role}. "
                f"Say which, such as {flag({**named, role: fit[0]})}"
            )
        if role == "reply" and not fit and EITHER in free:
            raise InputError(
                f"the column {EITHER!r} may hold a system's reply or the gold answer. If it is the "
                f"reply, add {flag({**named, role: EITHER})}. If not, name another column there."
            )
        if role in REQUIRED and not fit:
            raise InputError(
                f"no column holds the {role}. {has} Name one: {flag({**named, role: 'NAME'})}"
            )
        found[role] = fit[0] if fit else ""
    if twice := [name for name in _names(found) if name and names.count(name) > 1]:
        raise InputError(f"two columns are named {twice[0]!r}. Rename one.")
    return {role: found[role] for role in _USUAL if found[role]}


def fits(role: str, name: str) -> bool:
    return name in _USUAL[role].split() or (role == "gold" and bool(GOLD.fullmatch(name)))


def spelt(columns: Columns) -> str:
    return ",".join(f"{role}={one}" for role, name in columns.items() for one in name.split(","))


def flag(columns: Columns) -> str:
    return f"`--columns {shlex.quote(spelt(columns))}`"
