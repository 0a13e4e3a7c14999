from hypothesis import given
from hypothesis import strategies as st

from echo_core.firewall import Extract
from echo_firewall.reader.passages import PASSAGE_CHARS, passages

FIRST = "Nora Quill was born in Tarsk. She founded the observatory at the age of…"
SECOND = "She founded the observatory at the age of forty. It still stands."


def test_overlapping_extracts_of_a_section_are_read_once_and_in_order():
    extracts = [Extract(title="Quill", text=SECOND), Extract(text="Apart.")]
    assert list(passages([*extracts, Extract(title="Quill", text=FIRST)])) == [
        (f"Quill. Nora Quill was born in Tarsk. {SECOND}", (0, 2)),
        ("Apart.", (1,)),
    ]


@given(st.lists(st.lists(st.sampled_from(["Ada", "won.", "It", "x" * 90, "\n"]), max_size=300)))
def test_a_long_extract_is_cut_and_loses_no_word(texts):
    extracts = [Extract(text=" ".join(words)) for words in texts[:3]]
    found = list(passages(extracts))
    assert all(len(passage.text) <= PASSAGE_CHARS for passage in found)
    for number, extract in enumerate(extracts):
        read = "".join(passage.text for passage in found if passage.extracts == (number,))
        assert "".join(read.split()) == "".join(extract.text.split())
