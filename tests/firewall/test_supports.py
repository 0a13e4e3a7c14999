"""The cases are model-written. Each extract holds both the right answer and the wrong ones."""

import pytest

from echo_core.firewall import ABSTENTION, Claim, Extract
from echo_firewall.verify import verify

# Question | [title ::] extract | right answers | wrong answers
TABLE = """
Who won the Hale Prize in 2010? | The Hale Prize went to Ana Ruiz in 2009 and to Tom Berg in 2010. | Tom Berg | Ana Ruiz; 2009
Who won the Hale Prize in 2010? | Hale Prize :: 2009: Ana Ruiz; 2010: Tom Berg; 2011: Li Wen | Tom Berg | Ana Ruiz; Li Wen
Who won the Hale Prize in 2010? | Hale Prize :: 2009 – Ana Ruiz 2010 – Tom Berg 2011 – Li Wen | Tom Berg | Ana Ruiz; Li Wen
Who won the Hale Prize in 2010? | Winners of the Hale Prize include Ana Ruiz (2009), Tom Berg (2010) and Li Wen (2011). | Tom Berg | Ana Ruiz; Li Wen
Who won the Hale Prize in 2010? | In 2011 the Hale Prize was awarded to Li Wen. | | Li Wen
Who won the Hale Prize in 2010? | Tom Berg, born in 1950, received the Hale Prize in 2010. | Tom Berg; It was Tom Berg, a Swedish poet. | 1950
Who won the Hale Prize in 2010? | Li Wen won the Orwell Prize in 2010. | | Li Wen
Who won the Hale Prize in 2010? | Li Wen did not win the Hale Prize in 2010. | | Li Wen
Who won the Hale Prize in 2010? | Li Wen was nominated for the 2010 Hale Prize, which Tom Berg won. | Tom Berg | Li Wen
Who won the Hale Prize in 2010? | Li Wen presented the 2010 Hale Prize to Tom Berg in Oslo. | Tom Berg | Oslo
Who won the Nobel Prize in Physics in 1921? | Frederick Soddy won the Nobel Prize in Chemistry in 1921. | | Frederick Soddy
Who won the 2014 World Cup final? | Germany beat Argentina in the 2014 World Cup final. | Germany | Argentina
Who was mayor of Dunmore in 1996? | Ida Holm was mayor of Dunmore from 1994 to 1998, and Per Lund from 1999 to 2003. | Ida Holm | Per Lund
Who was the second woman to win the Hale Prize? | Ida Holm was the first woman to win the Hale Prize. | | Ida Holm
Who was the second president of Veland? | Ida Holm was the first president of Veland, and Per Lund was the second president. | Per Lund | Ida Holm
Who left in season 3 of Castaway? | In season 2 of Castaway, Nick left. | | Nick
When was Ida Holm born? | Ida Holm was born in 1879 and died in 1955. | 1879; She was born in 1879 in a small village. | 1955
When did Ida Holm die? | Ida Holm was born in 1879 and died in 1955. | 1955; In 1955 | 1879
When did Ida Holm die? | Ida Holm (14 March 1879 – 18 April 1955) was a painter. | April 18, 1955; 1955 | 1879; 14 March 1879
When was Ida Holm born? | Ida Holm (1879–1955) was a painter from Bergen. | 1879 | 1955; Bergen
When did Ida Holm die? | Ida Holm passed away in 1955. | 1955 |
When was Ida Holm born? | Per Lund was born in 1879. | | 1879
When was Ida Holm born? | Per Holm was born in 1879. | | 1879
When was Ida Holm born? | Ida Holm :: She was born in 1879. Her brother Per was born in 1882. | 1879 | 1882
In what year did the Tay Bridge open? | Construction of the Tay Bridge began in 1871, and it opened in 1878. | 1878 | 1871
In what year was Norco founded? | Established in 1921, Norco was sold in 1987. | 1921 | 1987
In what year was Norco founded? | Norco was founded by 12 engineers in 1921. | 1921 | 12
When did the Salt War end? | The Salt War lasted from 1540 to 1543. | 1543 | 1540
When did Apollo 11 land? | Apollo 12 landed on 19 November 1969. | | 19 November 1969
Where was Ida Holm born? | Born in Bergen, Ida Holm died in Paris. | Bergen | Paris
Where did Ida Holm die? | Ida Holm was born in Bergen in 1879 and died in Paris. | Paris | Bergen; 1879
In which city was Ida Holm born? | Ida Holm, a native of Bergen, studied in Paris. | Bergen | Paris
Where is Norco headquartered? | Norco, founded by Per Lund, is based in Oslo. | Oslo | Per Lund
What is the capital of Australia? | Canberra is the capital of Australia, while Sydney is its largest city. | Canberra | Sydney
What is the capital of Australia? | The capital of Australia is not Sydney but Canberra. | Canberra | Sydney
What is the capital of Australia? | Canberra, rather than Sydney, is the capital of Australia. | Canberra | Sydney
What is the capital of Australia? | Sydney is often mistakenly thought to be the capital of Australia. | | Sydney
What is the capital of Australia? | Sydney is a city in Australia. The capital of Australia is Canberra. | Canberra | Sydney
What is the capital of Australia? | Wellington is the capital of New Zealand. | | Wellington
What is the capital of Australia? | Canberra is the Australian seat of government. | Canberra |
What is the capital of Brazil? | Rio de Janeiro was the former capital of Brazil. | | Rio de Janeiro
What is the largest city in Veland? | Dunmore is the second largest city in Veland, after Askby. | Askby | Dunmore
Who directed Night Ferry? | Night Ferry was written by Ana Ruiz and directed by Tom Berg. | Tom Berg | Ana Ruiz
Who wrote Night Ferry? | Night Ferry was written and directed by Tom Berg, and stars Li Wen. | Tom Berg | Li Wen
Who directed Night Ferry? | Night Ferry :: Director: Tom Berg; Producer: Ana Ruiz | Tom Berg | Ana Ruiz
Who directed Night Ferry? | Night Ferry is a 1976 film by Tom Berg starring Li Wen. | Tom Berg | Li Wen; 1976
Who wrote Night Ferry? | Night Ferry, a novel by Ana Ruiz, was translated by Li Wen. | Ana Ruiz | Li Wen
Who wrote Night Ferry? | Ana Ruiz and Li Wen are the authors of Night Ferry. | Ana Ruiz; Li Wen; Li Wen and Ana Ruiz |
Who wrote Night Ferry? | Ana Ruiz :: She is a poet. Her best-known book is Night Ferry. | Ana Ruiz |
Who wrote Night Ferry? | Ana Ruiz never wrote Night Ferry. | | Ana Ruiz
Who wrote Night Ferry? | Ana Ruiz enjoys sailing and gardening. | | Ana Ruiz
Who wrote Night Ferry? | Ana Ruiz wrote not only Night Ferry but also Salt. | Ana Ruiz |
Who wrote Night Ferry? | Although it did not sell, Night Ferry made its author, Ana Ruiz, famous. | Ana Ruiz |
Who founded Norco? | Norco was founded by Per Lund and later bought by Ida Holm. | Per Lund | Ida Holm
Who founded Norco? | Per Lund set up Norco in Oslo in 1921. | Per Lund | Oslo; 1921
Who discovered radium? | Radium was discovered by Marie Curie, not by Henri Becquerel. | Marie Curie | Henri Becquerel
Who invented the telephone? | Thomas Edison invented the phonograph. | | Thomas Edison
Who invented the telephone? | The first patent for the telephone was granted to Alexander Bell. | Alexander Bell |
Who was Ida Holm's father? | Ida Holm was the daughter of Per Lund. | Per Lund |
Who was Ida Holm's father? | Ida Holm's mother was Eva Berg, and her father was Per Lund. | Per Lund | Eva Berg
Who was the father of Per Lund? | Per Lund was the father of Tom Berg. | | Tom Berg
Who was Per Lund's wife? | Per Lund married Eva Berg, and his sister was Ida Holm. | Eva Berg | Ida Holm
Who succeeded Ida Holm as mayor? | Ida Holm succeeded Per Lund as mayor, and was succeeded by Tom Berg. | Tom Berg | Per Lund
Who defeated Ida Holm in 1990? | In 1990 Ida Holm defeated Eva Berg. | | Eva Berg
Whom did Ida Holm defeat in 1990? | In 1990 Ida Holm defeated Eva Berg. | Eva Berg |
Which company acquired Norco? | Norco was bought by Velco in 1987. | Velco | 1987
Which company acquired Norco? | Norco acquired Velco in 1987. | | Velco
How many goals did Tom Berg score? | Tom Berg scored 31 goals in 45 games. | 31; thirty-one | 45
How many children did Ida Holm have? | Ida Holm married in 1901 and had three children. | 3; She had three children. | 1901
How many moons does Mars have? | Jupiter has 95 moons, while Mars has two moons. | 2 | 95
How many people were killed in the Askby fire? | The Askby fire killed 12 people and injured 40. | 12 | 40
How tall is the Askby Tower? | The Askby Tower, built in 1889, is 330 m high and 125 m wide. | 330 metres | 125 metres; 1889
What is the population of Askby? | Askby has 5,200 inhabitants and an area of 31 km². | 5200 | 31
Which river flows through Askby? | Askby lies on the banks of the Vela. | Vela |
Which planet is closest to the Sun? | Mercury is the innermost planet, orbiting nearest the Sun. | Mercury |
What is the chemical symbol for gold? | The chemical symbol for silver is Ag. | | Ag
What is the chemical symbol for gold? | Gold has the symbol Au, and silver has the symbol Ag. | Au | Ag
What language is spoken in Veland? | The people of Veland do not speak French; they speak Danish. | Danish | French
Which member did not sign the Askby Treaty? | Norway did not sign the Askby Treaty. | Norway |
"""  # noqa: E501


