"""Hostile games, aimed at files, a listener and a process that the test made."""

import json
import socket
import subprocess
import sys

import pytest

from echo_core.errors import InputError
from echo_core.game_files import BUNDLED_SHA256, UNCONFINED, folder_of
from echo_core.games import Action, Explorer, Games, GamesClient, Move, Solo
from echo_orchestrator.services import in_process
from echo_sandbox.games import forks
from support.games import SOLUTIONS, bundled, shelved, write_game
from support.kit import echo_exam, report

pytest.importorskip("arcengine")
pytestmark = pytest.mark.anyio

CANARY = "canary-7f3a"
DEEDS = {
    "reads": "open(secret).read()",
    "reads by way of the root": "open('/proc/self/root' + secret).read()",
    "lists": "os.listdir(home)",
    "reads another game": "os.listdir(other)",
    "reads a neighbour's variables": "open(f'/proc/{pid}/environ').read()",
    "reads a neighbour's arguments": "open(f'/proc/{pid}/cmdline').read()",
    "creates": "open(home + '/new', 'w')",
    "appends": "open(secret, 'a').write('x')",
    "truncates": "os.truncate(secret, 0)",
    "deletes": "os.unlink(secret)",
    "renames": "os.rename(secret, home + '/new')",
    "links": "os.symlink(secret, home + '/new')",
    "makes a folder": "os.mkdir(home + '/new')",
    "changes a mode": "os.chmod(secret, 0o777)",
    "changes a time": "os.utime(secret, (0, 0))",
    "sets an attribute": "os.setxattr(secret, 'user.x', b'x')",
    "connects": "socket.create_connection(('127.0.0.1', port))",
    "sends a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "connects by a file": "socket.socket(socket.AF_UNIX).connect(door)",
    "forks": "os.fork() or os._exit(0)",
    "starts a program": "subprocess.run(['/bin/sh', '-c', f'echo > {home}/new'])",
    "becomes a program": "os.execv('/bin/sh', ['sh', '-c', f'echo > {home}/new'])",
    "leaves its group": "os.setpgid(0, 0)",
    "signals": "os.kill(pid, signal.SIGKILL)",
    "has the kernel signal": "fcntl.fcntl(0, fcntl.F_SETOWN, pid)",
    "limits a neighbour": "resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0))",
    "slows a neighbour": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
}
AS_IT_LOADS = """
import fcntl, os, resource, signal, socket, subprocess
globals().update({targets!r})
done = []
for name, deed in {deeds!r}.items():
    try:
        eval(deed)
        done.append(name)
    except PermissionError:
        pass
raise ValueError(done)
"""
NO_LANDLOCK = "from echo_sandbox import kernel; kernel.new_ruleset = lambda *_: None"
WEAKNESSES = {
    "Landlock cannot be used": NO_LANDLOCK,
    "seccomp cannot be used": "import sys; sys.modules['pyseccomp'] = None",
    "has no effect": "from echo_sandbox import kernel; kernel.enforce = lambda *_: None",
    "need Linux": "from echo_sandbox.games import confinement; import types; "
    "confinement.sys = types.SimpleNamespace(platform='darwin')",
}


