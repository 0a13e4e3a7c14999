"""Fetches the weights where there is no `echo-exam`: in the firewall's image."""

import sys

from echo_core.errors import EchoError
from echo_firewall.reader.weights import prepare

if __name__ == "__main__":
    try:
        prepare()
    except EchoError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
