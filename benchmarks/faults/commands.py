"""The real command in its own process, watched from the provider's side and from the disk."""

import asyncio
import contextlib
import json
import time
from collections import Counter
from decimal import Decimal

from benchmarks.faults.bench import MODEL, prompt_of, write_bank
from echo_core.errors import EchoError
from echo_orchestrator.runs.audit import audit
from fakes.provider import KEY, FakeProvider
from fakes.server import serving
from support import kit

CONCURRENCY = 8
PATIENCE_S = 180


def flags_for(folder, size):
    questions, pages = write_bank(folder, size)
    paid = ["--model", MODEL, "--budget-usd", 100, "--concurrency", CONCURRENCY]
    return ["--questions", questions, "--evidence", pages, *paid]


class Subject:
    """One run folder, and a provider that serves it alone."""

    def __init__(self, out, flags, provider, url):
        self.out, self.flags, self.provider, self.url = out, flags, provider, url
        self.receipts = out / "receipts.jsonl"
        self.ordered = set()
        """The prompts that `--retry-unknown` has taken up, and that were not sent since."""

    def start(self, *, retry_unknown=False):
        words = ["run", "exam-a", *self.flags, "--out", self.out]
        if (self.out / "plan.json").exists():
            words = ["resume", self.out, *(["--retry-unknown"] if retry_unknown else [])]
        return kit.start(*words, "--runtime", "local", env={"OPENROUTER_BASE_URL": self.url})

    def whole_lines(self):
        data = self.receipts.read_bytes() if self.receipts.exists() else b""
        return data[: data.rfind(b"\n") + 1]

    def seen(self):
        return Counter(map(prompt_of, list(self.provider.calls)))

    def on_record(self):
        """By prompt: how often it was reserved, and how often answered. No kit code reads this."""
        lines = [json.loads(line) for line in self.whole_lines().splitlines()]
        prompts = {
            number: prompt_of(line["body"])
            for number, line in enumerate(lines, 1)
            if line["kind"] == "reserve" and "messages" in line["body"]
        }
        done = (line["reservation"] for line in lines if line.get("state") == "done")
        return Counter(prompts.values()), Counter(prompts[n] for n in done if n in prompts)

    def results(self):
        records = map(json.loads, (self.out / "records.jsonl").read_bytes().splitlines())
        return kit.report(self.out)["results"], [(r["item"], r["arms"]) for r in records]

    def finish(self, tally, name, unbroken, *, retry_unknown):
        """The last resume must give an unbroken run's results, and pass an audit."""
        code, text = ended(self.start(retry_unknown=retry_unknown))
        tally.expect(code == 0, f"{name}: the last resume exits with {code}: {text[-400:]}")
        if code:
            return
        tally.expect(self.results() == unbroken, f"{name}: the results are not an unbroken run's")
        reported, bill = kit.report(self.out)["cost_usd"], self.provider.billed_usd
        tally.expect(Decimal(reported) >= bill, f"{name}: {reported} reported, {bill} billed")
        try:
            asyncio.run(audit(self.out))
        except EchoError as error:
            tally.broken.append(f"{name}: the audit fails: {error}")


@contextlib.contextmanager
def subject(out, flags, delay_s=0):
    provider = FakeProvider(kit.lighthouse_model, key=KEY, delay_s=delay_s)
    with serving(provider) as url:
        yield Subject(out, flags, provider, url)


def unbroken_run(folder, flags):
    """Its results, and the seconds until its first call."""
    with subject(folder / "unbroken", flags) as run:
        started, command = time.monotonic(), run.start()
        wait_for(command, lambda: run.provider.calls)
        start_up_s = time.monotonic() - started
        code, text = ended(command)
        assert code == 0, text
        return run.results(), start_up_s


def wait_for(command, condition):
    kit.wait_until(lambda: command.poll() is not None or condition(), PATIENCE_S)


def ended(command):
    with command:
        try:
            text = command.communicate(timeout=PATIENCE_S)[0]
        finally:
            command.kill()
    return command.returncode, text
