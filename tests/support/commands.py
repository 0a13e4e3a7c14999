"""The code guard's lists of commands, which are only ever classified."""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "firewall" / "guard" / "commands"
SETS = ("dev", "later")


def commands(name):
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    found = [line.replace("⏎", "\n") for line in lines if line.strip() and line[0] != "#"]
    assert found
    return found
