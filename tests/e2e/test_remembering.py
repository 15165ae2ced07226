from support.engines import eventually, missing
from support.model_server import says

SETTINGS = {}


def with_vectors(famulus):
    def settled():
        state = famulus.get("/memory/stats")["vectors"]
        return state if state in ("ready", "unavailable") else None

    if eventually(settled, "the embedding model", timeout=120) != "ready":
        missing("The embedding model", "run scripts/test to fetch it")


def system_prompt(model):
    return model.requests[-1]["messages"][0]["content"]


def recalled(turn):
    return [hit["text"] for hit in turn["debug"]["recalled"]]


def test_a_fact_survives_a_restart_and_reaches_the_model_in_a_new_session(famulus, model):
    fact = "My sister Ingrid lives in Tromsø."
    told = famulus.say(fact)
    famulus.restart(kill=True)
    asked = famulus.say("Where does my sister Ingrid live?", debug=True)

    assert asked["session"] != told["session"]
    assert fact in system_prompt(model)
    assert asked["debug"]["prompt"] == model.requests[-1]["messages"]
    why = famulus.get(f"/turns/{asked['turn']}")["debug"]
    assert why["recalled"] == asked["debug"]["recalled"]
    hit = next(hit for hit in why["recalled"] if hit["text"] == fact)
    assert (hit["thread"], hit["speaker"], hit["score"] > 0) == (f"session:{told['session']}", "me", True)
    assert hit["at"][:4] in system_prompt(model)


def test_both_halves_of_an_exchange_can_be_recalled_the_moment_the_reply_arrives(famulus, model):
    for thing, word in [("bicycle", "zephyr"), ("kayak", "quartz"), ("piano", "jasper"), ("van", "indigo")]:
        model.script(says(f"Call it {word}."))
        famulus.say(f"I need a name for my {thing}.")
        assert famulus.post("/memory/recall", query=word)["hits"][0]["text"] == f"Call it {word}."
        assert f"I need a name for my {thing}." in recalled(
            famulus.say(f"What about my {thing}?", debug=True)
        )


def test_a_fact_is_found_by_its_meaning_and_an_off_topic_turn_gets_nothing(famulus, model):
    famulus.say("I am allergic to peanuts.")
    with_vectors(famulus)
    famulus.say("Do I have any food allergies?")
    assert "I am allergic to peanuts." in system_prompt(model)

    turn = famulus.say("Explain how a binary search tree is balanced.", debug=True)
    assert (turn["debug"]["gate"]["open"], recalled(turn)) == (False, [])
    assert system_prompt(model).endswith(":00).")


def test_recalled_text_is_never_saved_by_the_gateway_or_sent_as_history(famulus, model):
    note = {"id": "1", "speaker": "me", "text": "The shed key is xylophonic.", "at": "2026-01-01T12:00:00Z"}
    famulus.post("/memory/messages", messages=[note])
    session = famulus.say("Where is the shed key?", debug=True)["session"]
    assert "xylophonic" in system_prompt(model)
    famulus.say("Thanks", session=session)

    history = [message["content"] for message in model.requests[-1]["messages"][1:]]
    assert history == ["Where is the shed key?", "OK", "Thanks"]
    assert not any(b"xylophonic" in file.read_bytes() for file in (famulus.home / "gateway").iterdir())


def test_what_the_session_already_shows_is_not_recalled_as_well(famulus, model):
    session = famulus.say("My dentist is Dr Okonkwo.")["session"]
    famulus.say("Who is my dentist?", session=session)
    assert str(model.requests[-1]).count("Okonkwo") == 1


def test_the_last_turns_are_at_hand_until_they_are_reset(famulus, model):
    question = "What were we just doing?"
    famulus.say("Help me plan the greenhouse.")
    famulus.say(question)
    assert "greenhouse" in system_prompt(model)

    famulus.post("/memory/recent/reset")
    assert recalled(famulus.say(question, debug=True)) == []
    assert "greenhouse" in famulus.post("/memory/recall", query="greenhouse")["context"]
