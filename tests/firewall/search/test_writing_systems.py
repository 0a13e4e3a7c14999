import pytest

from echo_firewall.search.passages import Page, passages
from echo_firewall.search.question import queries
from echo_firewall.search.ranking import Hit, choose
from echo_firewall.search.terms import terms


@pytest.mark.parametrize(
    ("question", "answer", "other"),
    [
        ("猫吃什么？", "家里的猫只喜欢鱼。", "家里的狗只喜欢肉。"),
        ("ﾀﾜｰの高さは？", "タワーは九十メートルだ。", "ビルは八十メートルだ。"),
        ("ＷｉＦｉ的密码", "用WiFi请输入1234。", "用蓝牙请输入5678。"),
        ("도서관은 누가 세웠나요?", "김민수가 도서관을 지었다.", "박지은이 학교를 지었다."),
        ("ໃຜສ້າງຫໍສະໝຸດ", "ຫໍສະໝຸດເປັນຂອງຄຳດີ", "ໂຮງຮຽນເປັນຂອງບຸນມີ"),
        ("តើបណ្ណាល័យនៅឯណា", "គេសង់បណ្ណាល័យក្បែរទន្លេ", "គេសង់សាលាក្បែរភ្នំ"),
        ("စာကြည့်တိုက်ဘယ်မှာလဲ", "စာကြည့်တိုက်သည်မြို့၌ရှိသည်", "ကျောင်းသည်ရွာ၌ရှိသည်"),
        ("מתי נבנה מגדלור?", "עובדים בַּמִּגְדַּלּוֹר מאז 1932.", "עובדים בספרייה מאז 1950."),
        ("أين إدارة؟", "وللادارــة مبنى كبير.", "وللمدرسة مبنى صغير."),
        ("كتابخانه كجاست؟", "کتاب‌خانه‌ها در شیراز هستند.", "مدرسه‌ها در تبریز هستند."),
        ("पुस्तकालय कहाँ?", "पुस्तकालयों की जगह दिल्ली", "पत्तों की जगह कुल्लू"),
        ("1932?", "بني عام ١٩٣٢.", "بني عام ١٩٥٠."),
    ],
)
def test_a_word_is_found_in_any_of_its_forms(question, answer, other):
    hits = [Hit(Page("", text), "query", 0) for text in (other, answer)]
    assert choose(question, hits)[0].text == answer


def test_a_power_is_not_searched_as_another_number():
    assert terms("10⁶ CO₂") == terms("10^6 CO2") == ["10", "6", "co2"]


def test_a_query_keeps_a_word_s_marks():
    assert queries("पुस्तकालय कहाँ?") == ["पुस्तकालय कहाँ"]


@pytest.mark.parametrize("end", ["。", "！", "？」", "؟", "।"])
def test_sentences_end_at_their_script_s_marks(end):
    sentence = "文" * 150 + end
    assert [one.text for one in passages(sentence * 2)] == [sentence] * 2


def test_a_cut_without_spaces_splits_no_figure():
    for lead in range(5):
        for piece in passages("文" * lead + "1932年" * 200):
            assert set(piece.text.strip("文年").split("年")) == {"1932"}
