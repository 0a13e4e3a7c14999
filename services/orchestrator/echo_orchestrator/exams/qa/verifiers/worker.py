"""The process of an installed verifier: claims come in through a pipe, and verdicts go out."""

import asyncio
import contextlib
import math
import os
import re
import signal
import sys
from multiprocessing.connection import Connection

from pydantic import ValidationError

from echo_core.firewall import Claim, Verdict
from echo_core.messages import Failed, describe
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.verifiers import Verifier, failure
from echo_orchestrator.exams.qa.verifiers.installed import entry_point
from echo_orchestrator.ledger.ledger import Unrecorded
from echo_orchestrator.services import in_process

MAX_MESSAGE_CHARS = 1000
SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
MIN_SECRET_CHARS = 8


def serve(name: str, pipe: Connection, longest_s: int) -> None:
    """The alarms end it where it hangs, and the run that would have done so was killed."""
    pipe.recv_bytes()
    signal.alarm(longest_s)
    try:
        verifier: Verifier = entry_point(name).load()()
        if not callable(verifier.verify):
            raise TypeError("its `verify` is no method")
    except Exception as error:
        pipe.send_bytes(_failed(error))
        return
    pipe.send_bytes(b"")
    with asyncio.Runner() as runner:
        while True:
            signal.alarm(0)
            claim = Claim.model_validate_json(pipe.recv_bytes())
            signal.alarm(longest_s)
            pipe.send_bytes(runner.run(_answer(verifier, claim)))


async def _answer(verifier: Verifier, claim: Claim) -> bytes:
    try:
        async with in_process() as none:
            # All that it returns is one receipt, so its own effects need none.
            said: object = await verifier.verify(claim, Context(Unrecorded(), none, {}))
        if isinstance(said, Failed):
            return failure(_fit(said.message)).model_dump_json().encode()
        if not isinstance(said, Verdict):
            raise TypeError(f"it returned a {type(said).__name__}, and no Verdict")
        verdict = Verdict.model_validate(dict(said) | {"reason": _fit(said.reason)})
        return verdict.model_dump_json().encode()
    except Exception as error:
        return _failed(error)


def _failed(error: Exception) -> bytes:
    said = str(error)
    if isinstance(error, ValidationError):  # a Verdict's later faults only follow from its first
        said = describe(error).partition("; ")[0]
    return failure(_fit(f"{type(error).__name__}: {said.rstrip('.')}.")).model_dump_json().encode()


def _fit(text: str) -> str:
    """For a receipt: short, and without a key that the verifier's own clients may quote."""
    for name, value in os.environ.items():
        if SECRET.search(name) and len(value.strip()) >= MIN_SECRET_CHARS:
            text = text.replace(value.strip(), f"[{name}]")
    return text[:MAX_MESSAGE_CHARS].encode(errors="replace").decode()


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        serve(sys.argv[1], Connection(int(sys.argv[2])), math.ceil(float(sys.argv[3])) + 1)
