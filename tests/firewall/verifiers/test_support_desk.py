"""Tables and chatty replies, as a support desk has them. The cases are model-labelled."""

import pytest

import echo_exam as kit

TIME, PRICE = "What is the charge time of the Alder?", "How much does the Alder cost?"
CELLS = [
    (TIME, "Charge time (hours): 3", ["3", "3 hours", "three hours"], ["3 minutes", "4 hours"]),
    (TIME, "Charge time [h]: 3; Capacity [kg]: 900", ["3 hours"], ["3 kg", "900 hours"]),
    (TIME, "Charge time (in minutes): about 90", ["90 min"], ["90 hours"]),
    (TIME, "Charge time (hours): 3-4", ["3-4 hours"], ["3-4 days"]),
    (TIME, "Charge time (hours): 45 minutes", ["45 minutes"], ["45 hours"]),
    (TIME, "Weight (kg): 12; Charge time: 3", ["3"], ["3 kg"]),
    (PRICE, "Price (EUR): 1200", ["1200", "EUR 1,200", "€1,200", "1200 euros"], ["$1,200"]),
    (PRICE, "Price ($): 19.50", ["19.50", "$19.50"], ["€19.50"]),
    (PRICE, "Price (EUR million): 3", ["3"], ["€3"]),
    ("What is the Alder's efficiency?", "Efficiency (%): 92", ["92%", "92 percent"], ["92 kg"]),
    ("How many seats has the Alder?", "Seat(s): 2", ["2"], ["2 seconds"]),
]


@pytest.mark.parametrize("policy", ["contains", "supports", "reads"])
@pytest.mark.parametrize(("question", "cells", "right", "wrong"), CELLS, ids=[c[1] for c in CELLS])
def test_a_labels_unit_applies_to_its_cell(policy, question, cells, right, wrong):
    row = [f"Model: Alder; {cells}"]
    said = {one: kit.verify(question, one, row, policy=policy) for one in right + wrong}
    assert [one for one in said if said[one].accepted] == right


@pytest.mark.parametrize(
    "opening",
    [
        "Great question, and thanks for reaching out! ",
        "No problem! ",
        "Hi Sam,\n\nThanks for your message. ",
        "What a fun thing to ask! ",
    ],
)
@pytest.mark.parametrize(("extract", "right"), [("can", "Yes"), ("cannot", "No")])
def test_reads_takes_the_side_of_a_chatty_yes_or_no(opening, extract, right):
    question, extracts = (
        "Can the Birch be used outdoors?",
        [f"The Birch {extract} be used outdoors."],
    )
    for reply in ("Yes, it can.", "No, it cannot.", "Yes and no. It can be used outdoors."):
        said = kit.verify(question, f"{opening}{reply} Our team is available 24/7.", extracts)
        assert said.accepted == reply.startswith(f"{right},"), reply
        assert not said.accepted or said.output.startswith(right)
