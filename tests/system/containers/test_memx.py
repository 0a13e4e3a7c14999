import pytest

from support.kit import echo_exam

pytestmark = [pytest.mark.containers, pytest.mark.timeout(600)]


def test_compose_gives_the_same_episodes_as_local(tmp_path):
    for runtime in ("local", "compose"):
        flags = ["--split", "dev", "--limit", 1, "--runtime", runtime, "--out", tmp_path / runtime]
        echo_exam("run", "memx", *flags)
    assert len({path.read_bytes() for path in tmp_path.glob("*/records.jsonl")}) == 1
