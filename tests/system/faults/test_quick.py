"""Small seeded versions of `python -m benchmarks.faults`."""

import psutil
import pytest

from benchmarks.faults import caps, disk, failures, kills
from fakes.wikipedia import Fault


def test_the_bill_never_passes_the_cap_and_the_report_states_it(tmp_path):
    tally = caps.measure(tmp_path, seed=0, size=20)
    assert not tally.broken
    assert tally.figures["sittings stopped by the cap"]


def test_a_kill_loses_no_receipt_and_pays_for_no_call_twice(tmp_path):
    tally = kills.measure(tmp_path, seed=0, size=2)
    assert not tally.broken
    assert tally.figures["torn lines set aside"]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_run_that_cannot_write_says_so_and_resumes(tmp_path):
    tally = disk.measure(tmp_path, seed=0, size=1, ways=["limit"])
    assert not tally.broken
    assert tally.figures["limit: calls before the stop"]


def test_no_failure_gets_a_grade(tmp_path):
    searches = [Fault("search", code="readonly"), Fault("page", status=503)]
    ways = ["truncated_text", "error_in_200", "content_filter", "broken", *searches]
    tally = failures.measure(tmp_path, seed=0, size=10, ways=ways)
    assert not tally.broken
    assert tally.figures["outcomes that are errors"] >= 2 * len(ways)
