"""The bank, and the one loopback provider that answers it for every contestant.

It knows three answers in four, so a contestant that skipped calls or grading is found out.
"""

import asyncio
import contextlib
import json
import re
import socket
import subprocess
import sys
from dataclasses import dataclass

import httpx
from aiohttp import web

MODEL = "bench"
RIGHT_SHARE = 0.75
NAMES = ("Arden", "Brill", "Corvin", "Delmar", "Eskel", "Farrow", "Galen", "Hollis", "Imber")


def gold(number):
    return f"{NAMES[number % 9]} {NAMES[number // 9 % 9]}son"


def write_bank(path, size):
    with path.open("w") as file:
        for number in range(size):
            question = f"Who drew the first chart of island {number} for the northern survey?"
            print(json.dumps({"question": question, "answer": gold(number)}), file=file)
    return path


@dataclass(frozen=True)
class Provider:
    url: str

    def reset(self, delay_s=0.0):
        """Returns the calls, and the most at once, since the last reset."""
        seen = httpx.post(f"{self.url}/reset", json=delay_s, trust_env=False).json()
        return seen["calls"], seen["most"]


@contextlib.contextmanager
def serving():
    """In a process of its own, so that sampling a contestant's memory does not hold it up."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, __file__, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as child:
            try:
                yield Provider(f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
            finally:
                child.kill()


def _app():
    state = {"delay_s": 0, "calls": 0, "now": 0, "most": 0}

    async def reset(request):
        seen = dict(state)
        state.update(delay_s=await request.json(), calls=0, most=0)
        return web.json_response(seen)

    async def models(_):
        return web.json_response({"object": "list", "data": [{"id": MODEL, "object": "model"}]})

    async def complete(request):
        number = int(re.search(rb"island (\d+)", await request.read())[1])
        state["calls"] += 1
        state["now"] += 1
        state["most"] = max(state["most"], state["now"])
        await asyncio.sleep(state["delay_s"])
        state["now"] -= 1
        message = {"role": "assistant", "content": gold(number) if number % 4 else "Ysolde Quay"}
        return web.json_response(
            {
                "id": f"call-{number}",
                "object": "chat.completion",
                "created": 0,
                "model": MODEL,
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 40, "completion_tokens": 4, "total_tokens": 44},
            }
        )

    app = web.Application()
    app.router.add_post("/v1/reset", reset)
    app.router.add_get("/v1/models", models)
    app.router.add_post("/v1/chat/completions", complete)
    return app


if __name__ == "__main__":
    web.run_app(_app(), sock=socket.socket(fileno=int(sys.argv[1])), access_log=None, print=None)
