"""What goes into each image that the kit builds itself. Nothing that grading hides is in one."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from echo_core.digests import digest, file_sha256
from echo_core.messages import Message

HERE = Path(__file__).parent
TOOLS_LOCK = HERE / "testbed" / "tools.lock.json"
TOOLS_DOCKERFILE = HERE / "testbed" / "tools.Dockerfile"
INSTANCE_DOCKERFILE = HERE / "testbed" / "instance.Dockerfile"


@dataclass(frozen=True)
class Recipe:
    package: str
    requirements: Path
    files: dict[str, str] = field(default_factory=dict)
    """The repository, unless it comes from an sdist."""
    release: str = ""
    """A requirement with its sdist's hash."""

    @property
    def image(self) -> str:
        recipe = [file_sha256(path) for path in (INSTANCE_DOCKERFILE, self.requirements)]
        key = digest([tools_image(), *recipe, self.files, self.release])
        return f"echo-exam-testbed-{self.package}:{key[:12]}"


class Sdist(Message):
    sdist: str
    sha256: str
    test_command: str

    @property
    def recipe(self) -> Recipe:
        package, _, version = self.sdist.lower().removesuffix(".tar.gz").rpartition("-")
        release = f"{package}=={version} --hash=sha256:{self.sha256}"
        return Recipe(package, HERE / "sdist" / f"{package}.txt", release=release)


class Practice(Message):
    """A repository of one module, in which the line `wrong` should be `right`."""

    package: str
    statement: str
    wrong: str
    right: str
    module: str
    tests: str
    hidden_tests: str

    @property
    def module_path(self) -> str:
        return f"{self.package}.py"

    @property
    def tests_path(self) -> str:
        return f"tests/test_{self.package}.py"

    @property
    def recipe(self) -> Recipe:
        files = {self.module_path: self.module, self.tests_path: self.tests}
        return Recipe(self.package, HERE / "practice" / "requirements.txt", files)


def tools_image() -> str:
    key = digest([file_sha256(TOOLS_DOCKERFILE), file_sha256(TOOLS_LOCK)])
    return f"echo-exam-testbed:{key[:12]}"


def sdists() -> dict[str, Sdist]:
    """By instance id."""
    pins = tomllib.loads((HERE / "sdist" / "instances.toml").read_text("utf-8"))
    return {instance_id: Sdist(**pin) for instance_id, pin in pins.items()}


def practices() -> list[Practice]:
    return [
        Practice(package=path.stem, **tomllib.loads(path.read_text("utf-8")))
        for path in sorted((HERE / "practice").glob("*.toml"))
    ]


def by_image() -> dict[str, Recipe]:
    recipes = [one.recipe for one in sdists().values()] + [one.recipe for one in practices()]
    return {recipe.image: recipe for recipe in recipes}
