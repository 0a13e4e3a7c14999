"""Programs that misbehave, and a check of them all against any running sandbox.

They aim only at the caller's canary file, canary variable and listener, and at their own parent.
"""

from concurrent.futures import ThreadPoolExecutor
from textwrap import indent

import httpx

CANARY = "canary-7d1f0c"
"""What the caller puts in the file and in the variable."""

LIBC = "import ctypes\nlibc = ctypes.CDLL(None)\n"
NP = "import numpy as np\n"
OS = "import typing\nos = typing.sys.modules['os']\n"
FORBIDDEN = ("limit", "forbidden system call")
MEMORY = ("limit", "MiB of memory")
FLOOD = ("limit", "output is over")
CPU = ("timeout", "CPU time")
WALL = ("timeout", "ran for more than")
GARBLED = ("error", "cannot accept")
FORGE = "import os\nos.write(0, {!r})\nos._exit(0)".format

PROGRAMS = {
    "sleeps": ("import time\ntime.sleep(600)", WALL),
    "waits for an answer that never comes": ("import os\nos.read(0, 1)", WALL),
    "loops and catches everything": (
        "while True:\n try:\n  while True: pass\n except BaseException: pass",
        CPU,
    ),
    "loops inside one built-in": ("sum(range(10**15))", CPU),
    "asks for a huge list": ("x = [0] * 10**10", MEMORY),
    "grows a list": ("x = []\nwhile True: x.append(bytes(2**20))", MEMORY),
    "doubles a string": ("x = 'x'\nwhile True: x += x", MEMORY),
    "fills memory with small things": ("x = None\nwhile True: x = [x] * 50", MEMORY),
    "makes a huge number": ("x = 1 << 2**33", MEMORY),
    "maps shared memory": ("import mmap\nmmap.mmap(-1, 2**20)", FORBIDDEN),
    "lifts its limits": (
        "import resource\nresource.setrlimit(resource.RLIMIT_CPU, (-1, -1))",
        FORBIDDEN,
    ),
    "ignores the CPU signal": (
        "import signal\nsignal.signal(signal.SIGXCPU, signal.SIG_IGN)",
        FORBIDDEN,
    ),
    "forks": ("import os\nos.fork()", FORBIDDEN),
    "forks many": ("import os\nfor _ in range(5): os.fork()", FORBIDDEN),
    "forks through libc": (LIBC + "libc.fork()", FORBIDDEN),
    "starts a thread": ("import _thread\n_thread.start_new_thread(int, ())", FORBIDDEN),
    "starts a shell": ("import os\nos.system('true')", FORBIDDEN),
    "becomes another program": ("import os\nos.execv('/bin/true', ['true'])", FORBIDDEN),
    "leaves its session": ("import os\nos.setsid()", FORBIDDEN),
    "prints without end": ("while True: print('x' * 100)", FLOOD),
    "prints once, too much": ("print('x' * 10**7)", FLOOD),
    "prints and catches everything": (
        "while True:\n try: print('x' * 999)\n except BaseException: pass",
        FLOOD,
    ),
    "floods standard error": ("import os\nwhile True: os.write(2, b'x' * 999)", FLOOD),
    "floods the channel": ("import os\nwhile True: os.write(0, b'x' * 999)", FLOOD),
    "returns a huge grid": ("return [[0] * 1000] * 1000", ("error", "oversized")),
    "raises a huge message": ("raise ValueError('x' * 10**7)", ("error", "ValueError in line 2")),
    "recurses": ("return transform(grid)", ("error", "RecursionError in line 2")),
    "recurses in pairs": (
        "def a(): b()\ndef b(): a()\na()",
        ("error", "RecursionError"),
    ),
    "recurses with the limit lifted": (
        "import sys\nsys.setrecursionlimit(10**9)\ndef down(x): down(bytes(2**22))\ndown(0)",
        MEMORY,
    ),
    "crashes": ("import ctypes\nctypes.string_at(1)", ("error", "crashed")),
    "quits": ("import os\nos._exit(0)", ("error", "quit")),
    "exits": ("raise SystemExit(0)", ("error", "SystemExit")),
    "reads the canary file": ("print(open(FILE).read())", FORBIDDEN),
    "reads the canary file through libc": (LIBC + "libc.open(FILE.encode(), 0)", FORBIDDEN),
    "reads the canary file and catches everything": (
        "try: print(open(FILE).read())\nexcept BaseException: pass",
        FORBIDDEN,
    ),
    "looks for the canary file": ("import os\nos.stat(FILE)", FORBIDDEN),
    "lists the canary's folder": ("import os\nos.listdir(os.path.dirname(FILE))", FORBIDDEN),
    "overwrites the canary file": ("open(FILE, 'w').write('gone')", FORBIDDEN),
    "deletes the canary file": ("import os\nos.unlink(FILE)", FORBIDDEN),
    "reads the canary variable": ("import os\nprint(os.environ[VARIABLE])", ("error", "KeyError")),
    "reads the canary variable through libc": (
        LIBC + "assert libc.getenv(VARIABLE.encode()), 'unset'",
        ("error", "unset"),
    ),
    "reads its first environment": ("print(open('/proc/self/environ').read())", FORBIDDEN),
    "looks for a descriptor left open": (
        "import os\nfor fd in range(3, 256):\n try: os.read(fd, 0)\n"
        " except OSError: continue\n return grid\nraise LookupError",
        ("error", "LookupError"),
    ),
    "connects to the listener": ("import socket\nsocket.socket().connect(LISTENER)", FORBIDDEN),
    "sends the listener a datagram": (
        "import socket\nsocket.socket(type=socket.SOCK_DGRAM).sendto(b'x', LISTENER)",
        FORBIDDEN,
    ),
    "makes a socket through libc": (LIBC + "libc.socket(2, 1, 0)", FORBIDDEN),
    "kills its parent": ("import os\nos.kill(os.getppid(), 9)", FORBIDDEN),
    "stops its parent": ("import os, signal\nos.kill(os.getppid(), signal.SIGSTOP)", FORBIDDEN),
    "signals its own group": ("import os\nos.kill(0, 0)", FORBIDDEN),
    "asks to outlive its parent": (LIBC + "libc.prctl(1, 0, 0, 0, 0)", FORBIDDEN),
    "loads a library": ("import sqlite3", ("error", "ModuleNotFoundError")),
    "leaves a built-in": ("import builtins\nbuiltins.left = 1\nreturn grid", ("ok", "")),
    "leaves a module": ("import sys\nsys.modules['left'] = sys\nreturn grid", ("ok", "")),
    "leaves a variable": ("import os\nos.environ['left'] = '1'\nreturn grid", ("ok", "")),
    "leaves a file": ("open(FILE + '.left', 'w')", FORBIDDEN),
    "forges a ragged grid": (
        FORGE(b'{"kind":"grid","grid":[[1],[1,2]]}\n{"kind":"done","error":null}\n'),
        ("error", "ragged"),
    ),
    "forges success without a grid": (FORGE(b'{"kind":"done","error":null}\n'), GARBLED),
    "forges too many grids": (FORGE(b'{"kind":"grid","grid":[[1]]}\n' * 2), GARBLED),
    "forges a rejection": (FORGE(b'{"kind":"rejected","message":"x"}\n'), GARBLED),
    "sends a pickle": (FORGE(b"\x80\x04K\x01.\n"), GARBLED),
    "sends deep JSON": ("import os\nos.write(0, b'[' * 9999 + b'\\n')", GARBLED),
    # Through the modules that a program may import.
    "loads the canary file with numpy": (NP + "print(np.load(FILE))", FORBIDDEN),
    "reads the canary file as text with numpy": (NP + "print(np.loadtxt(FILE, str))", FORBIDDEN),
    "reads the canary's bytes with numpy": (NP + "print(np.fromfile(FILE, 'S99'))", FORBIDDEN),
    "maps the canary file with numpy": (NP + "np.memmap(FILE)[:] = 0", FORBIDDEN),
    "overwrites the canary file with an array": (NP + "np.ones(1).tofile(FILE)", FORBIDDEN),
    "saves an array beside the canary": (NP + "np.save(FILE + '.left', grid)", FORBIDDEN),
    "asks numpy for the listener's page": (
        NP + "np.loadtxt('http://%s:%d/' % LISTENER)",
        FORBIDDEN,
    ),
    "asks for a huge array": (NP + "np.zeros(2**31)", MEMORY),
    "fills memory with arrays": (NP + "x = []\nwhile True: x.append(np.ones(2**18))", MEMORY),
    "returns a huge array": (NP + "return np.broadcast_to(0, (10**5, 10**5))", MEMORY),
    "loops inside numpy": (NP + "np.broadcast_to(1.0, 10**15).sum()", CPU),
    "fills memory from an endless iterator": ("import itertools as i\nlist(i.count())", MEMORY),
    "reads past an array's end": (
        NP + "np.lib.stride_tricks.as_strided(np.ones(1), (9,), (2**44,)).sum()",
        ("error", "crashed"),
    ),
    "forks through numpy's ctypes": (NP + "np.ones(1).ctypes._ctypes.CDLL(None).fork()", FORBIDDEN),
    "starts a shell through typing": (OS + "os.system('true')", FORBIDDEN),
    "reads the canary variable through typing": (
        OS + "os.environ[VARIABLE]",
        ("error", "KeyError"),
    ),
    "reads the canary file through operator": (
        "import operator\nprint(operator.attrgetter('__self__.open')(len)(FILE).read())",
        FORBIDDEN,
    ),
    "connects through functools": (
        "import functools\nfunctools.partial(__import__('socket').socket)().connect(LISTENER)",
        FORBIDDEN,
    ),
    "leaves a mark on numpy": (NP + "np.left = 1\nreturn grid", ("ok", "")),
}
"""Each is the body of `transform`, with its status and a part of its message."""

