"""`ask`."""

from functools import partial

from echo_core.firewall import ABSTENTION
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.exams.qa import asking
from echo_orchestrator.options import Options
from echo_orchestrator.report.text import counted, one_line, usd


def ask(question: str, options: Options) -> None:
    if not options.models:
        say(f"Asking {asking.DEFAULT_MODEL}. --model SPEC names a stronger one.", error=True)
    asked, sitting = asking.ask(question, options, partial(say, error=True))
    verdict = asked.verdict
    if verdict.accepted:
        lines: tuple[str | None, ...] = (verdict.reason,)
        if extract := verdict.citation:
            place = " › ".join(filter(None, (extract.title, extract.section)))
            lines = (f"“{extract.text}”", place, extract.url)
        say(f"{verdict.output}\n")
        for line in filter(None, lines):
            say(f"  {one_line(line)}")
        if verdict.unchecked:  # apart, so that a pipe gets only what was checked
            say(f"\nunchecked: {one_line(verdict.unchecked)}", error=True)
    else:
        say(f"{ABSTENTION}.\n\n  {_why(asked)}")
    if cost_usd := sitting.progress.cost_usd():
        say(f"\nCost: {usd(cost_usd)}. Receipts: {sitting.run.folder}", error=True)


def _why(asked: asking.Asked) -> str:
    """Not the verdict's own reason, which quotes the answer that it refuses."""
    if not asked.extracts:
        return "The search found no evidence on this question."
    if asked.verdict.cause == "no_answer":
        return "The model gave no answer."
    extracts = counted(len(asked.extracts), "extract")
    return f"The model's answer is not supported by the {extracts} that the search found."
