"""An audit takes another zlib's page, and no other page."""

import io
import zlib
from base64 import b85encode

import pytest

from echo_orchestrator.report import packing
from support.forging import reseal
from support.kit import echo_exam

HELD = b'["The same words.", "The same words."]'


def line(deflated):
    spelt = b85encode(deflated).translate(bytes.maketrans(packing._STANDARD, packing.DIGITS))
    return b'<div class="packed">%s</div>\n' % spelt


def is_same(stored):
    derived = [b'<p>\n<div class="packed">', packing.pack(HELD).encode(), b"</div>\n</p>"]
    return packing.same_page(derived, io.BytesIO(stored))


@pytest.mark.parametrize("level", [0, 1, 9])
def test_any_deflating_of_the_same_cases_is_the_same_page(level):
    assert is_same(b"<p>\n%s</p>" % line(zlib.compress(HELD, level)))


@pytest.mark.parametrize(
    "middle",
    [
        line(zlib.compress(HELD.replace(b"same", b"sane"))),
        line(zlib.compress(HELD + b" ")),
        line(zlib.compress(HELD) + b"more"),
        line(zlib.compress(HELD)[:-1]),
        line(zlib.compress(HELD)).replace(b"</div>", b"</div><h1>Green</h1>"),
        line(zlib.compress(HELD)) * 2,
        b'<div class="packed">~~~~~</div>\n',
        b"",
    ],
)
def test_any_other_change_is_another_page(middle):
    assert not is_same(b"<p>\n%s</p>" % middle)


def test_nothing_may_follow_the_page():
    assert not is_same(b"<p>\n%s</p>\n" % line(zlib.compress(HELD)))


def test_an_audit_passes_a_run_whose_zlib_deflates_otherwise(run_copy):
    page = run_copy / "report.html"
    old = page.read_bytes().splitlines(keepends=True)
    new = [line(zlib.compress(held, 1)) if (held := packing.unpack(one)) else one for one in old]
    assert new != old
    page.write_bytes(b"".join(new))
    reseal(run_copy)
    assert "The audit passed." in echo_exam("audit", run_copy).text
