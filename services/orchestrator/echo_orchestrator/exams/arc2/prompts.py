"""What a model is shown of a task: the examples and the test inputs, never a test output."""

from echo_core.grids import Grid
from echo_orchestrator.exams.arc2.plan import ArcPlan
from echo_orchestrator.exams.arc2.records import Task
from echo_orchestrator.inputs.templates import fill


def for_grid(plan: ArcPlan, task: Task, test: Grid) -> str:
    return fill(plan.prompts["grid"], examples=_examples(plan, task), test=_rows(test))


def for_program(plan: ArcPlan, task: Task) -> str:
    tests = "\n\n".join(
        fill(plan.prompts["test"], number=number, input=_rows(pair.input))
        for number, pair in enumerate(task.test, 1)
    )
    asked = fill(plan.prompts["program"], examples=_examples(plan, task), tests=tests)
    return plan.with_import_rule(asked)


def _examples(plan: ArcPlan, task: Task) -> str:
    return "\n\n".join(
        fill(plan.prompts["example"], number=n, input=_rows(pair.input), output=_rows(pair.output))
        for n, pair in enumerate(task.train, 1)
    )


def _rows(grid: Grid) -> str:
    return "\n".join(" ".join(map(str, row)) for row in grid)
