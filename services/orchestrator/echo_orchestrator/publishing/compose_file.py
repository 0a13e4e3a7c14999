"""The zip's Compose file: the kit's own, with the run's images and nothing from a cache."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from echo_orchestrator import host
from echo_orchestrator.containers.project import project_of
from echo_orchestrator.ledger.provenance import Image, Runtime
from echo_orchestrator.publishing.weights import MODELS, Weights

WEIGHTS = "weights"
ORIGINAL = "/work/original"
HEADER = "# The kit's compose.yaml with this run's images. rerun.sh fills in the variables.\n"


class _WithoutAliases(yaml.SafeDumper):  # type: ignore[misc, unused-ignore]
    def ignore_aliases(self, data: object) -> bool:
        return True


def derive(
    runtime: Runtime,
    names: Mapping[str, str],
    models: Sequence[Weights],
    *,
    reads: bool,
    key_variables: Sequence[str] = (),
) -> dict[str, Any]:
    """`names` gives each service's image as the stranger's Docker will know it."""
    project = project_of(runtime.images, key_variables)
    services = project["services"]
    for name, service in services.items():
        service["image"] = names[name]
        service["volumes"] = [
            volume
            for volume in service.get("volumes", ())
            if not volume["target"].startswith("/cache/")
        ]
    images = {
        name: Image(id=image.id, digests=(names[name],) if "@" in names[name] else ())
        for name, image in runtime.images.items()
    }
    rerun = runtime.model_copy(update={"images": images, "engine": None})
    orchestrator = services["orchestrator"]
    orchestrator["environment"]["ECHO_RUNTIME"] = _literal(rerun.model_dump_json())
    orchestrator["volumes"].append(_read_only("bind", "${ECHO_SECRETS_DIR}/run", ORIGINAL))
    if "relay" in services:
        _mount_models(services["relay"], models)
    if reads:
        readers = _read_only("bind", "${ECHO_READERS_DIR}", "/cache/readers")
        services["firewall"]["volumes"].append(readers)
    if "games" in services:
        _mount_games(services)
    if WEIGHTS in names:
        project["volumes"] = {WEIGHTS: {}}
        services["relay"]["volumes"].append(_read_only("volume", WEIGHTS, MODELS))
        services[WEIGHTS] = {
            "image": names[WEIGHTS],
            "command": ["never-started"],
            "network_mode": "none",
            "volumes": [{"type": "volume", "source": WEIGHTS, "target": MODELS}],
        }
    return project


def dump(project: Mapping[str, Any]) -> str:
    return HEADER + str(yaml.dump(project, Dumper=_WithoutAliases, sort_keys=False, width=1000))


def _mount_models(relay: dict[str, Any], models: Sequence[Weights]) -> None:
    """The stranger's own copy appears under the very name that the spec gives."""
    relay["working_dir"] = "/tmp"
    relay["volumes"].append(_read_only("bind", "${ECHO_MODELS_DIR}", "/models"))
    for model in models:
        if not model.converted:
            name = model.spec.removeprefix("llama/").removeprefix("~/")
            inside = posixpath.normpath(posixpath.join("/tmp", name))
            targets = host.part_names(inside)
            if len(targets) != len(model.files):  # parts keep their names, in a folder so called
                targets = [f"{inside}/{file}" for file in model.files]
            relay["volumes"] += [
                _read_only("bind", f"${{ECHO_MODELS_DIR}}/{file}", _literal(target))
                for file, target in zip(model.files, targets, strict=True)
            ]


def _mount_games(services: dict[str, Any]) -> None:
    """The orchestrator picks the run's games by digest, from its own and the stranger's."""
    shelf = _read_only("bind", "${ECHO_SECRETS_DIR}/games", "/cache/games")
    given = _read_only("bind", "${ECHO_GAMES_DIR}", "/cache/environment_files")
    services["games"]["volumes"].append(shelf)
    services["orchestrator"]["volumes"] += [shelf | {"read_only": False}, given]


def _read_only(kind: str, source: str, target: str) -> dict[str, Any]:
    return {"type": kind, "source": source, "target": target, "read_only": True}


def _literal(text: str) -> str:
    return text.replace("$", "$$")
