import pytest
from hypothesis import given
from hypothesis import strategies as st

from echo_core.cam import Cam
from echo_core.wsp import Wsp

BYTE = st.integers(0, 255)
VALUES = st.tuples(*[st.integers(-100, 100)] * 6)


@given(st.builds(Wsp, BYTE, BYTE, BYTE, BYTE, VALUES, BYTE, st.binary(min_size=5, max_size=5)))
def test_a_message_is_sixteen_bytes(message):
    assert len(bytes(message)) == 16


@pytest.mark.parametrize(
    "fields",
    [{"time": 256}, {"flags": 0.5}, {"values": (101,) * 6}, {"values": (1,)}, {"extension": b""}],
)
def test_a_message_refuses_what_does_not_fit(fields):
    with pytest.raises(ValueError, match="WSP"):
        Wsp(**fields)


def test_a_full_memory_refuses_and_destroys_nothing():
    cam = Cam()
    numbers = [cam.observe(Wsp(), "eye", str(n)) for n in range(4100)]
    assert numbers == [*range(4096), None, None, None, None]
    assert [slot.extract for slot in cam] == [str(n) for n in range(4096)]
    assert (cam.refused, cam.destroyed) == (4, 0)
    assert cam.observe(Wsp(), "eye", "7") == 7


def test_only_observations_are_facts():
    cam = Cam()
    cam.suppose(Wsp(target=1), "model", "Paris")
    cam.observe(Wsp(target=2), "eye", "Lyon")
    assert cam.facts(Wsp(target=1)) == []
    assert [slot.extract for slot in cam if slot.fact] == ["Lyon"]


@pytest.mark.parametrize("extract", ["", "x" * 257])
def test_a_fact_needs_an_extract_that_fits(extract):
    with pytest.raises(ValueError, match=r"extract|256"):
        Cam().observe(Wsp(), "eye", extract)
