"""What a chat turn is reminded of."""

import pytest

from famulus_memory.recall.recent import asks_for_recent
from support.deployment import Deployment
from support.embedding import DEFAULT_MODEL, model_folder

TOLD = [
    "My sister Edda lives in Tartu.",
    "The boiler was serviced on the 9th.",
    "I play the oboe in a wind band.",
    "मेरी किताबें अलमारी में हैं",
    "Thanks, that was great!",
]


@pytest.fixture(scope="module", params=[DEFAULT_MODEL, "none"])
def recalled_for(request, tmp_path_factory):
    model_folder()
    with Deployment(tmp_path_factory.mktemp("gate") / "home", embedding_model=request.param) as famulus:
        for text in TOLD:
            famulus.say(text)

        def recalled_for(*messages):
            session = None
            for message in messages:
                turn = famulus.say(message, session=session, debug=True)
                session = turn["session"]
            return [hit["text"] for hit in turn["debug"]["recalled"] if hit["text"] in TOLD]

        yield recalled_for


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Where does my sister live?", 0),
        ("Who is Edda?", 0),
        ("when was the boiler serviced", 1),
        ("मेरी किताब कहाँ है?", 3),
    ],
)
def test_a_turn_gets_the_memory_it_is_about_and_no_other(recalled_for, message, wanted):
    assert recalled_for(message) == [TOLD[wanted]]


@pytest.mark.parametrize(
    "message",
    [
        "Thanks, that was great!",
        "👍",
        "What is the capital of Peru?",
        "How do I undo a git commit?",
        "भारत की राजधानी क्या है?",
    ],
)
def test_an_off_topic_turn_gets_nothing(recalled_for, message):
    assert recalled_for(message) == []


def test_a_follow_up_gets_the_memory_of_the_question_before(recalled_for):
    assert recalled_for("Was the boiler serviced?", "and when was that?") == [TOLD[1]]


@pytest.mark.parametrize(
    ("text", "recent"),
    [
        ("what were we just doing?", True),
        ("Sorry, where were we", True),
        ("Remind me what we were talking about last time.", True),
        ("What did I just tell you?", True),
        ("what was my last question", True),
        ("What did we discuss about the lease?", False),
        ("What did I do last weekend?", False),
        ("Where was I born?", False),
    ],
)
def test_asking_for_the_last_turns_is_told_from_a_search(text, recent):
    assert asks_for_recent(text) == recent
