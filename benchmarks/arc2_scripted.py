"""All 120 evaluation tasks through all four arms, against a scripted model, and then the audit.

python -m benchmarks.arc2_scripted DATA_DIR OUT_DIR
"""

import json
import sys
import tarfile
import time
from pathlib import Path

from fakes.provider import FakeProvider
from fakes.server import serving
from support.kit import echo_exam, receipts, report
from support.pages import page_text

STORIES = ("right at the first try", "repaired", "verified, and wrong on the test", "abstained")


def rows(grid):
    return "\n".join(" ".join(map(str, row)) for row in grid)


def packed(grid):
    return "/".join("".join(map(str, row)) for row in grid)


def checksum(grid):
    return sum((n + 1) * ord(char) for n, char in enumerate(packed(grid)))


def looking_up(pairs):
    table = {checksum(pair["input"]): packed(pair["output"]) for pair in pairs}
    return f"""```python
TABLE = {table}

def transform(grid):
    text = "/".join("".join(map(str, row)) for row in grid)
    found = TABLE.get(sum((n + 1) * ord(char) for n, char in enumerate(text)), "0")
    return [[int(cell) for cell in row] for row in found.split("/")]
```"""


def scripted(tasks):
    firsts = [rows(task["train"][0]["input"]) for task in tasks]

    def answer(body):
        opening, last = body["messages"][0]["content"], body["messages"][-1]["content"]
        n = firsts.index(opening.partition("Input:\n")[2].partition("\nOutput:")[0])
        task = tasks[n]
        if "transform" not in opening:
            asked = opening.partition("Test input:")[2]
            pair = next(pair for pair in task["test"] if rows(pair["input"]) in asked)
            return f"```\n{rows(pair['input' if n % 4 else 'output'])}\n```"
        everything = task["train"] + task["test"]
        told = "was run on the examples" in last
        known = (everything, everything if told else task["train"][1:], task["train"], [])
        return looking_up(known[n % 4])

    return answer


def main(data, out):
    with tarfile.open(data / "arc-agi-2/evaluation.tar.gz") as tar:
        tasks = [json.load(tar.extractfile(member)) for member in tar if member.isfile()]
    provider = FakeProvider(scripted(tasks))
    started = time.monotonic()
    with serving(provider) as url:
        model = f"openai/vendor/alpha@{url}"
        print(echo_exam("run", "arc-agi-2", "--data", data, "--model", model, "--out", out).stdout)
    print(f"{len(provider.calls):,} calls in {time.monotonic() - started:.0f} s")
    print(echo_exam("audit", out).stdout)

    scores = {row["arm"]: row["score"] for row in report(out)["results"]}
    assert scores == {"M": 0.25, "P": 0.25, "Pxk": 0.25, "Pxk+ECHO": 0.5}, scores
    assert all(story in page_text(out) for story in STORIES)
    said = {
        t["content"] for call in provider.calls for t in call["messages"] if t["role"] == "user"
    }
    sent = {rows(g) for line in receipts(out, "reserve") for g in line["body"].get("inputs", ())}
    hidden = [rows(pair["output"]) for task in tasks for pair in task["test"]]
    leaked = [one for one in hidden if one in sent or any(f":\n{one}\n" in text for text in said)]
    print(f"{len(leaked)} of {len(hidden)} test outputs reached a prompt or the sandbox's inputs")
    assert sent
    assert not leaked


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
