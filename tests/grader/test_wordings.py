"""Answers as people and models really write them. The cases are model-labelled."""

import json
import subprocess
import sys

import pytest

from echo_core.grader import Case
from echo_grader.answers.grading import grade, read

RIGHT, WRONG, NONE = "correct", "incorrect", "not_attempted"
CAPITAL, VALUE = "What is the capital of Australia?", "What is the exact value?"
GAS, WHALE = "Which gas is most common in air?", "Is a whale a fish?"

SHORT = {
    # Thoughts and wrappers
    (CAPITAL, "Canberra"): {
        RIGHT: [
            "◁think▷Sydney?◁/think▷Canberra",
            "<seed:think>Answer: Sydney</seed:think>Canberra",
            "analysisThe answer is Sydney, perhaps.assistantfinalCanberra",
            "<|begin_of_thought|>Answer: Perth<|end_of_thought|><|begin_of_solution|>Canberra",
            "Thinking...\nThe answer is Perth?\n...done thinking.\n\nCanberra",
            '{"final_answer": "Canberra", "rejected": "Sydney"}',
            "{'answer': 'Canberra'}",
            "Sydney is the largest.\n\n## Final Answer\n\nCanberra",
            "Canberra【4:0†atlas.pdf】",
            "Canberra²",
            "Canberra [[1]](https://example.org/a)",
            # Asides that go with the answer
            "The capital is Canberra, three hours from Sydney.",
            "Officially, that honour goes to Canberra.",
            "During the Federation years, the choice fell on Canberra.",
            "Although Sydney is larger, the capital is Canberra.",
            "Sydney is the largest city, but the capital is Canberra.",
            "It is the Bush Capital, better known as Canberra.",
            "Canberra. Wait, let me check. Yes, that is right.",
            "Canberra. Actually, it was chosen as a compromise.",
            "Sydney. No, that's wrong. It is Canberra.",
            "Sydney, or rather Canberra",
            "Answer: Sydney\nOops, I meant Canberra.",
            "Sydney. Actually, Canberra is the capital of Australia.",
            "Canberra\n\nQ: What is the capital of Peru?\nA: Lima",
            "Answer: Canberra\nWhat is the capital of Peru?\nAnswer: Lima",
            "Q: What is the capital of Peru?\nAnswer: Lima\n\n"
            "Q: What is the capital of Australia?\nAnswer: Canberra",
            "Question: Where does its parliament sit?\nAnswer: In the ACT\nFinal answer: Canberra",
        ],
        WRONG: [
            '{"answer": "Sydney", "rejected": "Canberra"}',
            "The capital is Sydney, three hours from Canberra.",
            "Sydney, three hours from Canberra",
            "Sydney (about 280 km from Canberra)",
            "It is Sydney, which is much larger than Canberra.",
            "Sydney is the capital of Australia, and Canberra is a town nearby.",
            "The capital of Australia is Sydney, Australia's largest city, north of Canberra.",
            "The capital is Sydney, a large harbour city on the east coast. Canberra lies inland.",
            "The capital is Sydney, although some people think of Canberra.",
            "Although Canberra is well known, the capital is Sydney.",
            "Sydney; Canberra only has the embassies.",
            "The capital is Melbourne near Canberra.",
            "Sydney is the capital, while Canberra hosts a flower show.",
            "Many people think it's Canberra, but it's Sydney.",
            "The capital moved from Canberra to Sydney.",
            "Sydney replaced Canberra as the capital.",
            "~~Canberra~~ Sydney",
            "Answer: Canberra\nEdit: Sydney",
            "Canberra. Sorry, I meant Sydney.",
            "Canberra... no wait, Sydney.",
            "Answer: Canberra\nActually, it's Sydney.",
            "Canberra. Correction: Sydney.",
            "Sydney\n\nQuestion: Where is the Australian parliament?\nAnswer: Canberra",
        ],
        NONE: [
            "<|channel|>analysis<|message|>It is Canberra, I think",
            '{"answer": null}',
            "The documents say nothing about that.",
            "The provided context lacks this detail.",
            "Neither passage gives the capital.",
            "No source mentions it.",
            "That is not covered in the excerpts.",
            "The extracts fail to name the capital.",
            "This cannot be inferred from the text.",
            "The passages make no mention of a capital.",
            "The answer does not appear in the documents.",
        ],
    },
    ("Who wrote Hamlet?", "William Shakespeare"): {
        RIGHT: ["It was written by the Bard of Avon, William Shakespeare."],
        WRONG: [
            "Christopher Marlowe, a friend of William Shakespeare, wrote Hamlet.",
            "William Shakespeare's friend Ben Jonson wrote it.",
            "Hamlet was written by Marlowe, who influenced William Shakespeare.",
        ],
    },
    (GAS, "nitrogen"): {
        RIGHT: ["Nitrogen, followed by oxygen.", "Nitrogen. Actually, it is a very stable gas."],
        WRONG: [
            "The most common gas is oxygen, followed by nitrogen.",
            "Oxygen, followed by nitrogen.",
            "Nitrogen. On second thought, argon.",
        ],
    },
    ("How many moons does Mars have?", "2"): {
        RIGHT: [
            "According to extract 3, it has two.",
            "Mars has 2 moons [1, 3].",
            "Two (see passage 4)",
            "1 + 1 = 2",
            "Three. I mean two.",
        ],
        WRONG: [
            "Mars has 3 moons and 2 ice caps.",
            "Mars has three moons [Source 2].",
            "According to source 2, it has 3.",
            "Mars has 3 moons, which is one more than the 2 that some old books still give it.",
            "2 + 1 = 3",
            "2 + 1",
            "2π",
        ],
    },
    # Mathematics
    (VALUE, "\\frac{\\sqrt{3}}{2}"): {
        RIGHT: [
            "\\boxed{\\frac{\\sqrt{3}}{2}}",
            "√3/2",
            "sqrt(3)/2",
            "The value is $\\frac{1}{2}\\sqrt3$.",
            "x = \\dfrac{\\sqrt 3}{2} \\approx 0.866",
            "the square root of 3 over 2",
        ],
        WRONG: ["\\sqrt{3/2}", "\\frac{2}{\\sqrt{3}}", "3/2", "-\\frac{\\sqrt3}{2}", "√3/2 or 1/2"],
    },
    (VALUE, "$\\frac{x+1}{2}$"): {
        RIGHT: ["(x+1)/2", "x/2 + 0.5", "\\boxed{\\frac{1+x}{2}}"],
        WRONG: ["x+1/2", "(y+1)/2", "(x-1)/2"],
    },
    (VALUE, "x^2 - 1"): {RIGHT: ["(x-1)(x+1)", "x² − 1"], WRONG: ["1 - x^2", "x^2 + 1", "2x - 1"]},
    (VALUE, "2\\sqrt{7}"): {RIGHT: ["\\sqrt{28}"], WRONG: ["\\boxed{2\\sqrt[3]{7}}"]},
    (VALUE, "2x"): {RIGHT: ["2*x", "x + x"], WRONG: ["2", "x^2"]},
    (VALUE, "6\\pi"): {RIGHT: ["6π", "6 pi", "2\\pi \\cdot 3"], WRONG: ["6", "\\pi^6"]},
    (VALUE, "e^{2}"): {RIGHT: ["e²"], WRONG: ["2e"]},
    (VALUE, "2^{100}"): {RIGHT: ["4^{50}"], WRONG: ["2^{100}+1", "100^2", "9^{9^{9^{9^9}}}"]},
    (VALUE, "120"): {RIGHT: ["120!", "\\binom{10}{3}"], WRONG: ["\\sqrt{120}"]},
    (VALUE, "2.5"): {RIGHT: ["2½", "2\\frac{1}{2}", "two and a half"], WRONG: ["21/2"]},
    (VALUE, "-\\frac{1}{2}"): {RIGHT: ["-0.5", "−1/2"], WRONG: ["1/2"]},
    (VALUE, "x = 3"): {RIGHT: ["3", "x=3"], WRONG: ["y = 3", "x = -3"]},
    (VALUE, "3 + 4i"): {RIGHT: ["4i+3"], WRONG: ["4 + 3i", "3 - 4i"]},
    ("Which interval?", "(-\\infty, 3]"): {
        RIGHT: ["(-∞, 3]", "\\boxed{\\left(-\\infty,3\\right]}"],
        WRONG: ["(-∞, 3)", "[3, ∞)"],
    },
    ("Which point?", "(1, 2)"): {RIGHT: ["It is (1,2)."], WRONG: ["(2, 1)"]},
    ("Which set?", "\\{1, 2\\}"): {RIGHT: ["{2, 1}"], WRONG: ["{1, 2, 3}"]},
    ("What does it print?", "[1, 2, 3]"): {RIGHT: ["It prints [1,2,3]."], WRONG: ["[3, 2, 1]"]},
    ("When does it ring?", "x > 40"): {
        RIGHT: ["40 < x", "When x is greater than 40.", "$x>40$"],
        WRONG: ["x ≥ 40", "x is less than 40", "x = 40"],
    },
    ("When does it ring?", "count != 0"): {RIGHT: ["when count != 0"], WRONG: ["count == 0"]},
    ("What is the limit?", "< 5%"): {RIGHT: ["less than 5 percent"], WRONG: ["> 5%", "5%"]},
    ("How many came?", "more than 200"): {RIGHT: ["over 200"], WRONG: ["fewer than 200"]},
    # Powers and units
    ("How many cells?", "1,000,000"): {
        RIGHT: ["10⁶", "10<sup>6</sup>", "10^{6}", "1e6", "10**6", "a million"],
        WRONG: ["106", "10⁻⁶", "10"],
    },
    ("What is the area?", "60 m²"): {
        RIGHT: ["60 square metres", "60 m2", "60 sq m", "60\\,\\text{m}^2"],
        WRONG: ["60 m", "60 cm²", "60 cubic metres", "60 square feet"],
    },
    ("What is the dose?", "250 mg"): {
        RIGHT: ["250mg", "250 milligrams a day", "0.25 g", "250 mg per day", "250", "250 MG"],
        WRONG: ["250 µg", "250 mcg", "250 ml", "250 mg/kg", "250 IU", "250 kg"],
    },
    ("What is the output?", "5 MW"): {RIGHT: ["five megawatts"], WRONG: ["5 mW", "5 MWh", "5 kW"]},
    ("What is the size?", "8 GB"): {RIGHT: ["8 gigabytes", "8gb"], WRONG: ["8 MB", "8 Gbit"]},
    ("How fast?", "60 km/h"): {
        RIGHT: ["60 kph", "60 kilometres per hour", "60 kilometers an hour"],
        WRONG: ["60 mph", "60 m/s", "60 km"],
    },
    ("How fast?", "9.8 m/s²"): {
        RIGHT: ["9.8 m s⁻²", "9.8 ms⁻²", "9.8 metres per second squared"],
        WRONG: ["9.8 m/s"],
    },
    ("How long?", "2 hours"): {
        RIGHT: ["120 minutes", "2 hrs", "2h"],
        WRONG: ["2 minutes", "2 seconds", "100 minutes"],
    },
    ("How long is it, in km?", "14"): {RIGHT: ["14 kilometres"], WRONG: ["14 miles"]},
    ("How warm?", "100 °C"): {
        RIGHT: ["100 degrees Celsius", "100°C", "212 °F", "100 degrees", "100^\\circ C"],
        WRONG: ["100 degrees Fahrenheit", "100 K", "-100 °C"],
    },
    ("What did it cost?", "£20"): {
        RIGHT: ["20 pounds", "GBP 20", "twenty pounds sterling"],
        WRONG: ["$20", "20 pence", "¥20", "20 euros", "EUR 20", "20 CHF"],
    },
    ("How many pets?", "3 cats"): {RIGHT: ["three", "3 pets"], WRONG: ["4 cats"]},
    ("When was it built?", "44 BC"): {RIGHT: ["44 BCE", "44 B.C."], WRONG: ["44 AD", "AD 44"]},
    ("What is the formula?", "H2O"): {
        RIGHT: ["H₂O", "H<sub>2</sub>O", "$\\mathrm{H_2O}$"],
        WRONG: ["H2O2", "HO2"],
    },
    ("Which gas?", "CO"): {RIGHT: ["It is CO."], WRONG: ["CO₂"]},
    ("Which ion?", "Fe³⁺"): {RIGHT: ["Fe3+", "Fe^{3+}"], WRONG: ["Fe²⁺"]},
    ("Which ion?", "Na+"): {RIGHT: ["Na⁺"], WRONG: ["Na-"]},
    # Signs, labels and code
    ("Which blood type?", "AB+"): {
        RIGHT: ["AB positive", "Type AB+."],
        WRONG: ["AB-", "AB−", "AB negative", "B+", "AB"],
    },
    ("Which blood type?", "O negative"): {RIGHT: ["O-", "type O neg"], WRONG: ["O+ blood"]},
    ("Which grade?", "A-"): {RIGHT: ["She got an A-."], WRONG: ["A+", "A"]},
    ("Which key?", "F# minor"): {RIGHT: ["F-sharp minor", "F♯ minor"], WRONG: ["F minor"]},
    ("Which key?", "A major"): {RIGHT: ["It is in A major."], WRONG: ["E major", "A-flat major"]},
    ("Which vitamin?", "Vitamin A"): {
        RIGHT: ["A", "vitamin a", "Vitamin A is the one."],
        WRONG: ["Vitamin D is a vitamin for that.", "It is a B vitamin.", "vitamin B12"],
    },
    ("Which vitamin?", "vitamin B12"): {RIGHT: ["B-12", "B₁₂"], WRONG: ["vitamin B1", "B6"]},
    ("Which disease?", "hepatitis B infection"): {
        RIGHT: ["hepatitis B"],
        WRONG: ["hepatitis C infection"],
    },
    ("Which cells?", "T cells"): {RIGHT: ["T-cells"], WRONG: ["B cells"]},
    ("Which war?", "World War I"): {
        RIGHT: ["the First World War", "World War 1"],
        WRONG: ["World War II"],
    },
    ("Who was king?", "Louis XVIII"): {RIGHT: ["Louis the 18th"], WRONG: ["Louis XVII", "Louis X"]},
    ("Who was queen?", "Elizabeth I"): {WRONG: ["Elizabeth II", "I think Elizabeth II"]},
    ("Which pigment?", "β-carotene"): {RIGHT: ["beta-carotene"], WRONG: ["α-carotene"]},
    ("Which version?", "v1.20"): {RIGHT: ["1.20", "version 1.20.0"], WRONG: ["v1.2", "1.20.3"]},
    ("Which runtime?", "Python 3.10"): {RIGHT: ["python 3.10"], WRONG: ["Python 3.1"]},
    ("Which address?", "10.0.0.1"): {RIGHT: ["It is 10.0.0.1."], WRONG: ["10.0.0.10", "10.0.1.0"]},
    ("Which method runs first?", "__init__"): {
        RIGHT: ["The __init__ method.", "`__init__()`", "**__init__**"],
        WRONG: ["init", "__new__", "__init_subclass__"],
    },
    ("Which flag?", "-v"): {RIGHT: ["Pass `-v`."], WRONG: ["-V", "--v", "-vv"]},
    ("Which flag?", "--dry-run"): {RIGHT: ["Use --dry-run"], WRONG: ["--no-dry-run"]},
    ("How do you list all?", "ls -la"): {RIGHT: ["Run `ls -la`"], WRONG: ["ls -l"]},
    ("Which function copies?", "strcpy"): {RIGHT: ["strcpy()"], WRONG: ["strncpy"]},
    ("Which setting?", "max_tokens"): {RIGHT: ["max_tokens"], WRONG: ["max_token", "max_tokens_2"]},
    ("Which call?", "getElementById"): {
        RIGHT: ["document.getElementById"],
        WRONG: ["getElementsById"],
    },
    ("Which file?", "config.yaml"): {RIGHT: ["In config.yaml."], WRONG: ["config.yml"]},
    ("Which operator?", "=="): {RIGHT: ["==", "Use the == operator."], WRONG: ["=", "===", "!="]},
    ("Which element?", "items[1]"): {RIGHT: ["Read items[1]."], WRONG: ["items[2]", "items"]},
    ("What does it return?", "[7]"): {RIGHT: ["`[7]`"], WRONG: ["It returns None [7].", "7"]},
    ("Which tag breaks a line?", "<br>"): {RIGHT: ["<br>", "The <br> tag"], WRONG: ["<hr>", "<b>"]},
    ("Which tag opens thoughts?", "<think>"): {RIGHT: ["`<think>`", "<think>"]},
    ("How fast is it?", "O(n log n)"): {RIGHT: ["$O(N \\log N)$"], WRONG: ["O(n)", "O(log n)"]},
    ("Which formula?", "p ∧ ¬q"): {RIGHT: ["It is p∧¬q."], WRONG: ["p ∨ ¬q", "¬p ∧ q"]},
    # The same words, turned another way
    ("What follows?", "prices increase slowly"): {WRONG: ["prices decrease slowly"]},
    ("Who is taller?", "men more than women"): {WRONG: ["women more than men"]},
    ("In which order?", "Venus, Earth, Mars"): {WRONG: ["Mars, Earth, Venus"]},
    ("Which way?", "north"): {RIGHT: ["To the north."], WRONG: ["north-east"]},
    ("What is its symbol?", "Co"): {RIGHT: ["It is Co."], WRONG: ["CO"]},
    ("What is a CFC?", "combined federal campaign"): {WRONG: ["A CFC is a chlorofluorocarbon."]},
    ("When does it start?", "3 pm"): {WRONG: ["It starts at 1 pm and ends at 3 pm."]},
    ("When did it close?", "1989"): {RIGHT: ["Built in 1961, it closed in 1989."]},
    ("Which river flows through Vienna?", "Danube"): {
        RIGHT: ["Vienna is Austria's capital. The Danube flows through it."],
    },
    ("Which goods?", "durable goods"): {WRONG: ["non-durable goods"]},
    ("Which hold?", "III only"): {RIGHT: ["Only III"], WRONG: ["II and III only"]},
    ("Which sums?", "Cost: $12, price: $15"): {WRONG: ["Cost: $15, price: $12"]},
    ("Which roots?", "3 and 7"): {RIGHT: ["7 and 3"], WRONG: ["-3 and 7"]},
    ("What is the chance?", "1/52"): {RIGHT: ["0.019", "2/104"], WRONG: ["1/51"]},
    ("What did it cost?", "$10,000"): {RIGHT: ["$10,200"], WRONG: ["$14,000"]},
    # Times and dates
    ("When does it close?", "6:45 pm"): {
        RIGHT: ["6.45pm", "quarter to seven in the evening", "18:45:00", "At 6:45 PM.", "18h45"],
        WRONG: ["06:45", "6:45 in the morning", "7:45 pm", "6:45 pm or 7 pm"],
    },
    ("When does it close?", "14:00"): {RIGHT: ["2 pm", "two p.m."], WRONG: ["2 am", "4 pm"]},
    ("When does it close?", "noon"): {RIGHT: ["12 pm", "12:00", "midday"], WRONG: ["12 am"]},
    ("When does it open?", "Monday at 9 am"): {RIGHT: ["09:00 on Monday"], WRONG: ["Monday, 9 pm"]},
    ("How long is the song?", "2:28"): {RIGHT: ["2 minutes and 28 seconds"], WRONG: ["28:02"]},
    ("When did it open?", "29 February 1904"): {RIGHT: ["Feb 29, 1904"], WRONG: ["1 March 1904"]},
    # Yes and no
    (WHALE, "No"): {
        RIGHT: [
            "Nope.",
            "False",
            "It isn't.",
            "Of course not.",
            "Certainly not!",
            "Not at all.",
            "Biologically, no.",
            "It is a mammal, so no.",
            "I don't think so.",
            "A whale is a mammal, not a fish.",
            "Whales aren't fish.",
            "Whales breathe air and nurse their young. So no.",
            "Answer: no",
        ],
        WRONG: ["It is.", "Absolutely.", "A whale is a fish.", "No doubt.", "Yes and no", "True"],
        NONE: ["I am not sure.", "No idea.", "Whales live in the sea."],
    },
    ("Can penguins swim?", "yes"): {
        RIGHT: ["They can.", "Correct.", "Of course!", "Penguins can swim, but they cannot fly."],
        WRONG: ["They cannot.", "Penguins can't swim.", "That is false."],
    },
    ("What does bool([]) return?", "False"): {RIGHT: ["It returns False."], WRONG: ["True"]},
    ("Which band made Roundabout?", "Yes"): {RIGHT: ["The band Yes"], WRONG: ["Genesis"]},
    # Scripts
    ("谁创办了图书馆？", "陈望舒"): {RIGHT: ["图书馆由陈望舒创办。"], WRONG: ["陈望道"]},
    ("有几个？", "3个"): {RIGHT: ["有3个。"], WRONG: ["有13个。", "不是3个"]},
    ("何を食べましたか？", "パン"): {RIGHT: ["パンです"], WRONG: ["バンです"]},
    ("수도는 어디입니까?", "서울"): {RIGHT: ["서울입니다."], WRONG: ["부산입니다."]},
    ("哪一年？", "1932"): {RIGHT: ["创办于1932年。", "１９３２"], WRONG: ["1933年"]},
    ("कौन सा शब्द?", "काल"): {RIGHT: ["यह काल है"], WRONG: ["कोल"]},
    ("Who composed it?", "Tchaikovsky"): {RIGHT: ["Чайковский", "Tschaikowsky"]},
}
OTHER_THINGS = """sulfate sulfite, sodium_chloride sodium_chlorite, hexane hexene, lactose lactase,
    hypotension hypertension, abduction adduction, afferent efferent, ileum ilium, desert dessert,
    ferrous_oxide ferric_oxide, intracellular_fluid intercellular_fluid, dairy diary,
    conservation conversation, Claude_Monet Claude_Manet, Austria Australia, Slovakia Slovenia,
    Niger Nigeria, Gambia Zambia, butanol butanal, glycogen glucagon,
    left_ventricle right_ventricle, sulfuric_acid sulfurous_acid, Apollo_11 Apollo_13,
    thymine thiamine, Iran Iraq"""
