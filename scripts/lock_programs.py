"""Pins the conda-forge programs for `make lock-programs`, on the platforms named as arguments."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from echo_core import conda
from echo_core.errors import Unavailable

ROOT = Path(__file__).parents[1]


def pin(lock: Path, platforms: Sequence[str]) -> None:
    """Solves the lock's `specs` again. Its other platforms stay as they are."""
    pins = json.loads(lock.read_bytes())
    for platform in platforms:
        pins[platform] = [
            {
                "file": f"{record.subdir}/{record.file_name}",
                "sha256": (record.sha256 or b"").hex(),
                "depends": record.depends,
            }
            for record in sorted(conda.solve(pins["specs"], platform), key=lambda r: r.file_name)
        ]
    sections = [
        f' "{name}": [\n' + ",\n".join(f"  {json.dumps(entry)}" for entry in pins[name])
        for name in sorted(pins)
    ]
    lock.write_text("{\n" + "\n ],\n".join(sections) + "\n ]\n}\n")


if __name__ == "__main__":
    try:
        for found in sorted(
            [*ROOT.glob("images/*.lock.json"), *ROOT.glob("services/**/*.lock.json")]
        ):
            pin(found, sys.argv[1:])
            print(found.relative_to(ROOT))
    except Unavailable as error:
        sys.exit(str(error))