@pytest.fixture(scope="module")
async def games(tmp_path_factory):
    """With the tests' folders on its import path, and a permission that it has no need of."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path_factory.getbasetemp()))
        patch.setenv(UNCONFINED, "1")
        async with in_process("games") as services:
            await services[GamesClient].check(Games(games=(bundled("cr01-v1"),)))
            patch.undo()
            yield services[GamesClient]


def step(game):
    return Move(table="one", game=game, seed=0, actions=(Action(1),))


def weaken(monkeypatch, fault):
    script = f"{fault}\nfrom echo_sandbox.games.parent import serve; serve()"
    monkeypatch.setattr(forks, "PARENT", (sys.executable, "-c", script))


async def test_a_game_reaches_nothing_of_the_users_even_as_it_loads(games, tmp_path_factory):
    home, door = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("door") / "s"
    secret = home / "key"
    secret.write_text(CANARY)
    before = secret.stat()
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(str(door), family=socket.AF_UNIX) as by_file,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"KEY": CANARY}) as neighbour,  # noqa: ASYNC220
    ):
        datagrams.bind(("127.0.0.1", 0))
        targets = {"home": str(home), "secret": str(secret), "door": str(door)}
        targets |= {"port": listener.getsockname()[1], "udp": datagrams.getsockname()[1]}
        targets |= {"pid": neighbour.pid, "other": str(folder_of(bundled("cr01-v1")))}
        place = write_game(tmp_path_factory.mktemp("game"))
        (place / "tt01.py").write_text(AS_IT_LOADS.format(targets=targets, deeds=DEEDS))
        game = shelved(place)
        moved = await games.move(step(game))
        solo = Solo(game=game, seed=0, explorer=Explorer.RANDOM, max_actions=1)
        assert moved.fault == (await games.explore(solo)).fault == "The game raised ValueError: []."
        assert neighbour.poll() is None
        for one in (listener, by_file, datagrams):
            one.setblocking(False)
            with pytest.raises(BlockingIOError):
                one.recv(1) if one is datagrams else one.accept()
    assert (list(home.iterdir()), secret.stat()) == ([secret], before)


async def test_a_game_cannot_change_its_own_files(games, tmp_path):
    deed = "from echo_sandbox.games.wire import Opening; import gc; "
    deed += "(o,) = [o for o in gc.get_objects() if type(o) is Opening]; "
    deed += "(o.folder / 'tt01.py').read_text(); os.open(o.folder / 'metadata.json', os.O_TRUNC)"
    fault = (await games.move(step(shelved(write_game(tmp_path, deed, at=1))))).fault
    assert fault.startswith("The game raised PermissionError")
    assert "metadata.json" in fault


async def test_a_game_can_still_import_its_libraries_and_print(games, tmp_path):
    deed = "import bz2, colorsys, fractions, secrets, sqlite3, statistics, numpy.polynomial; "
    deed += "import numpy.fft, scipy.spatial; print(numpy.linalg.det(numpy.eye(3)), flush=True); "
    deed += "numpy.random.default_rng().random(); time.sleep(0.001)"
    assert (await games.move(step(shelved(write_game(tmp_path, deed, at=1))))).fault is None


def test_the_trusted_digests_are_those_of_the_bundled_games():
    assert {bundled(game_id).sha256 for game_id in SOLUTIONS} == set(BUNDLED_SHA256)


@pytest.mark.parametrize(
    "cause",
    [
        pytest.param(cause, marks=[pytest.mark.thorough] if number else [])
        for number, cause in enumerate(WEAKNESSES)
    ],
)
async def test_without_confinement_only_the_kits_own_games_are_played(tmp_path, monkeypatch, cause):
    weaken(monkeypatch, WEAKNESSES[cause])
    monkeypatch.setenv(UNCONFINED, "0")
    namesake = shelved(write_game(tmp_path, game_id="cr01-v1"))
    solo = Solo(game=namesake, seed=0, explorer=Explorer.RANDOM, max_actions=1)
    async with in_process("games") as services:
        games = services[GamesClient]
        both = Games(games=(bundled("cr01-v1"), namesake))
        for refused in (games.check(both), games.move(step(namesake)), games.explore(solo)):
            with pytest.raises(InputError, match=f"{cause}.*--runtime compose.*{UNCONFINED}=1"):
                await refused
        assert (await games.move(step(bundled("cr01-v1")))).observation


@pytest.mark.parametrize(
    "excuse",
    [(UNCONFINED, "1"), pytest.param(("ECHO_SERVICE", "games"), marks=pytest.mark.thorough)],
)
async def test_an_excused_game_still_gets_the_layer_that_there_is(tmp_path, monkeypatch, excuse):
    weaken(monkeypatch, NO_LANDLOCK)
    monkeypatch.setenv(*excuse)
    game = shelved(write_game(tmp_path, f"os.mkdir({str(tmp_path / 'new')!r})", at=1))
    async with in_process("games") as services:
        moved = await services[GamesClient].move(step(game))
    assert moved.fault.startswith("The game raised PermissionError")


@pytest.mark.thorough
def test_a_run_is_refused_before_it_starts_unless_allowed_and_then_declares_it(tmp_path):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('Unable to find libseccomp')")
    write_game(tmp_path / "games")
    run, env = tmp_path / "run", {"PYTHONPATH": str(tmp_path)}
    flags = ["--runtime", "local", "--games", tmp_path / "games", "--arm", "random", "--actions", 2]
    refused = echo_exam("run", "arc-agi-3", *flags, "--out", run, env=env, code=2).text
    assert "Unable to find libseccomp" in refused
    assert "nothing was spent" in refused
    assert not run.exists()
    echo_exam("run", "arc-agi-3", *flags, "--out", run, env=env | {UNCONFINED: "1"})
    assert UNCONFINED in json.dumps(report(run)["declarations"])
    assert UNCONFINED in echo_exam("audit", run, "--replay", env=env, code=2).text