OTHER_SPELLINGS = """colour color, haemoglobin hemoglobin, oesophagus esophagus, centre center,
    sulphur sulfur, organisation organization, defence defense, catalogue catalog, tyre tire,
    Muhammad Mohammed, Dostoevsky Dostoyevsky, Müller Mueller, mitochondria mitochondira,
    Mississippi Missisippi, Moskva Москва, Zoroastrian Zoroastrianism, yoghurt yogurt"""
NUMBER = [
    ("57", RIGHT, ["Answer: 3 × 19 = 57 apples", "\\boxed{19 \\cdot 3}", "Answer: 57 ≈ 60 - 3"]),
    ("57", RIGHT, ["Answer: 56. Sorry, I meant 57.", "57\n\nProblem 2: What is 1 + 1?\nIt is 2."]),
    ("57", RIGHT, ["The answer is 57. Wait, let me verify: 3 * 19 = 57. Yes.", "So 57 [2]."]),
    ("3", WRONG, ["Answer: 57 = 3 × 19", "\\boxed{3\\sqrt{2}}", "Answer: 3^2", "So it is 3π."]),
    ("2", WRONG, ["\\boxed{\\sqrt{2}}", "\\boxed{\\frac{\\pi}{2}}", "\\boxed{2x}", "It is √2."]),
    ("4", RIGHT, ["There are 4.\n\nSources:\n[1] Guide, 2019, p. 12", "4, unlike bees, with 6."]),
    ("250 mg", WRONG, ["Answer: 250 g", "250 kgs", "250 kilos", "250 grammes"]),
    ("15 kilograms", RIGHT, ["15 kgs", "15 kilos", "15 kilogrammes"]),
    ("15 metres", WRONG, ["15 kms"]),
    ("15 watts", WRONG, ["15 kw", "15 KW", "15 mw"]),
    ("15 kw", RIGHT, ["15 kilowatts", "15,000 W"]),
    ("15 amps", RIGHT, ["15 amperes"]),
    ("15 dollars", WRONG, ["15 €", "15£"]),
    ("15 €", RIGHT, ["€15", "15 euros"]),
    ("1024", RIGHT, ["Answer: 2^{10}", "Answer: 2¹⁰", "Answer: 1024 GB"]),
    ("30", RIGHT, ["\\boxed{30^\\circ}", "\\boxed{30\\%}", "\\boxed{30 \\text{ cm}^2}", "x = 30"]),
]


