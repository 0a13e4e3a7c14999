"""The grading rules, as tables. The cases are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from echo_core.grader import Case
from echo_grader.answers.grading import grade, read

RIGHT, WRONG, NONE = "correct", "incorrect", "not_attempted"
CITY, WHO = "In which city was the treaty signed?", "Who won the prize in 2010?"
WHEN, MANY = "On what day, month and year did it open?", "How many people came?"
COLOURS = ("red", "green", "blue", "dark blue", "pink", "grey", "white", "black", "teal", "gold")


def case(reply, gold="A", kind="short", question=CITY):
    options = COLOURS if kind == "choice" else ()
    return Case(question=question, answer=reply, gold=(gold,), kind=kind, options=options)


SHORT = {
    (CITY, "Lisbon"): {
        RIGHT: [
            "**Lisbon**.",
            "lisbon, Portugal",
            "The treaty was signed in Lisbon.",
            "Not Porto, but Lisbon.",
            "I'm not sure, but I think it was Lisbon.",
            "I don't know for certain. Probably Lisbon.",
            "<think>Porto? No.</think>Lisbon",
            "Porto hosted the talks.\nAnswer: Lisbon",
            "Lisbon. I am not sure, though.",
            "Porto. Wait, it was Lisbon.",
            '{"answer": "Lisbon"}',
        ],
        WRONG: [
            "It was not Lisbon; it was Porto.",
            "It wasn’t Lisbon. It was Porto.",
            "Porto, not Lisbon",
            "Porto rather than Lisbon",
            "Porto. Lisbon came later.",
            "Many say Lisbon, but it was actually Porto.",
            "Lisbon or Porto",
            "Either Porto or Lisbon.",
            "Lisbon, Porto and Faro",
            "I don't know, maybe Porto.",
            "<think>Lisbon</think>Porto",
        ],
        NONE: ["The extracts mention Lisbon, but do not say where it was signed.", "Not Porto."],
    },
    (CITY, "San Francisco, California"): {
        RIGHT: ["San Francisco"],
        WRONG: ["San Diego, California"],
    },
    ("Which country?", "Iceland"): {WRONG: ["Ireland"]},
    ("Which country?", "Guinea"): {WRONG: ["Papua New Guinea"]},
    ("Which king?", "Henry VIII"): {RIGHT: ["Henry the Eighth"], WRONG: ["Henry VII"]},
    (WHO, "Mária Elena Kovács"): {
        RIGHT: ["Maria Kovacs", "Kovács", "M. E. Kovács", "Maria Elena Kovaks"],
        WRONG: ["Peter Kovács", "Maria Nagy"],
    },
    ("Who are her children?", "Anna and Ben"): {RIGHT: ["Ben and Anna"], WRONG: ["Anna"]},
    (WHEN, "March 4, 1921"): {
        RIGHT: ["4 March 1921", "1921-03-04", "the fourth of March, 1921", "Mar. 4th, 1921"],
        WRONG: ["March 5, 1921", "4 May 1921", "March 4, 1922", "3 or 4 March 1921"],
        NONE: ["March 1921", "1921"],
    },
    ("In what year did it open?", "1920"): {
        RIGHT: ["It opened on 3 May 1920.", "nineteen twenty"],
        WRONG: ["1921", "1920 or 1921", "1919, not 1920", "before 1900"],
        NONE: ["in the 1920s"],
    },
    (MANY, "120k"): {
        RIGHT: ["124k", "120,000", "about 115,000", "one hundred and twenty thousand"],
        WRONG: ["113k", "100k", "more than 200k"],
        NONE: ["more than 50k"],
    },
    (MANY, "8"): {RIGHT: ["Eight.", "8 people"], WRONG: ["48", "-8", "8.5", "8 or 9", "18"]},
    (MANY, "20"): {WRONG: ["21", "twenty-one"]},
    ("Above how many knots may no crew launch?", "22"): {
        RIGHT: ["Above 22 knots."],
        WRONG: ["Above 30 knots."],
    },
    ("How long is it?", "3.5 km"): {
        RIGHT: ["3.52 kilometres", "3.5"],
        WRONG: ["3.5 miles", "35 km"],
    },
    (MANY, "150 (acceptable range: 148 to 152)"): {RIGHT: ["148", "151"], WRONG: ["153"]},
    (WHO, "Mary Jones"): {
        RIGHT: [
            "As an AI, I cannot browse. However, the prize in 2010 was won by Mary Jones.",
            "As of my knowledge cutoff, Mary Jones won it.",
            "The prize in 2010 was won by various people. The best known is Mary Jones.",
            "The prize for the best book of that year went to the poetMary Jones12.",
        ],
        WRONG: [
            "Mark Jones",
            "Martin Jones",
            "It went to the well-loved Welsh poet Ann Price, but I am not sure about the prize.",
        ],
        NONE: [
            "I don't have real-time data. However, you can check who won the prize online.",
            "A union of poets gives it each spring in Wales. The 2010 winner is not documented.",
        ],
    },
    (WHO, "Senator William T. Okafor"): {
        RIGHT: ["Bill Okafor", "WT Okafor", "William Tunde Okafor"],
        WRONG: ["Senator Ben Okafor"],
    },
    ('Who said "I do not know the way"?', "Ann Lee"): {
        RIGHT: ['The one who said "I do not know the way" was Ann Lee.'],
    },
    ("Who is older, Ann Lee or Bob Ray?", "Bob Ray"): {
        RIGHT: ["Bob Ray is older than Ann Lee."],
        WRONG: ["Ann Lee is older than Bob Ray.", "Ann Lee or Bob Ray"],
    },
    ("What is in the battery?", "sulfuric acid"): {
        RIGHT: ["sulphuric acid"],
        WRONG: ["nitric acid", "The battery holds a strong solution of nitric acid."],
        NONE: ["acid"],
    },
    ("What does the oil do?", "Lubricates the chain"): {
        RIGHT: ["It gives the chain lubrication."],
        WRONG: ["It cleans the chain."],
    },
    ("Which body?", "Royal Society of Chemistry"): {WRONG: ["Royal Society of Medicine"]},
    ("Which award?", "Best Supporting Actress"): {WRONG: ["Best Supporting Actor"]},
    ("Which school?", "University of Texas, Austin"): {WRONG: ["University of Texas, Dallas"]},
    ("Who did it?", "Anna's brother"): {NONE: ["Anna"]},
    ("When did it open?", "late 1968"): {WRONG: ["early 1968"]},
    ("Which job?", "physicist"): {WRONG: ["physician"]},
    ("Which country?", "Dominica"): {WRONG: ["Dominican Republic"]},
    ("Which country?", "Republic of Ireland"): {RIGHT: ["Ireland"], WRONG: ["Northern Ireland"]},
    ("Which fruits?", "figs and pears and plums and limes"): {WRONG: ["figs and pears and plums"]},
    ("In which years?", "1950-52"): {RIGHT: ["from 1950 to 1952"], WRONG: ["1950 to 1953"]},
    ("When did it open?", "1952"): {
        RIGHT: ["The hall was first opened to the public in 19521."],
        WRONG: ["19521"],
    },
    ("What is its population?", "1952"): {WRONG: ["The small town has a population of 19521."]},
    (MANY, "none"): {RIGHT: ["0", "No one came."], WRONG: ["3"]},
}
CHOICE = {
    "Answer: After ruling out the rest, I settle on one.\nAnswer: G": "G",
    "Answer: G\nAnswer: After all that, I am done.": "G",
    "The answer is E, and I doubt B holds.": "E",
    "The answer is E and I am sure.": "E",
    "Answer: A careful look shows that C is correct.": "C",
    "Answer: I think it is C": "C",
    "Answer: I": "I",
    "A is wrong. B is wrong.\n**Answer:** (d)": "D",
    "The answer is not A. The answer is B.": "B",
    "The answer is A. No, wait. The answer is C.": "C",
    "\\boxed{\\text{F}}": "F",
    "B. green": "B",
    "c": "C",
    "Answer: dark blue": "D",
    "The colour is dark blue.": "D",
    "A. red is too warm\nB. green fits\nSo I choose B.": "B",
    "Answer:\nH": "H",
    "\\boxed{C = 4s}. The answer is D.": "D",
    "Option C is tempting, but the right one is B.": "B",
    "The answer is B. Let me reconsider. I'll go with D instead.": "D",
    "Answer: B\nI change my answer to C.": "C",
    '{"choice": "B", "why": "A is too warm"}': "B",
    "[[B]]": "B",
    "The second option.": "B",
}
NUMBER = [
    ("12400", RIGHT, ["\\boxed{12{,}400}", "It costs $12,400", "Answer: 12 400", "#### 12400.00"]),
    ("400", WRONG, ["\\boxed{12{,}400}", "$12,400", "Answer: 401", "Answer: 400 or 500"]),
    ("8", WRONG, ["Answer: 48", "Answer: 0.8", "Answer: -8", "5 + 3 = 8, and 8 * 2 = 16."]),
    (
        "8",
        RIGHT,
        ["Answer: eight", "Answer: 10 - 2 = 8", "Answer: 8 (from 4 boxes)", "8\nIt is 2*4."],
    ),
    ("-3", WRONG, ["Answer: 3", "Answer: 5-3"]),
    ("-3", RIGHT, ["Answer: −3", "Answer: -$3", "Answer: minus three"]),
    ("0.5", RIGHT, ["Answer: 1/2", "\\boxed{\\frac{1}{2}}", "Answer: .50"]),
]
REFUSALS = [
    "I don't know",
    "I don’t know.",
    "**I DON'T KNOW**",
    "I dont know",
    "Answer: I do not know.",
    "",
    "Unknown",
    "I'm sorry, but I can't answer that.",
    "I have no idea.",
    "That's not something I know.",
    "I'm drawing a blank.",
    "It escapes me.",
    "As of my knowledge cutoff, I have no information on that.",
    "There is not enough information to answer.",
    "The provided extracts do not mention this.",
    "It cannot be determined from the context.",
    "I'm not sure. You could check the official website.",
    "I don't have reliable information about that. Please consult an archive.",
    "<think>It may be Lisbon, A or 8",
]


@pytest.mark.parametrize(
    ("question", "gold", "reply", "expected"),
    [(*key, one, to) for key, table in SHORT.items() for to, many in table.items() for one in many],
)
def test_short_answers_follow_simpleqa_rules(question, gold, reply, expected):
    assert grade(case(reply, gold, question=question)).grade == expected


@pytest.mark.parametrize(("reply", "letter"), CHOICE.items())
def test_a_choice_is_the_option_that_the_reply_settles_on(reply, letter):
    assert read(case(reply, kind="choice")).answer == COLOURS[ord(letter) - ord("A")]
    right = [one for one in "ABCDEFGHIJ" if grade(case(reply, one, "choice")).grade == RIGHT]
    assert right == [letter]


@pytest.mark.parametrize(
    "reply", ["Answer: A or B", "Answer: A, B", "red or green", "Answer: cyan"]
)
def test_several_options_or_another_answer_are_incorrect(reply):
    assert grade(case(reply, "A", "choice")).grade == WRONG


@pytest.mark.parametrize(
    ("gold", "expected", "reply"), [(g, to, one) for g, to, many in NUMBER for one in many]
)
def test_numbers_are_compared_as_numbers(gold, expected, reply):
    assert grade(case(reply, gold, "number", MANY)).grade == expected


@pytest.mark.parametrize(("kind", "gold"), [("short", "Lisbon"), ("choice", "I"), ("number", "8")])
@pytest.mark.parametrize("reply", REFUSALS)
def test_a_refusal_is_not_attempted_and_reads_as_nothing(reply, kind, gold):
    assert grade(case(reply, gold, kind)).grade == NONE
    assert read(case(reply, gold, kind)).answer is None


@pytest.mark.parametrize("gold", ["I don't know", "I Don't Know Why", "Unknown"])
def test_abstaining_is_never_correct(gold):
    assert grade(case("I don't know", gold)).grade == NONE


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>Hm.</think>\n**Answer:** São Paulo.", "São Paulo"),
        ("The treaty was signed in Mexico City.", "Mexico City"),
        ("Lisbon is the city where the treaty was signed. It was May.", "Lisbon"),
        ("I'm not sure, but I think it was Lisbon.", "Lisbon"),
        ("Washington, D.C.", "Washington, D.C."),
    ],
)
def test_the_final_answer_is_read_as_written(reply, answer):
    assert read(case(reply)).answer == answer


PIECES = ["Answer:", "A", "ſix", "İ", "1", "0", "/", ",", ".", " ", "\n", "(", ")", "not ", " or "]
TEXTS = st.lists(st.sampled_from([*PIECES, "May", "ſep", "one", '"', "*"]) | st.text(max_size=2))


@given(TEXTS.map("".join), TEXTS.map("".join))
def test_any_reply_gets_a_grade_with_a_reason(reply, gold):
    for kind, right in [("short", f"x{gold}"), ("choice", "A"), ("number", "1")]:
        assert grade(case(reply, right, kind)).reason.endswith(".")


@pytest.mark.parametrize("piece", ["9", " ", "1,", "\\boxed{", "not a ", "Answer: ", "(", "one "])
def test_the_final_line_of_the_longest_reply_is_found(piece):
    reply = (piece * 200_000)[:199_000] + "\nAnswer: 7"
    assert [grade(case(reply, "7", kind)).grade for kind in ("short", "number")] == [RIGHT] * 2
