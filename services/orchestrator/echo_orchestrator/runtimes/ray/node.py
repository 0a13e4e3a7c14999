"""The nodes' image starts here: `ray start` with the given flags, quiet and in the foreground."""

import argparse
import os
import socket
import tempfile
from pathlib import Path

from echo_orchestrator.runtimes.ray.quiet import FINDS_ITS_ADDRESS, QUIET, home_for_a_node


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--node-ip-address")
    given, flags = parser.parse_known_args()
    address = given.node_ip_address or socket.gethostbyname(socket.gethostname())
    if "--head" in flags:
        flags.insert(0, "--include-dashboard=false")
    # Ray reads this on import. The command needs it on to join a head, and what it starts does not.
    os.environ.update(QUIET | home_for_a_node(Path(tempfile.mkdtemp())) | {FINDS_ITS_ADDRESS: "1"})
    from ray._private import services
    from ray.scripts.scripts import cli

    os.environ.update(QUIET)
    # A worker would look for its address even when it is given.
    services.node_ip_address_from_perspective = lambda _=None: address
    cli(["start", "--block", f"--node-ip-address={address}", *flags], prog_name="ray")


if __name__ == "__main__":
    main()