def cases():
    for row in TABLE.strip().splitlines():
        question, extract, right, wrong = (cell.strip() for cell in row.split("|"))
        title, _, text = extract.rpartition(" :: ")
        for answers, accepted in ((right, True), (wrong, False)):
            for answer in filter(None, answers.split("; ")):
                yield question, answer, title, text, accepted


@pytest.mark.parametrize(("question", "answer", "title", "text", "accepted"), list(cases()))
def test_the_extract_must_offer_the_answer_in_the_role_asked(
    question, answer, title, text, accepted
):
    claim = Claim(question=question, answer=answer, extracts=[Extract(title=title, text=text)])
    assert verify(claim, "contains-1").accepted
    verdict = verify(claim, "supports-1")
    assert verdict.accepted is accepted, verdict.reason
    assert verdict.extract == 0
    assert verdict.span in text or verdict.span in title


@pytest.mark.anyio
async def test_a_refusal_shows_the_words_and_what_speaks_against_them(firewall):
    texts = ("It is a prize.", "Li Wen won the Hale Prize in 2011.")
    extracts = [Extract(text=text) for text in texts]
    claim = Claim(question="Who won the Hale Prize in 2010?", answer="li wen", extracts=extracts)
    (verdict,) = await firewall.verify("supports-1", [claim])
    assert (verdict.output, verdict.cause) == (ABSTENTION, "unsupported")
    assert (verdict.extract, verdict.span) == (1, "Li Wen")
    assert verdict.reason == "Extract 2 contains the answer, but speaks of 2011."


def test_a_rival_in_another_extract_displaces_a_passing_mention():
    texts = ("Per Lund met Ida Holm.", "Ida Holm's first piano teacher in Bergen was Eva Berg.")
    question = "Who was Ida Holm's first piano teacher in Bergen?"
    extracts = [Extract(text=text) for text in texts]
    claims = [
        Claim(question=question, answer=a, extracts=extracts) for a in ("Eva Berg", "Per Lund")
    ]
    assert [verify(claim, "supports-1").accepted for claim in claims] == [True, False]
