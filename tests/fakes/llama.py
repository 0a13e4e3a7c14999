"""Two llama-servers: an app whose model is a script, with two-byte tokens, and a program."""

import os
import sys
from itertools import pairwise
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Header
from fastapi.responses import JSONResponse

from fakes.provider import FakeProvider, Raw, error


def tokens(text):
    data = text.encode()
    return [int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2)]


ROUTER = {
    "role": "router",
    "model_path": "none",
    "default_generation_settings": {"params": None, "n_ctx": 0},
}
SPECIAL = ("[THINK]", "[/THINK]")


class FakeLlama:
    """With `routes_to` it is a router with that one model. Both behave as build 9222 does."""

    def __init__(self, routes_to=None):
        self.routes_to = routes_to
        self.script()
        self.kept_alive = 0
        self.app = FastAPI(dependencies=[Depends(self._connected)])
        self.app.get("/props")(self._props)
        self.app.post("/apply-template")(self._template)
        self.app.post("/tokenize")(self._tokenize)
        self.app.post("/v1/completions")(self._complete)

    def script(self, *replies, usage=True, finish="stop"):
        """Gives its replies in turn, and then the last one again."""
        self.replies, self.usage, self.finish = replies, usage, finish
        self.template = "<{role}>{content}"
        self.prompts = []
        """Decoded from the ids that came for inference."""

    async def _connected(self, connection: str = Header("keep-alive")):
        self.kept_alive += connection != "close"

    def _misrouted(self, model):
        if self.routes_to in (None, model):
            return None
        said = f"model '{model}' not found" if model else "model name is missing from the request"
        return JSONResponse(error(400, said), 400)

    async def _props(self, model: str = ""):
        if self.routes_to and not model:
            return ROUTER
        return self._misrouted(model) or {
            "default_generation_settings": {"n_ctx": 8192},
            "build_info": "b7-abc",
        }

    async def _template(self, body: dict):
        prompt = "".join(self.template.format(**turn) for turn in body["messages"])
        return self._misrouted(body.get("model")) or {"prompt": prompt}

    async def _tokenize(self, body: dict):
        ids = [0] * body["add_special"] + tokens(body["content"])
        return self._misrouted(body.get("model")) or {"tokens": ids}

    async def _complete(self, body: dict):
        opening, *ids = body["prompt"]
        assert opening == 0
        text = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(b"".join(id_.to_bytes(2).lstrip(b"\0") for id_ in ids).decode())
        usage = {"prompt_tokens": len(ids) + 1, "completion_tokens": len(tokens(text))}
        for dropped in set(SPECIAL) - set(body.get("preserved_tokens", ())):
            text = text.replace(dropped, "")
        choice = {"text": text, "finish_reason": self.finish}
        return {"choices": [choice], "usage": usage if self.usage else None}


PROGRAM = """#!/bin/sh
if [ "$1" = --list-devices ]; then
    {listing}
    exit
fi
exec {python} -c 'import sys; sys.path.insert(0, "{tests}"); import fakes.llama as f; f.main()' \\
    "$0" "$@"
"""
BLAS = "BLAS: MKL (0 MiB, 0 MiB free)"
GPU = "Vulkan0: llvmpipe (LLVM 15.0.6, 256 bits)"


def write_program(folder, *, gpu=False, listing=None):
    """A `llama-server` that answers with its process id. It lists devices as build 9222 does."""
    devices = [f"{GPU} (2048 MiB, 1999 MiB free)", BLAS] if gpu else [BLAS]
    listing = listing or "echo '{}'".format("\n  ".join(["Available devices:", *devices]))
    program = folder / "llama-server"
    tests = Path(__file__).parents[1]
    program.write_text(PROGRAM.format(listing=listing, python=sys.executable, tests=tests))
    program.chmod(0o755)
    return program


def main():
    """As many layers fit as the file `fits` beside the program says."""
    program, *arguments = sys.argv[1:]
    flags = dict(pairwise(arguments))
    if flags.get("--log-verbosity") == "4" and flags.get("--device") != "none":
        for layers in (31, Path(program).with_name("fits").read_text()):  # a trial, then the load
            print(f"0.01.149.769 I load_tensors: offloaded {layers}/31 layers to GPU", flush=True)
    fake = FakeProvider(lambda _: str(os.getpid()), fault=lambda b: "hang" if b["seed"] else None)
    props = {"default_generation_settings": {"n_ctx": 8192}, "build_info": "b1"}
    fake.routes = {"health": Raw(b""), "props": Raw(props)}
    uvicorn.run(fake, port=int(flags["--port"]), lifespan="off")
