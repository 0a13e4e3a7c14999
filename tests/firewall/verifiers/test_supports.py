"""The cases are model-written. Each extract holds both the right answer and the wrong ones."""

import pytest

from echo_core.firewall import ABSTENTION, Claim, Extract
from echo_firewall.verifiers.verify import verify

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
Who painted The Blue Door? | The Blue Door was painted by Ida Holm and later purchased by Per Lund. | Ida Holm | Per Lund
Who composed the opera Salt? | The opera Salt has music by Tom Berg and a libretto by Ana Ruiz. | Tom Berg | Ana Ruiz
Who designed the Askby Tower? | The Askby Tower, named after Per Lund, was the work of architect Ida Holm. | Ida Holm | Per Lund
Who designed the Askby Tower? | Contrary to popular belief, Per Lund had no part in designing the Askby Tower. | | Per Lund
Who designed the Askby Tower? | It is sometimes claimed that Per Lund designed the Askby Tower, but this is false. | | Per Lund
Who designed the Askby Tower? | Neither Per Lund nor Eva Berg designed the Askby Tower. | | Per Lund; Eva Berg
Who designed the Askby Tower? | Per Lund designed the Dunmore Bridge. | | Per Lund
Who designed the Askby Tower? | Per Lund visited the Askby Tower in 1920. | | Per Lund
Who designed the Askby Tower? | Ida Holm drew up the plans for the Askby Tower. | Ida Holm |
In what year did Ida Holm receive her doctorate? | Ida Holm earned her bachelor's degree in 1961 and her PhD in 1966. | 1966 | 1961
In what year did Ida Holm join Norco? | Ida Holm joined Velco in 1990 and moved to Norco in 1995. | 1995 | 1990
In what year did Ida Holm marry? | In 1901 Ida Holm married Per Lund; they divorced in 1910. | 1901 | 1910
When was the Askby Museum established? | The Askby Museum first opened its doors in 1932. | 1932 |
When was the Askby Museum founded? | The Askby Museum was not founded in 1930, as often stated, but in 1932. | 1932 | 1930
When was Night Ferry published? | Night Ferry came out in 1976 and was adapted into a film in 1981. | 1976 | 1981
What year did the Vela Dam open? | Vela Dam :: Opened: 1964; Height: 120 m; Construction began: 1958 | 1964 | 1958; 120
Which city hosted the 1992 Summer Olympics? | The 1992 Winter Olympics were held in Albertville. | | Albertville
Which city hosted the 1992 Summer Olympics? | The 1992 Summer Olympics took place in Barcelona, four years after Seoul. | Barcelona | Seoul
Which country won the 1998 World Cup? | France won the 1998 World Cup, defeating Brazil 3–0. | France | Brazil
Which team won the 2005 Vela Cup? | Askby lost the 2005 Vela Cup final to Dunmore. | Dunmore | Askby
Who won the women's race at the 2010 Askby Marathon? | Tom Berg won the men's race at the 2010 Askby Marathon. | | Tom Berg
Who won the Hale Prize in 2010? | Hale Prize :: Year: 2010; Winner: Tom Berg; Runner-up: Li Wen | Tom Berg | Li Wen
Who won the Hale Prize in 2010? | The 2010 Hale Prize was shared by Tom Berg and Li Wen. | Tom Berg; Li Wen |
Who won the Hale Prize in 2010? | Tom Berg won the Hale Prize in 2010. Li Wen won it the following year. | Tom Berg | Li Wen
Who played Anna in Night Ferry? | In Night Ferry, Li Wen played Anna and Eva Berg played Maria. | Li Wen | Eva Berg
Which university did Ida Holm attend? | Ida Holm graduated from Oslo University and later taught at Yale. | Oslo University | Yale
What is the highest mountain in Veland? | At 2,100 m, Mount Orn is Veland's tallest peak. | Mount Orn | 2,100 m
What is the currency of Veland? | Veland uses the krone, having rejected the euro. | krone | euro
What instrument did Ida Holm play? | Ida Holm played the cello, while her husband played the violin. | cello | violin
How many episodes does Castaway have? | Castaway ran for 3 seasons and 36 episodes. | 36 | 3
How long is the Vela River? | The Vela River runs for 340 km and drains 12,000 km². | 340 km | 12,000 km²
How old was Ida Holm when she died? | Ida Holm died in 1955 at the age of 76. | 76 | 1955
What was the population of Askby in 2010? | Askby had a population of 5,200 in 2010, up from 4,100 in 2000. | 5,200 | 4,100
Where is Ida Holm buried? | Ida Holm died in Paris and was laid to rest in Bergen. | Bergen | Paris
In which country is Askby? | Askby is a town in Sweden, near the border with Norway. | Sweden | Norway
What is the atomic number of carbon? | Nitrogen has atomic number 7. | | 7
What is the atomic number of carbon? | Carbon has atomic number 6 and a mass of 12. | 6 |
Who was the Prime Minister of Veland in 1980? | Per Lund was the President of Veland in 1980. | | Per Lund
Who was the Prime Minister of Veland in 1980? | In 1980 the government of Veland was headed by Prime Minister Ida Holm. | Ida Holm |
Who wrote the novel Night Ferry? | Ana Ruiz :: Ana Ruiz is a Chilean poet. In 1976 she published Night Ferry. | Ana Ruiz | 1976
Who won the Hale Prize in 2010? | Hale Prize :: Ana Ruiz for her poems 2010 Tom Berg for his plays 2011 Li Wen | Tom Berg | Ana Ruiz
Who was the second woman to receive the Hale Prize? | Hale Prize :: The first recipient was Per Lund. | | Per Lund
What man funded the Askby Tower? | The Askby Tower was funded by Per Lund and the Vela Society. | Per Lund | Vela Society
Until what year was Ida Holm mayor of Dunmore? | Ida Holm was mayor of Dunmore from 1994 to 1998. | 1998 | 1994
In what year was Ida Holm arrested in Bergen? | Ida Holm was born in Bergen on 3 May 1879. | | 1879
When did Ida Holm become treasurer of Norco? | Ida Holm became treasurer of Norco in 1989, and its head in 1992. | 1989 | 1992
How many levels does Night Ferry have? | Night Ferry sold 300 copies. | | 300
How many people sailed on the Vela? | The Vela sailed with 300 passengers. | 300 |
How many cups has Askby won? | Askby is one of the clubs that have won cups. | | one
Which dock is the Askby ferry's? | The Askby ferry's dock is distinct from Vela Dock. | | Vela Dock
Who called Ida Holm the "Salt Queen"? | Ida Holm :: Per Lund called her a fine sailor. | | Per Lund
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
    assert verify(claim, "contains-2").accepted
    verdict = verify(claim, "supports-2")
    assert verdict.accepted is accepted, verdict.reason
    assert verdict.extract == 0
    assert verdict.span in text or verdict.span in title


