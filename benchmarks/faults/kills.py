"""`kill -9` of the orchestrator or of its services at random moments, each followed by a resume."""

import contextlib
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.faults.bench import Tally, away_from_the_user
from benchmarks.faults.commands import (
    CONCURRENCY,
    ended,
    flags_for,
    subject,
    unbroken_run,
    wait_for,
)
from support.kit import wait_until

SIZE = 100
KILLS_A_RUN = 25
RUNS_AT_ONCE = 4
ITEMS_A_KILL = 7
CYCLE = (
    ("orchestrator", "mid-call"),
    ("services", "mid-call"),
    ("orchestrator", "start-up"),
    ("orchestrator", "mid-call"),
    ("services", "start-up"),
    ("orchestrator", "mid-call"),
    ("orchestrator", "start-up"),
)
LAST = ("orchestrator", "report")


def measure(folder, seed, size):
    tally = Tally()
    with away_from_the_user(folder):
        flags = flags_for(folder, ITEMS_A_KILL * min(size, KILLS_A_RUN))
        unbroken, start_up_s = unbroken_run(folder, flags)

        def chain(number, kills):
            rng = random.Random(f"{seed}/{number}")
            dice = random.Random(rng.random())
            with subject(folder / f"run-{number}", flags, lambda _: dice.uniform(0, 0.1)) as run:
                return _chain(rng, run, kills, unbroken, start_up_s)

        runs = 0
        # A kill that comes too late is not counted, and a further run makes up for it.
        while (left := size - tally.figures["kills"]) and not tally.broken:
            shares = [min(KILLS_A_RUN, n) for n in range(left, 0, -KILLS_A_RUN)]
            with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
                for one in pool.map(chain, range(runs, runs + len(shares)), shares):
                    tally.add(one)
            runs += len(shares)
    tally.figures["runs"] = runs
    return tally


def _chain(rng, run, kills, unbroken, start_up_s):
    tally = Tally()
    late = max(kills // 8, kills > 2)
    early = [CYCLE[n % len(CYCLE)] for n in range(kills - late)]
    rng.shuffle(early)
    for number, (victim, moment) in enumerate(early + [LAST] * late):
        name = f"{run.out.name}, kill {number + 1} ({victim}, {moment})"
        retry_unknown = rng.random() < 0.25
        with _watched(run, tally, name, retry_unknown=retry_unknown):
            command = run.start(retry_unknown=retry_unknown)
            _wait_for_moment(rng, run, command, moment, start_up_s)
            hit = _kill(command, victim, tally, name)
        tally.figures["kills"] += hit
        tally.figures[f"kills of the {victim}, {moment}"] += hit
        if victim == "orchestrator" and moment == "mid-call" and (kills < 8 or rng.random() < 0.4):
            _tear(rng, run, tally)
    with _watched(run, tally, run.out.name, retry_unknown=True):
        run.finish(tally, run.out.name, unbroken, retry_unknown=True)
    tally.figures["calls"] += len(run.provider.calls)
    tally.figures["torn lines set aside"] += len(list(run.out.glob("receipts.torn-*")))
    return tally


def _wait_for_moment(rng, run, command, moment, start_up_s):
    if moment == "start-up":
        time.sleep(rng.uniform(0, start_up_s))
    elif moment == "mid-call":
        calls = len(run.provider.calls) + rng.randint(1, 16)
        wait_for(command, lambda: len(run.provider.calls) >= calls)
        time.sleep(rng.uniform(0, 0.03))
    else:
        before = len(run.whole_lines())
        wait_for(command, lambda: b'"kind":"close"' in run.whole_lines()[before:])
        if rng.random() < 0.5:
            time.sleep(rng.uniform(0, start_up_s / 2))
        else:
            wait_for(command, (run.out / rng.choice(["charts", "records.jsonl"])).exists)


def _children(command):
    return psutil.Process(command.pid).children() if command.poll() is None else []


def _services(command):
    for child in _children(command):
        with contextlib.suppress(psutil.Error):
            if "echo_core.launcher" in child.cmdline():
                return child
    return None


def _is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _kill(command, victim, tally, name):
    """True if the victim was still there."""
    if victim == "services":
        wait_for(command, lambda: _services(command))
    services = _services(command)
    if victim == "orchestrator":
        command.kill()
    elif services:
        services.kill()
    code, text = ended(command)
    said = f"{name}: exit {code}: {text[-400:]}"
    tally.expect("Traceback" not in text, said)
    if code != -signal.SIGKILL:
        told = (code, "echo-exam resume" in text) == (3, True) or "nothing was spent" in text
        tally.expect(code == 0 or (victim == "services" and told), said)
    wait_until(lambda: not services or _is_gone(services))
    return code == -signal.SIGKILL if victim == "orchestrator" else bool(services)


def _tear(rng, run, tally):
    """A kill seldom lands inside a write, so the start of a line is added by hand."""
    lines = run.whole_lines()
    if lines and lines == run.receipts.read_bytes() and not (run.out / "seal.json").exists():
        last = lines.splitlines()[-1]
        with run.receipts.open("ab") as file:
            file.write(last[: rng.randint(1, len(last))])
        tally.figures["torn lines made"] += 1


@contextlib.contextmanager
def _watched(run, tally, name, *, retry_unknown):
    """Checks what one command did to the file and to the provider."""
    lines, seen, (earlier, answered) = run.whole_lines(), run.seen(), run.on_record()
    yield
    reserved, now_answered = run.on_record()
    sent = run.seen() - seen
    repeated = {prompt for prompt, times in sent.items() if times + seen[prompt] > 1}
    # An order stands until it is carried out: the call may have found the services dead.
    run.ordered |= {
        p for p in reserved - earlier if retry_unknown and p in seen and p not in answered
    }
    allowed = {p for p in repeated if p in run.ordered and sent[p] == 1}
    run.ordered -= sent.keys()
    lost = sent.keys() - now_answered.keys()
    tally.expect(run.whole_lines().startswith(lines), f"{name}: earlier lines changed")
    tally.expect(not run.seen() - reserved, f"{name}: a call has no reservation")
    tally.expect(repeated == allowed, f"{name}: {len(repeated - allowed)} calls were paid twice")
    tally.expect(len(lost) <= CONCURRENCY, f"{name}: {len(lost)} replies lost, not all in flight")
    tally.figures["calls cut off in flight"] += len(lost)
    tally.figures["calls repeated on order"] += len(allowed)
