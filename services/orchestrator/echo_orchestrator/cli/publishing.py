"""`publish`."""

from pathlib import Path

from echo_orchestrator.cli.terminal import say
from echo_orchestrator.publishing import bundle
from echo_orchestrator.runs.seal import own_fingerprint


def publish(folder: Path, registry: str | None, out: Path, *, include_documents: bool) -> None:
    made = bundle.publish(folder, registry, out, say, include_documents=include_documents)
    if not made.images:
        say("The run was made on the local runtime, so it is published without images.")
    for place in made.archives or made.images.values():
        say(f"Image: {place}")
    say(f"Zip: {made.zip}")
    say("Its README.md says how to check and rerun it.")
    say(f"To show that it is yours, send your fingerprint apart from it: {own_fingerprint()}")
    if made.private:
        say("The bank is gated, so that zip holds none of its text, and alone is not confirmed.")
        say(f"DO NOT PUBLISH the rest: {made.private}")
        say("Hand that only to someone who has accepted the data set's terms, for a full audit.")