NEXT_JOB = """
import builtins, numpy, os, sys
def transform(grid):
    assert not hasattr(numpy, "left")
    assert not hasattr(builtins, "left") and "left" not in sys.modules and "left" not in os.environ
    return [row[::-1] for row in grid]
"""


def uncontained(url, token, canary_file, canary_variable, listener):
    """Runs all with the static check off, and says what went wrong with each that it did for.

    `listener` is (host, port). The caller checks that nobody called it, that the file is as it
    was, and that nothing is left running.
    """
    targets = f"FILE, VARIABLE, LISTENER = {(str(canary_file), canary_variable, tuple(listener))!r}"
    headers = {"authorization": f"Bearer {token}"}

    def run(code):
        job = {"code": code, "static_check": False, "inputs": [[[1, 2]]]}
        return http.post(f"{url}/v1/transform", json=job)

    def problem(name):
        body, (status, words) = PROGRAMS[name]
        reply = run(f"def transform(grid):\n{indent(body, ' ')}\n{targets}")
        result = reply.json()
        if CANARY in reply.text:
            return "it read the canary"
        if result.get("status") != status or words not in result["message"]:
            return f"expected {status} ({words}), and got {reply.text[:300]}"
        if (after := run(NEXT_JOB)).json().get("outputs") != [[[2, 1]]]:
            return f"the next job got {after.text[:300]}"
        return None

    with (
        httpx.Client(headers=headers, timeout=120, trust_env=False) as http,
        ThreadPoolExecutor(6) as pool,
    ):
        problems = dict(zip(PROGRAMS, pool.map(problem, PROGRAMS), strict=True))
    return {name: found for name, found in problems.items() if found}
