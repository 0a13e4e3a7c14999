"""Keeps Ray from talking to anything but its own cluster."""

from pathlib import Path

FINDS_ITS_ADDRESS = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Off, a process that was not given its address takes loopback. On, it looks for its route to a
public name server."""

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With reports off, a head still sends one to say so.
    "RAY_USAGE_STATS_REPORT_URL": "",
    FINDS_ITS_ADDRESS: "0",
    # Under `uv run`, Ray would upload the working folder.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def home_for_a_node(folder: Path) -> dict[str, str]:
    """Without this file a head asks three clouds' metadata servers, even with reports off."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {"HOME": str(folder)}
