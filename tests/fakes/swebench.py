"""The workspace and the harness with no containers: a command is its own output and diff."""

from echo_core.harness import Evaluated, Evaluation
from echo_core.service import create_service
from echo_core.workspace import Checkout, Command, Episode, Ran


def create_app(token):
    app = create_service("stand-in", token=token)

    @app.post("/v1/open")
    def open_episode(request: Checkout) -> Episode:
        return Episode(episode=request.episode)

    @app.post("/v1/run")
    def run(request: Command) -> Ran:
        return Ran(exit_code=0, output=request.command, diff=request.command)

    @app.post("/v1/close")
    def close(request: Episode) -> Episode:
        return request

    @app.post("/v1/evaluate")
    def evaluate(request: Evaluation) -> Evaluated:
        logs = {"test_output.txt": request.patch}
        return Evaluated(
            resolved=bool(request.patch), harness="0", image_id="1", image_digests=(), logs=logs
        )

    return app
