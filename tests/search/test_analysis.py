import random

import pytest

from famulus_search.analysis import content_words, terms
from famulus_search.sentences import asks, passage_spans, sentences, states


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("painting", "She PAINTED the shed"),
        ("Edda", "Edda’s birthday"),
        ("cafe zurich", "Ein Café in Zürich"),
        ("café", "cafe\u0301"),
        ("lodz strasse", "Łódź, Hauptstraße, Straße"),
        ("office", "the o\ufb03ce"),
        ("किताब", "मैंने दो किताबें खरीदीं"),
        ("जरूरी", "यह ज़रूरी है"),
        ("shaadi kab hai", "Riya ki shaadi December mein hai"),
        ("北京", "我下个月去北京出差"),
        ("猫", "我的猫叫小白"),
        ("ラーメン", "昨日ラーメンを食べた"),
        ("서울", "다음 주에 서울에서 만나요"),
        ("москва", "Москва, улица Правды"),
        ("iphone 15", "买了iPhone 15手机"),
    ],
)
def test_a_query_shares_all_its_terms_with_the_text(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_hindi_words_that_differ_in_a_vowel_stay_apart():
    assert terms("दिल") != terms("दाल")


def test_stop_words_go_unless_kept():
    assert terms("What's the name of it?") == ["name"]
    assert terms("to be", keep_stop_words=True) == ["to", "be"]


def test_operators_and_emoji_are_not_terms():
    assert terms('"tea" NEAR(milk*) -^ ❤️ 🎉 \x00') == ["tea", "near", "milk"]


def test_content_words_know_their_place():
    text = "Then Zoë's cats slept"
    assert [(term, text[slice(*span)]) for term, span in content_words(text)] == [
        ("zoe", "Zoë's"),
        ("cat", "cats"),
        ("slept", "slept"),
    ]


def test_sentences_end_at_marks_and_line_breaks():
    assert sentences('It costs 3.50. "Really?" Yes\n\n- one\n好。是') == [
        "It costs 3.50.",
        '"Really?"',
        "Yes",
        "- one",
        "好。",
        "是",
    ]


@pytest.mark.parametrize(
    ("text", "asking", "stating"),
    [
        ("where do i live", True, False),
        ("I moved to Tartu. Any tips?", True, True),
        ("When I was small we had a dog", False, True),
    ],
)
def test_questions_are_told_from_statements(text, asking, stating):
    assert (asks(text), states(text)) == (asking, stating)


@pytest.mark.parametrize("seed", range(30))
def test_passages_are_bounded_and_lose_no_character(seed):
    chance = random.Random(seed)
    pieces = ["word ", "Stop. ", "\n\n", "x" * 700, "長い文。", " " * 40, "why? "]
    text = "".join(chance.choices(pieces, [60, 8, 2, 0.3, 3, 1, 2], k=chance.randrange(900)))
    spans = passage_spans(text)
    assert all(end - start <= 500 for start, end in spans)
    assert "".join("".join(text[start:end].split()) for start, end in spans) == "".join(text.split())
