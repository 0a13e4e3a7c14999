import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from echo_core.digests import canonical

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(1 - 2**53, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
KEYS = st.text("aB_ \x7f\x00", max_size=3) | st.text(max_size=2)
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@settings(derandomize=True, deadline=None, database=None)
@given(JSON)
@example([0.0, -0.0, 1.0, -7.0, 0.0001, 0.00009, 0.1, 1e15 + 0.5, 2.0**53, 1e21, True])
@example({"\U0001f600": 1, "\uffff": 2})
@example({"b": '"\\\b\f\n\r\t\x00\x1f\x7f\u2028é\U0001f600', "a": ()})
def test_canonical_json_is_that_of_the_rfc(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**53, "\ud800", {1: 2}, {"a"}])
def test_what_has_no_canonical_form_is_refused(value):
    with pytest.raises(rfc8785.CanonicalizationError):
        canonical([value])
