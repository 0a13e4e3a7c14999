"""Recorded replies of two systems, and the scores of two checkers."""

import csv

from support.kit import echo_exam

SYSTEMS = ("alpha", "beta")


def write_csv(path, rows, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def is_right(n):
    return n % 4 != 0


def sharp(n):
    """Every right answer outscores every wrong one."""
    return 0.6 * is_right(n) + 0.1 + n % 100 / 1000


def blunt(n):
    return (n * 37 % 101) / 101


def replies(folder, numbers, systems=SYSTEMS):
    """The flags of a run on them."""
    rows = [
        (f"q{n}", f"Who kept lighthouse {n}?", "Ada", system, said, is_right(n), "Ada kept it.")
        for n in numbers
        for system in systems
        for said in ["Ada" if is_right(n) else "Bo"]
    ]
    header = ("id", "question", "gold", "model", "reply", "label", "contexts")
    flags = ["--replies", write_csv(folder / "replies.csv", [header, *rows]), "--grader", "labels"]
    for checker in (sharp, blunt):
        scores = [(system, f"q{n}", checker(n)) for n in numbers for system in systems]
        path = write_csv(folder / f"{checker.__name__}.csv", [("model", "id", "score"), *scores])
        flags += ["--scores", f"{checker.__name__}={path}"]
    return flags


def run(folder, numbers, *flags, systems=SYSTEMS):
    folder.mkdir(exist_ok=True)
    echo_exam("run", "own", *replies(folder, numbers, systems), *flags, "--out", folder / "run")
    return folder / "run"
