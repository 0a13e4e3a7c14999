"""The process of an installed verifier: claims come in through a pipe, and verdicts go out."""

import asyncio
import contextlib
import inspect
import math
import os
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from pydantic import ValidationError

from echo_core.firewall import Claim, Verdict
from echo_core.messages import Failed, describe
from echo_orchestrator.exam import Context
from echo_orchestrator.exams.qa.verifiers import Verifier, failure, fit
from echo_orchestrator.exams.qa.verifiers.installed import entry_point
from echo_orchestrator.ledger.ledger import Unrecorded
from echo_orchestrator.services import in_process


def serve(name: str, pipe: Connection, longest_s: int) -> None:
    """The alarms end it where it hangs, and the run that would have done so was killed."""
    own = os.getpid()
    pipe.recv_bytes()
    signal.alarm(longest_s)
    try:
        verifier: Verifier = entry_point(name).load()()
        if not callable(verifier.verify):
            raise TypeError("its `verify` is no method")
    except BaseException as error:
        pipe.send_bytes(_failed(error))
        return
    pipe.send_bytes(b"")
    with asyncio.Runner() as runner:
        while True:
            signal.alarm(0)
            claim = Claim.model_validate_json(pipe.recv_bytes())
            signal.alarm(longest_s)
            answer = runner.run(_answer(verifier, claim))
            if os.getpid() != own:  # a fork's answer would be taken for the next claim's
                os._exit(0)
            pipe.send_bytes(answer)


async def _answer(verifier: Verifier, claim: Claim) -> bytes:
    try:
        async with in_process() as none:
            # All that it returns is one receipt, so its own effects need none.
            said: object = verifier.verify(claim, Context(Unrecorded(), none, {}))
            said = await said if inspect.isawaitable(said) else said
        if isinstance(said, Failed):
            return failure(said.message).model_dump_json().encode()
        if not isinstance(said, Verdict):
            raise TypeError(f"it returned a {type(said).__name__}, and no Verdict")
        verdict = Verdict.model_validate(dict(said) | {"reason": fit(said.reason)})
        return verdict.model_dump_json().encode()
    except BaseException as error:
        return _failed(error)


def _failed(error: BaseException) -> bytes:
    said = str(error)
    if isinstance(error, ValidationError):  # a Verdict's later faults only follow from its first
        said = describe(error).partition("; ")[0]
    said = f"{type(error).__name__}: {said.rstrip('.')}"
    if theirs := [one for one in traceback.extract_tb(error.__traceback__) if one.name == "verify"]:
        said += f" ({Path(theirs[0].filename).name}, line {theirs[0].lineno})"
    return failure(f"{said}.").model_dump_json().encode()


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        serve(sys.argv[1], Connection(int(sys.argv[2])), math.ceil(float(sys.argv[3])) + 1)
    os.killpg(os.getpid(), signal.SIGKILL)  # with its threads, and whatever it started
