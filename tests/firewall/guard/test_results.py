"""What the guard reads from test runners, and from the text of test files."""

import pytest

from echo_firewall.guard.fixed.definitions import rewritten, rewritten_examples, with_rust_tests
from echo_firewall.guard.results import read_results

GO = """=== RUN   TestEven
--- PASS: TestEven (0.00s)
--- FAIL: TestTotal (0.00s)
    --- SKIP: TestTotal/three (0.00s)
FAIL
FAIL\tshop/money\t0.002s
FAIL\tshop/tax [build failed]
printed--- PASS: TestEven (0.00s)
ok  \tshop/cart\t(cached)
"""
CARGO = """test tests::even - should panic ... \x1b[32mok\x1b[0m
test tests::slow ... ignored, takes an hour
test src/lib.rs - split (line 3) ... FAILED
test src/lib.rs - split (line 9) ... ok
test result: FAILED. 2 passed; 1 failed
"""
UNITTEST = """test_even (shop.Money.test_even)
Shares are even. ... INFO:root:splitting
ok
test_total (shop.Money.test_total) ... FAIL
test_old (shop.Money) ... skipped 'later'
tax (unittest.loader._FailedTest.tax) ... ERROR

FAIL: test_total (shop.Money.test_total) (n=3)
ERROR: tax (unittest.loader._FailedTest.tax)
ERROR: setUpClass (shop.Cart)
Ran 4 tests in 0.1s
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
        ("F.\nFAIL: test_total (shop.Money.test_total)\nRan 2 tests in 0.1s", {}),
    ],
    ids=["go", "cargo", "unittest", "printed XML", "unittest without -v"],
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


@pytest.mark.parametrize(
    "item",
    [
        "#[cfg(test)]\nconst WANT: u32 = TEST;\n",
        "#[ignore]\n#[test]\nfn one() {\n    if a {\n    }\n    TEST\n}\n",
        "#[tokio::test]\n#[should_panic]\nasync fn two() { TEST }\n",
        "#[cfg(all(unix, test))] mod tests {\n    TEST\n}\n",
        "mod money {\n    #[cfg(test)]\n    mod tests {\n        TEST\n    }\n    SOURCE\n}\n",
    ],
)
def test_a_rust_file_gets_the_tests_of_its_other_version(item):
    def version(source, test):
        text = f"#[cfg(not(test))]\nfn a() {{\n    SOURCE\n}}\n{item}struct SOURCE;\n"
        return text.replace("SOURCE", source).replace("TEST", test)

    assert with_rust_tests(version("new", "new"), version("old", "old")) == version("new", "old")
    assert "old" in with_rust_tests("fn a() {}\n", version("", "old"))
    assert "new" not in with_rust_tests(version("", "new"), "fn a() {}\n")


def test_a_rewritten_doc_example_is_traced_to_its_test():
    text, tests = (
        "/// ```\n/// assert!(%d);\n/// ```\n",
        ["src/money.rs - money::split", "money::a"],
    )
    assert rewritten_examples("shop/src/money.rs", text % 1, text % 2, tests) == {tests[0]}
    assert rewritten_examples("shop/src/money.rs", text % 1, text % 1 + text % 2, tests) == set()
