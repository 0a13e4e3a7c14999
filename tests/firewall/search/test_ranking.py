import pytest
from hypothesis import given
from hypothesis import strategies as st

from echo_firewall.search.passages import Page, passages
from echo_firewall.search.question import merge, queries
from echo_firewall.search.ranking import Hit, choose

PAD = "\n" + "Gulls circle overhead all morning long. " * 14 + "\n"


def extracts(question, *lines, title="Zennor"):
    return choose(question, [Hit(Page(title, PAD.join(lines)), "query", 0)])


@pytest.mark.parametrize(
    ("question", "other", "answer"),
    [
        ("In what year was the pier opened?", "The pier opened late.", "The pier opened in 1901."),
        ("On what day, month, and year did it sink?", "Sinking: 1901.", "Sinking: 3 May 1901."),
        ("How many boats sank?", "Boats sank in 1901.", "Boats sank, seven in all."),
        ("Who painted the pier?", "The pier was painted red.", "Ann Lee painted the pier."),
        ("Where was the bell cast?", "The bell was cast twice.", "The bell was cast in Truro."),
        ("Which boat won?", "A boat was late.", "The winner was a red boat."),
        ("What was the 3rd boat?", "The last boat was red.", "The third boat was blue."),
    ],
)
def test_the_passage_that_can_answer_comes_first(question, other, answer):
    assert answer in extracts(question, other, answer)[0].text


def test_a_rare_word_outweighs_a_common_one():
    lines = ["The harbour is deep."] * 5 + ["The foghorn is loud."]
    assert "foghorn" in extracts("Harbour foghorn?", *lines)[0].text


def test_the_first_page_is_shown_though_another_could_fill_every_slot():
    lines = [f"The reef bell rang {n} times." for n in range(12)]
    pages = [Page("Tides", "Gulls nest on the reef."), Page("Bells", PAD.join(lines))]
    hits = [Hit(page, "query", place) for place, page in enumerate(pages)]
    shown = [extract.title for extract in choose("How many times the reef bell rang?", hits)]
    assert (shown[0], shown.count("Tides")) == ("Bells", 1)


def test_a_page_about_the_answer_also_shows_the_name():
    lines = ["Ann Lee is a sailor.", *["A reef was crossed."] * 9, "She crossed the reef alone."]
    best, second, *_ = extracts("Who crossed the reef alone?", *lines, title="Ann Lee (sailor)")
    assert "alone" in best.text
    assert "Ann Lee" in second.text


@pytest.mark.parametrize("heading", ["== Early life ==", "\nEarly life ", "Early life."])
def test_a_dump_s_bare_heading_names_the_section(heading):
    assert passages(f"She sails.\n{heading}{PAD}")[-1].section == "Early life"


def test_queries_leave_out_the_words_that_only_shape_the_answer():
    asked = "On what day, month, and year did Ann Lee cross the reef?"
    assert queries(asked) == ["ann lee cross reef", "ann lee"]


def test_a_page_that_several_queries_find_rises():
    assert merge([("a", "xyz"), ("b", "zw")]) == [("x", "a"), ("z", "a"), ("y", "a"), ("w", "b")]


@given(st.lists(st.sampled_from(["Reef", "ab", "x" * 40, "end.", "\n", "1901"]), max_size=150))
def test_an_extract_fits_a_slot_and_adds_no_word(words):
    for extract in extracts("Reef?", " ".join(["Reef", *words])):
        assert len(extract.text) <= 256
        assert set(extract.text.rstrip("…").split()) <= {"Reef", "|", *words}
