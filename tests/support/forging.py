"""What a dishonest runner can do to a run."""

import json
import zipfile

from echo_core.chain import CHAIN_FIELDS, Chain
from echo_core.digests import canonical, digest, file_sha256
from echo_orchestrator.runs import seal
from support.kit import receipts


def reseal(folder):
    """What anyone can do, with a key of their own."""
    seal.write(folder, receipts=len(receipts(folder)))


def rechain(folder, change):
    chain, lines = Chain("forged"), []
    for link in receipts(folder):
        change(link)
        fields = {name: value for name, value in link.items() if name not in CHAIN_FIELDS}
        lines.append(chain.extend(fields, link["body"]))
    (folder / "receipts.jsonl").write_bytes(b"".join(lines))


def claim_another_release(folder):
    """In the receipts, and in `provenance.json`, which follows from them."""
    source = receipts(folder)[0]["host"]["source_sha256"]

    def other(link):
        if link["kind"] == "open":
            link["host"]["source_sha256"] = "a" * 64

    rechain(folder, other)
    replace(folder / "provenance.json", source, "a" * 64)


def reword_requests(folder):
    """As if the release that made the run had put its questions to the players otherwise."""

    def reworded(link):
        if link["kind"] == "reserve" and "/M" in link["key"]:
            link["body"]["messages"][-1]["content"] += " Be brief."
            link["request_sha256"] = digest(link["body"])

    rechain(folder, reworded)


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def edit_json(path, change):
    value = json.loads(path.read_bytes())
    change(value)
    path.write_bytes(canonical(value))


def cover_records(folder):
    """Gives the report the digest of the records as they now are."""
    sha256 = file_sha256(folder / "records.jsonl")
    edit_json(folder / "report.json", lambda found: found.update(records_sha256=sha256))


def add_to_zip(path, name, data):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, data)
