"""The journal gives the same memory after a restart, or is refused."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from echo_core.cam import SLOTS
from echo_core.errors import AuditError, InputError
from echo_firewall.guard.journal import Journal, JournalFile
from echo_firewall.guard.local.records import records


def note(journal, text):
    return journal.append("note", {"text": text, "source": "chat"})


@pytest.fixture
def journal(tmp_path):
    journal = JournalFile(tmp_path)
    for text in ("one", "two\u2028lines", "three"):
        note(journal, text)
    return journal


def test_a_restart_gives_the_same_head_and_memory(journal, tmp_path):
    again = JournalFile(tmp_path)
    assert (again.chain.length, again.chain.head) == (3, journal.chain.head)
    assert again.memory.fingerprint() == journal.memory.fingerprint()
    assert again.memory.fingerprint() != Journal().memory.fingerprint()
    assert again.memory.notes[3] == "three"


ALTERATIONS = {
    "changed": lambda lines: [lines[0].replace(b'"one"', b'"won"'), *lines[1:]],
    "respaced": lambda lines: [*lines[:2], b" " + lines[2]],
    "dropped": lambda lines: [lines[0], lines[2]],
    "reordered": lambda lines: [lines[1], lines[0], lines[2]],
    "repeated": lambda lines: [*lines, lines[2]],
    "cut off": lambda lines: lines[:2],
    "torn": lambda lines: [*lines[:2], lines[2][:-1]],
    "emptied": lambda lines: [],
}


@pytest.mark.parametrize("how", ALTERATIONS)
def test_an_altered_journal_is_refused_and_left_as_it_is(journal, tmp_path, how):
    path = tmp_path / "journal.jsonl"
    altered = b"".join(ALTERATIONS[how](path.read_bytes().splitlines(keepends=True)))
    path.write_bytes(altered)
    with pytest.raises(AuditError, match=r"journal\.jsonl"):
        JournalFile(tmp_path)
    assert path.read_bytes() == altered


@pytest.mark.parametrize("name", ["journal.jsonl", "journal.seal"])
def test_a_removed_file_is_noticed_at_once_and_at_a_restart(journal, tmp_path, name):
    (tmp_path / name).unlink()
    with pytest.raises(AuditError):
        note(journal, "four")
    with pytest.raises(AuditError):
        JournalFile(tmp_path)


def test_a_kill_between_a_record_and_its_seal_loses_nothing(journal, tmp_path):
    seal = (tmp_path / "journal.seal").read_bytes()
    note(journal, "four")
    (tmp_path / "journal.seal").write_bytes(seal)
    assert JournalFile(tmp_path).chain.length == 4


def test_servers_on_one_project_share_one_chain(tmp_path):
    def write(server):
        journal = JournalFile(tmp_path)
        return [note(journal, f"{server} says {number}") for number in range(30)]

    with ThreadPoolExecutor() as pool:
        records = [record for written in pool.map(write, "abc") for record in written]
    assert sorted(records) == list(range(1, 91))
    assert len(JournalFile(tmp_path).memory.cam) == 90


def test_the_journal_is_not_written_through_a_link(tmp_path):
    (tmp_path / "journal.jsonl").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="symbolic link"):
        JournalFile(tmp_path)


def test_a_full_memory_evicts_nothing_and_still_knows_the_latest_run():
    journal = Journal()
    for number in range(SLOTS):
        note(journal, f"rumour {number}.")
    journal.append("check", {"name": "unit", "arguments": [], "project_hash": "", "exit_code": 1})
    assert not journal.memory.has_room_for("more")
    assert journal.memory.recall("rumour 0.")[0].record == 1
    assert (journal.memory.history.runs["unit"].exit_code, journal.memory.cam.refused) == (1, 1)


@pytest.mark.parametrize("how", [how for how in ALTERATIONS if how != "repeated"])
def test_a_hook_reads_the_sealed_records_and_no_others(tmp_path, how):
    (tmp_path / ".echo").mkdir()
    journal, path = JournalFile(tmp_path / ".echo"), tmp_path / ".echo/journal.jsonl"
    for text in ("one", 'two\u2028"kind":"fix"', "three"):
        note(journal, text)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines, lines[0]]))
    assert [record[0] for record in records(tmp_path, ["note"])] == [1, 2, 3]
    assert list(records(tmp_path, ["fix"])) == []
    path.write_bytes(b"".join(ALTERATIONS[how](lines)))
    with pytest.raises(AuditError, match="seal"):
        list(records(tmp_path, ["note"]))