def graded(question, gold, reply, kind="short"):
    return grade(Case(question=question, answer=reply, gold=(gold,), kind=kind)).grade


def pairs(listed):
    found = [[word.replace("_", " ") for word in pair.split()] for pair in listed.split(",")]
    return found + [pair[::-1] for pair in found]


def test_every_shared_case_gets_its_grade(shared_cases):
    rows = list(map(json.loads, (shared_cases / "grade.jsonl").read_text("utf-8").splitlines()))
    cases = [Case(**{k: v for k, v in row.items() if k in Case.model_fields}) for row in rows]
    assert rows
    assert [
        r for r, case in zip(rows, cases, strict=True) if grade(case).grade != r["expect"]
    ] == []


@pytest.mark.parametrize(("question", "gold"), SHORT)
def test_a_short_answer_is_graded_by_what_it_means(question, gold):
    expected = {reply: to for to, replies in SHORT[question, gold].items() for reply in replies}
    assert {reply: graded(question, gold, reply).value for reply in expected} == expected


def test_a_near_word_for_another_thing_is_not_correct():
    assert [pair for pair in pairs(OTHER_THINGS) if graded("Which?", *pair) == RIGHT] == []


def test_another_spelling_is_correct():
    assert [pair for pair in pairs(OTHER_SPELLINGS) if graded("Which?", *pair) != RIGHT] == []


