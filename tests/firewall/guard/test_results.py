"""What the guard reads from test runners, and from the text of test files."""

import pytest

from echo_firewall.guard.fixed.definitions import rewritten, rust_parts
from echo_firewall.guard.results import read_results

GO = """=== RUN   TestEven
--- PASS: TestEven (0.00s)
--- FAIL: TestTotal (0.00s)
    --- SKIP: TestTotal/three (0.00s)
FAIL
FAIL\tshop/money\t0.002s
FAIL\tshop/tax [build failed]
--- PASS: TestEven (0.00s)
ok  \tshop/cart\t(cached)
"""
CARGO = """test tests::even ... \x1b[32mok\x1b[0m
test tests::slow ... ignored, takes an hour
test src/lib.rs - split (line 3) ... FAILED
test src/lib.rs - split (line 9) ... ok
test result: FAILED. 2 passed; 1 failed
"""
UNITTEST = """test_even (shop.Money.test_even)
Shares are even. ... ok
test_total (shop.Money.test_total) ... FAIL
test_old (shop.Money) ... skipped 'later'
tax (unittest.loader._FailedTest.tax) ... ERROR

FAIL: test_total (shop.Money.test_total) (n=3)
ERROR: tax (unittest.loader._FailedTest.tax)
ERROR: setUpClass (shop.Cart)
"""
JUNIT = """<testsuite name="shop.MoneyTest">
<testcase classname="shop.MoneyTest" name="even"/>
<testcase classname="shop.MoneyTest" name="total"><error message="boom"/></testcase>
<testcase classname="shop.MoneyTest" name="total"/>
<testcase name="/copy/test/tax.js"><failure/></testcase>
</testsuite>"""


@pytest.mark.parametrize(
    ("output", "outcomes"),
    [
        (
            GO,
            {
                "shop/money::TestEven": "passed",
                "shop/money::TestTotal": "failed",
                "shop/money::TestTotal/three": "skipped",
                "shop/tax": "unloaded",
                "shop/cart::TestEven": "passed",
            },
        ),
        (
            CARGO,
            {"tests::even": "passed", "tests::slow": "skipped", "src/lib.rs - split": "failed"},
        ),
        (
            UNITTEST,
            {
                "shop.Money::test_even": "passed",
                "shop.Money::test_total": "failed",
                "shop.Money::test_old": "skipped",
                "tax": "unloaded",
                "shop.Cart": "unloaded",
            },
        ),
        ('> test\n<testsuites>\n<testcase name="a"/>\n</testsuites>\n', {"a": "passed"}),
        ("All checks passed!", {}),
    ],
    ids=["go", "cargo", "unittest", "printed XML", "a linter"],
)
def test_a_runners_own_lines_are_read(output, outcomes):
    results = read_results(1, output, [], "/copy")
    assert (results.outcomes, results.reported) == (outcomes, bool(outcomes))


def test_a_report_overrules_printed_lines_and_other_xml_is_passed_over():
    reports = [b"<coverage/>", b"<testsuite", b"\xff", JUNIT.encode()]
    assert read_results(1, "test forged ... ok", reports, "/copy").outcomes == {
        "shop.MoneyTest::even": "passed",
        "shop.MoneyTest::total": "failed",
        "test/tax.js": "unloaded",
    }


@pytest.mark.parametrize(
    "text",
    [
        "class T:\n    def same(self):\n        pass\n\n    async def total():\n        f(%d)\n",
        'describe("m", () => {\n  it("same", g);\n  it(`total`, () => {\n    f(%d);\n  });\n})',
        "func same(t *T) {\n}\n\nfunc total(t *T) {\n\tf(%d)\n}\n",
        "class T {\n  public void same() {\n  }\n  public void total() {\n    f(%d);\n  }\n}\n",
    ],
)
def test_a_rewritten_test_is_found_in_any_language(text):
    assert rewritten(text % 1, text % 2) == {"total"}
    assert rewritten(text % 1, f"\n{text % 1}\n\n".replace("\n", "\r\n")) == set()


def test_rusts_tests_are_parted_from_its_source():
    items = [
        "#[cfg(test)]\nuse std::fmt;\n",
        "#[ignore]\n#[test]\nfn one() {\n    if a {\n    }\n}\n",
        "#[tokio::test]\nasync fn two() {}\n",
        "#[cfg(all(test, unix))]\nmod tests {\n    use super::*;\n}\n",
    ]
    source = "#[derive(Debug)]\nstruct A {\n}\n"
    assert rust_parts(source.join(["", *items])) == (source * 4, "".join(items))
