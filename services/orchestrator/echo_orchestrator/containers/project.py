"""`compose.yaml`, cut down to the services that a run starts."""

from collections.abc import Collection
from typing import Any

import yaml

from echo_orchestrator.containers.kit_files import kit_file


def project_of(names: Collection[str], key_variables: Collection[str] = ()) -> dict[str, Any]:
    """Docker has room for about thirty networks, so a run makes only those that it uses."""
    kit = yaml.safe_load(kit_file("compose.yaml").read_text("utf-8"))
    relay = kit["services"]["relay"]
    for variable in sorted(key_variables):  # each is a secret of that name, as the usual two are
        prefix = variable.removesuffix("API_KEY")
        if f"{prefix}KEY_FILE" not in relay["environment"]:
            kit["secrets"][variable] = {"file": f"${{ECHO_SECRETS_DIR}}/{variable}"}
            relay["secrets"].append(variable)
            relay["environment"] |= {
                f"{prefix}KEY_FILE": f"/run/secrets/{variable}",
                f"{prefix}BASE_URL": None,
            }
    services = {name: dict(kit["services"][name]) for name in names}
    absent = kit["services"].keys() - services.keys()
    for service in services.values():
        service.pop("profiles", None)
        service["networks"] = [name for name in service["networks"] if name not in absent]
        if not service["networks"]:
            service["network_mode"] = "none"
            del service["networks"]
    project = {"services": services}
    for part in ("networks", "secrets"):
        used = {name for service in services.values() for name in service.get(part, ())}
        project[part] = {name: value for name, value in kit[part].items() if name in used}
    return project