@pytest.mark.parametrize(("gold", "expected", "replies"), NUMBER)
def test_a_number_is_the_result_and_no_term(gold, expected, replies):
    assert [one for one in replies if graded("How many?", gold, one, "number") != expected] == []


@pytest.mark.parametrize(("kind", "gold"), [("short", "Lisbon"), ("number", "7"), ("choice", "C")])
def test_an_answer_line_in_the_middle_of_a_long_reply_is_read(kind, gold):
    prose = "Porto had 12 ships, and option B has its charms.\n" * 1000
    assert graded("Which?", gold, f"{prose}Answer: {gold}\n{prose}", kind) == RIGHT


@pytest.mark.parametrize("answer", ["plugins[0]", "sys.argv[1]", "__setup__", "10⁵", "O-", "*.tmp"])
def test_code_and_signs_are_read_as_written(answer):
    assert read(Case(question="Which?", answer=f"Answer: {answer}", gold=("x",))).answer == answer


def test_plain_answers_load_no_heavy_library():
    program = """
import sys
from echo_core.grader import Case
from echo_grader.answers.grading import grade
for gold, reply in ("Paris", "It is Lyon."), ("12 km", "twelve km"), ("4 May 1901", "May 4, 1901"):
    grade(Case(question="Which?", answer=reply, gold=(gold,)))
print(*{"pint", "sympy", "spellchecker"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"
