"""What a dishonest runner can do to a run."""

from echo_core.chain import CHAIN_FIELDS, Chain
from echo_orchestrator import seal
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