@pytest.mark.anyio
async def test_a_refusal_shows_the_words_and_what_speaks_against_them(firewall):
    texts = ("It is a prize.", "Li Wen won the Hale Prize in 2011.")
    extracts = [Extract(text=text) for text in texts]
    claim = Claim(question="Who won the Hale Prize in 2010?", answer="li wen", extracts=extracts)
    (verdict,) = await firewall.verify("supports-2", [claim])
    assert (verdict.output, verdict.cause) == (ABSTENTION, "unsupported")
    assert (verdict.extract, verdict.span) == (1, "Li Wen")
    assert verdict.reason == "Extract 2 contains the answer, but speaks of 2011."


def test_a_page_with_far_less_of_the_question_than_another_is_no_evidence():
    question = "what is the staple grain grown by farmers in the vela valley"
    stray = Extract(title="Beer", text="Barley is a grain that is grown for malt.")
    apt = Extract(title="Vela valley", text="Its farmers have rye as their staple grain.")
    claims = [
        Claim(question=question, answer="barley", extracts=e) for e in ([stray], [stray, apt])
    ]
    assert [verify(claim, "supports-2").accepted for claim in claims] == [True, False]


def test_a_rival_in_another_extract_displaces_a_passing_mention():
    texts = ("Per Lund met Ida Holm.", "Ida Holm's first piano teacher in Bergen was Eva Berg.")
    question = "Who was Ida Holm's first piano teacher in Bergen?"
    extracts = [Extract(text=text) for text in texts]
    claims = [
        Claim(question=question, answer=a, extracts=extracts) for a in ("Eva Berg", "Per Lund")
    ]
    assert [verify(claim, "supports-2").accepted for claim in claims] == [True, False]
