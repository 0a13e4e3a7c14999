"""The tables of Ragas and DeepEval, which are known by the names of their columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from echo_orchestrator.exams.qa import cells, reply_columns
from echo_orchestrator.exams.qa.logs.log import ERROR, Row, failure
from echo_orchestrator.exams.qa.reply_columns import Columns


@dataclass(frozen=True)
class Tool:
    name: str
    signs: tuple[str, ...]
    """Columns that together are its own."""
    columns: Columns
    """Those that their names would not settle."""
    joins: bool = False
    """It may join a row's contexts with bars."""

    def roles(self, names: Sequence[str], named: Columns) -> Columns:
        """`--columns` wins. A role whose column is absent stays empty: `context` is never it."""
        own = {
            role: name if name in names else ""
            for role, name in self.columns.items()
            if name not in named.values()
        }
        return {**own, **named}

    def rows(self, rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
        missing = failure("failed", f"The row from {self.name} has no reply.")
        told = [columns[role] for role in ("reply", "label") if role in columns]
        for place, row in rows:
            if not any(cells.is_filled(row.get(name)) for name in told):
                row[ERROR] = missing
            if (contexts := columns.get("contexts")) and isinstance(text := row.get(contexts), str):
                joined = self.joins and not text.startswith(('["', "['", "[]"))
                row[contexts] = text.split("|") if joined else cells.with_commas(text)
            yield place, row


TOOLS = (
    Tool("Ragas", ("user_input", "response"), {}),
    *(
        Tool("Ragas", ("question", "answer", "contexts", gold), {"reply": "answer", "gold": gold})
        for gold in ("ground_truth", "ground_truths")
    ),
    Tool(
        "DeepEval",
        ("input", "actual_output"),
        {"reply": "actual_output", "contexts": "retrieval_context"},
        joins=True,
    ),
)


def tool_of(names: Sequence[str]) -> Tool | None:
    """None also where another column may hold the reply."""
    replies = {name for name in names if name == "reply" or reply_columns.fits("reply", name)}
    return next((one for one in TOOLS if replies <= set(one.signs) <= set(names)), None)
