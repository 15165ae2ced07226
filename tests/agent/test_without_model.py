from zoneinfo import ZoneInfo

from famulus_agent.without_model import MOST_QUOTES, QUOTE_CHARS, quote_memories
from famulus_common.contracts.memory import Gate, Hit, TurnContext

TOKYO = ZoneInfo("Asia/Tokyo")


def recalled(*said, recent=False):
    shared = {"id": "1", "span": (0, 1), "score": 1, "signals": {}, "space": "main", "thread": ""}
    hits = [Hit(speaker=speaker, text=text, at="2026-03-01T20:30:00Z", **shared) for speaker, text in said]
    return TurnContext(hits=hits, context="", gate=Gate(open=bool(hits), reason=""), recent=recent)


def test_a_question_gets_quotes_dated_in_the_owners_zone():
    memories = recalled(("me", "The key is\nunder the pot."), ("Ada", "I moved it."))
    assert quote_memories("Where is the key?", memories, TOKYO).splitlines() == [
        "From memory:",
        "",
        '- 2026-03-02 05:30, you said: "The key is under the pot."',
        '- 2026-03-02 05:30, Ada said: "I moved it."',
    ]


def test_a_statement_is_acknowledged_with_what_relates_to_it():
    assert quote_memories("I like tea.", recalled(), TOKYO) == "Stored."
    assert quote_memories("I like tea.", recalled(("me", "No coffee.")), TOKYO).startswith("Stored. Related")


def test_an_earlier_question_is_no_answer():
    memories = recalled(("me", "Where is the key?"))
    assert quote_memories("where is the key", memories, TOKYO) == "Nothing in memory matches that."


def test_a_models_old_words_are_quoted_only_when_there_are_no_others():
    guess = ("assistant", "Perhaps in the car.")
    assert "car" not in quote_memories("Where?", recalled(guess, ("me", "In the pot.")), TOKYO)
    assert 'the assistant said: "Perhaps' in quote_memories("Where?", recalled(guess), TOKYO)


def test_quotes_are_few_and_short():
    quotes = quote_memories("What?", recalled(*[("me", "a" * 5000)] * 20), TOKYO).splitlines()[2:]
    assert quotes == [f'- 2026-03-02 05:30, you said: "{"a" * QUOTE_CHARS}..."'] * MOST_QUOTES


def test_recent_turns_are_listed_with_their_questions():
    assert "Why?" in quote_memories("Where were we?", recalled(("me", "Why?"), recent=True), TOKYO)
    assert quote_memories("Where were we?", recalled(recent=True), TOKYO) == "No recent turns."


def fact(text, **signals):
    return recalled(("me", text)).hits[0].model_copy(update={"kind": "fact", "signals": signals})


def test_facts_that_match_come_first_and_standing_ones_stay_out():
    context = recalled(("me", "I moved to Tartu."), ("assistant", "Tartu is nice."))
    facts = [
        fact("User is vegan", standing=1, keywords=0),
        fact("User lives in Tartu", standing=1, keywords=2),
    ]
    context = context.model_copy(update={"hits": [*context.hits, *facts]})
    assert quote_memories("Where do I live?", context, TOKYO).splitlines()[2:] == [
        "- Fact: User lives in Tartu",
        '- 2026-03-02 05:30, you said: "I moved to Tartu."',
    ]


def test_standing_facts_alone_are_no_answer():
    context = recalled().model_copy(update={"hits": [fact("User is vegan", standing=0)]})
    assert quote_memories("Who won?", context, TOKYO) == "Nothing in memory matches that."
    assert quote_memories("Hello.", context, TOKYO) == "Stored."
    recent = context.model_copy(update={"recent": True})
    assert quote_memories("Where were we?", recent, TOKYO) == "No recent turns."


def test_without_memory_it_does_not_claim_that_nothing_matches():
    assert "cannot be searched" in quote_memories("Where is the key?", None, TOKYO)
