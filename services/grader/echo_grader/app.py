"""The grader's routes. All are pure and take batches."""

from fastapi import FastAPI

from echo_core.errors import InputError
from echo_core.grader import (
    Attempts,
    Cases,
    Grades,
    GridCases,
    GridScores,
    LevelCases,
    LevelScores,
    Readings,
)
from echo_core.service import create_service
from echo_grader import grids, levels
from echo_grader.answers.grading import grade, read


def create_app(token: str) -> FastAPI:
    app = create_service("grader", token=token)

    @app.post("/v1/read")
    def read_answers(request: Attempts) -> Readings:
        """Each reply's final answer as written, or null. It takes no gold answer."""
        return Readings(readings=tuple(map(read, request.attempts)))

    @app.post("/v1/grade")
    def grade_answers(request: Cases) -> Grades:
        """Each reply's grade, with its reason."""
        grades = []
        for case in request.cases:
            try:
                grades.append(grade(case, request.grader))
            except InputError as error:
                raise InputError(f"Cannot grade {case.question[:80]!r}. {error}") from error
        return Grades(grades=tuple(grades))

    @app.post("/v1/grids")
    def score_grids(request: GridCases) -> GridScores:
        """Scores attempts at ARC-AGI-2's tasks."""
        return GridScores(scores=tuple(map(grids.score, request.cases)))

    @app.post("/v1/levels")
    def score_levels(request: LevelCases) -> LevelScores:
        """Scores episodes of ARC-AGI-3's games."""
        return LevelScores(scores=tuple(map(levels.score, request.cases)))

    return app
