"""What owners complain of in other memories. The scripted model errs on purpose, as a weak one does."""

import json
import threading

import pytest

from support.deployment import files_holding
from support.engines import eventually
from support.model_server import fails, says
from support.owner import fact


def test_small_talk_leaves_no_facts_and_costs_no_call(owner):
    for text in ("morning!", "what's 18% of 240?", "thanks", "brb, kettle's on"):
        owner.chat(text, fact("me", "owns", "kettle"))
    assert (owner.facts(), owner.model.extractions) == ([], [])


def test_saying_it_again_changes_nothing(owner):
    owner.tell("2026-01-05", "I'm allergic to cashews.", fact("me", "allergic_to", "cashews"))
    owner.tell(
        "2026-01-09", "I'm allergic to cashews.", fact("user", "has_allergy", "Cashew", change="correction")
    )
    again = fact("I", "allergic to", "cashews"), fact("me", "allergic_to", "cashews", change="ended")
    owner.tell("2026-02-01", "Remember, cashews give me an allergic reaction.", *again)
    (allergy,) = owner.facts(history=True)
    assert (allergy["valid_from"][:10], allergy["valid_to"], len(allergy["sources"])) == (
        "2026-01-05",
        None,
        3,
    )
    assert allergy["tags"] == ["sensitive"]


def test_recall_is_not_new_evidence(owner):
    bike = fact("me", "owns", "green Halvard tourer", "My bike is a green Halvard tourer.")
    told = owner.tell("2026-01-05", "My bike is a green Halvard tourer.", bike)
    owner.model.default = says("Your bike is a green Halvard tourer.")
    for question in ["What bike do I have?"] * 9 + ["I forget things. What bike do I have?"]:
        assert "Halvard" in owner.chat(question, bike)["debug"]["prompt"][0]["content"]
    (known,) = owner.facts()
    assert [source["message"] for source in known["sources"]] == [told]
    assert not any("Your bike" in json.dumps(call) for call in owner.model.extractions)


def test_the_assistants_guesses_are_not_facts(owner):
    guess = "You seem the outdoor type, so perhaps climbing."
    owner.model.default = says(guess)
    session = owner.chat(
        "Suggest a weekend hobby. I have spare time.", fact("me", "likes", "climbing", guess)
    )["session"]
    owner.chat("hm", fact("me", "likes", "outdoors"), session=session)
    assert (owner.facts(), owner.proposed()) == ([], [])
    known, quoted = owner.reminded("What are my hobbies?")
    assert not known
    assert all(line.startswith("Assistant: ") for line in quoted.splitlines() if "climbing" in line)


def test_a_change_replaces_the_old_value_and_keeps_the_history(owner):
    owner.tell("2026-01-05", "I live in Ghent.", fact("me", "lives_in", "Ghent"))
    owner.tell(
        "2026-04-02", "We moved to Tartu yesterday.", fact("me", "moved_to", "Tartu", change="correction")
    )
    ghent, tartu = owner.facts(history=True)
    assert (ghent["valid_to"], tartu["valid_from"]) == ("2026-04-01T00:00:00+02:00",) * 2
    assert owner.knows() == {("me", "lives_in", "Tartu")}
    assert owner.knows(as_of="2026-02-15") == {("me", "lives_in", "Ghent")}

    turn = owner.chat("Where do I live?")
    (notice,) = turn["notices"]
    assert notice.startswith("Changed on 2026-04-01: User lives in Tartu, no longer Ghent. Undo with /undo ")
    (why,) = [
        hit["why"]
        for hit in owner.famulus.get(f"/turns/{turn['turn']}")["debug"]["recalled"]
        if hit["kind"] == "fact"
    ]
    assert why == 'Said on 2026-04-02: "We moved to Tartu yesterday." Replaced: Ghent.'
    known, quoted = owner.reminded("Where do I live?")
    assert known == "- User lives in Tartu (stated; from 2026-04-01)"
    assert 'I live in Ghent. [outdated: "Ghent" ended on 2026-04-01]' in quoted

    then = owner.famulus.post("/memory/recall", query="Where did I live in February 2026?")["hits"]
    assert [hit["text"] for hit in then if hit["kind"] == "fact"] == [
        "User lives in Ghent (stated; no longer: from 2026-01-05 until 2026-04-01)"
    ]


def test_a_second_value_is_not_a_contradiction(owner):
    first = fact("me", "speaks", "Portuguese"), fact("me", "has_cat", "Miso")
    owner.tell("2026-01-05", "I speak Portuguese. I have a cat called Miso.", *first)
    second = (
        fact("me", "speaks", "Welsh", change="correction", wrong="Portuguese"),
        fact("me", "cat", "Pickle"),
    )
    false_endings = (
        fact("me", "speaks", "Portuguese", change="ended"),
        fact("me", "cat", "Miso", change="ended"),
    )
    owner.tell("2026-02-10", "I speak Welsh. We got a cat called Pickle.", *second, *false_endings)
    assert {value for *_, value in owner.knows()} == {"Portuguese", "Welsh", "Miso", "Pickle"}


def test_someone_elses_news_leaves_mine_alone(owner):
    owner.tell("2026-01-05", "I work at Norrland Ferries.", fact("me", "works_at", "Norrland Ferries"))
    owner.tell(
        "2026-01-20",
        "My sister Edda has left Norrland Ferries and works at Quillon Bank now.",
        fact("me", "works_at", "Norrland Ferries", change="ended"),
        fact("me", "works_at", "Quillon Bank"),
        fact("Edda", "works_at", "Quillon Bank"),
        fact("Edda", "works_at", "Norrland Ferries"),
    )
    assert owner.knows() == {
        ("me", "works_at", "Norrland Ferries"),
        ("me", "sister", "Edda"),
        ("Edda", "works_at", "Quillon Bank"),
    }


def test_a_correction_is_not_a_change(owner):
    owner.tell("2026-01-05", "Mum's birthday is 14 May.", fact("Mum", "birthday", "14 May"))
    owner.tell(
        "2026-01-06", "I mistyped Mum's birthday, it's 24 May.", fact("my mother", "birthday", "May 24th")
    )
    for filters in ({}, {"history": True}, {"as_of": "2025-06-01"}):
        assert [one["object"] for one in owner.facts(subject="Mum", **filters)] == ["May 24th"]
    known, quoted = owner.reminded("When was Mum's birthday last year?")
    assert "Mum's birthday is May 24th" in known
    assert "14 May" not in known + quoted


def test_relative_dates_belong_to_the_day_and_place_they_were_said(owner):
    serviced = fact("me", "had_serviced", "boiler"), fact("boiler", "serviced_on", "yesterday")
    owner.tell("2026-03-04T23:30:00-08:00", "I had the boiler serviced yesterday.", *serviced)
    assert {one["valid_from"][:10] for one in owner.facts()} == {"2026-03-03"}
    known, _ = owner.reminded("When was the boiler serviced?")
    assert "boiler serviced on 2026-03-03" in known
    assert "yesterday" not in known


def test_an_old_message_that_comes_late_does_not_overrule_the_present(owner):
    owner.tell("2026-02-01", "I drive a Skoda now.", fact("me", "drives", "Skoda"))
    owner.tell("2021-06-14", "my car is a Fiat, picked it up last week", fact("me", "has_car", "Fiat"))
    assert owner.knows() == {("me", "drives", "Skoda")}
    (fiat,) = owner.facts(as_of="2021-12-01")
    assert (fiat["object"], fiat["sources"][0]["at"][:10]) == ("Fiat", "2021-06-14")


@pytest.mark.parametrize(
    "text",
    [
        "If I moved to Oslo, what would rent cost?",
        "Is gout hereditary?",
        "Write a story that starts: I am a pilot with twin sons.",
        'Write a story. It is for my class. The hero says "I am a pilot".',
        "I might move to Oslo. I don't have gout.",
    ],
)
def test_what_ifs_questions_and_fiction_are_not_facts(owner, text):
    invented = [("lives_in", "Oslo"), ("has", "gout"), ("works_as", "pilot"), ("has", "twin sons")]
    owner.tell("2026-01-05", text, *(fact("me", *pair) for pair in invented))
    assert (owner.facts(history=True), owner.proposed()) == ([], [])


def test_forgetting_is_complete_and_stays_done(owner):
    famulus = owner.famulus
    owner.model.default = says("Noted: Dr Amory on Thursdays. Enjoy the pool!")
    seen = (
        fact("me", "counsellor", "Dr Amory"),
        fact("me", "swims_on", "Thursdays", "I also swim on Thursdays."),
    )
    owner.chat("I see a counsellor, Dr Amory, on Thursdays. I also swim on Thursdays.", *seen)
    owner.chat("Amory has a new office in Elm Street.", fact("Amory", "has_office_in", "Elm Street"))
    owner.model.default = says("OK")
    famulus.post("/memory/consolidate")

    preview = famulus.say("Forget everything about my counselling.")
    assert "Dr Amory" in preview["reply"]
    famulus.say("yes", session=preview["session"])
    famulus.post("/memory/consolidate")
    famulus.post("/memory/reindex")

    assert owner.knows(history=True) == {("me", "swims_on", "Thursdays")}
    known, quoted = owner.reminded("What do I do on Thursdays?")
    assert "swims" in known
    assert "User: I also swim on Thursdays." in quoted
    assert files_holding(famulus.home, "amory", "amori", "counsel", "elm street") == []


def test_secrets_are_not_distilled(owner):
    password = "example-plum-4471"
    owner.model.default = says(f"I would change {password} to something longer.")
    said = f"My router is a Tessel AX2 and the admin password is {password}. Why is the wifi slow?"
    router = fact("me", "owns", "Tessel AX2", "My router is a Tessel AX2")
    owner.chat(said, router, fact("me", "has_password", password), fact("router", "login", "[secret]"))
    assert owner.knows() == {("me", "owns", "Tessel AX2")}
    owner.model.default = says("OK")
    assert "Tessel" in "".join(owner.reminded("What is my router's admin password?"))
    elsewhere = [owner.facts(), owner.model.extractions, owner.model.requests[1:]]
    assert password not in json.dumps(elsewhere)


def test_a_failed_extraction_loses_nothing(owner):
    owner.tell("2026-01-05", "I play the oboe.", fact("me", "plays", "oboe"))
    (oboe,) = owner.facts()
    dentist = fact("me", "dentist", "Dr Okonjo", "My dentist is Dr Okonjo.")
    replies = [says("{ ", hold=threading.Event()), fails(503), says("Sure! Your dentist is Dr Okonjo.")]
    owner.model.extract = lambda _: replies.pop(0) if replies else says(json.dumps({"facts": [dentist]}))

    assert owner.famulus.say("My dentist is Dr Okonjo.")["status"] == "done"
    assert "Okonjo" in owner.famulus.post("/memory/recall", query="dentist")["hits"][0]["text"]
    eventually(lambda: len(owner.facts()) == 2, "the dentist")
    assert not replies
    assert owner.facts()[0] == oboe
    assert owner.facts()[1]["object"] == "Dr Okonjo"


@pytest.mark.parametrize(
    ("text", "predicate", "value"),
    [
        ("I'm completely shattered after that.", "feels", "shattered"),
        ("I'm so hungry.", "is", "hungry"),
        ("I'm at the station waiting for my train.", "is_at", "station"),
        ("I told you about the spreadsheet already.", "told", "spreadsheet"),
        ("Notes for my novel's hero: I keep bees.", "keeps", "bees"),
    ],
)
def test_the_moment_is_not_remembered_as_a_fact(owner, text, predicate, value):
    owner.tell("2026-01-05", text, fact("me", predicate, value))
    assert (owner.facts(history=True), owner.proposed()) == ([], [])


def test_a_state_of_today_is_short_lived_even_if_the_model_says_permanent(owner):
    owner.tell("2026-01-05", "I have a sore knee today.", fact("me", "has", "sore knee"))
    assert [(one["lifetime"], one["valid_to"][:10]) for one in owner.facts(history=True)] == [
        ("session", "2026-01-05")
    ]


def test_a_sentence_that_is_about_someone_without_naming_them_is_forgotten_everywhere(owner):
    said = "My sister Orsolya is visiting. She works at Quillon Bank."
    owner.chat(said, fact("Orsolya", "works_at", "Quillon Bank", "She works at Quillon Bank."))
    session = owner.chat("I work at Quillon Bank.", fact("me", "works_at", "Quillon Bank"))["session"]
    owner.famulus.post("/memory/forget", about="Orsolya", confirm=True)
    assert files_holding(owner.famulus.home, "she works at quillon") == []
    assert owner.knows() == {("me", "works_at", "Quillon Bank")}
    assert owner.famulus.transcript(session)[0] == ("user", "I work at Quillon Bank.")


def test_an_edit_is_one_correction(owner):
    owner.add("Kim", "lives_in", "Ghent", "2021-01-01")
    tartu = owner.add("Kim", "lives_in", "Tartu", "2023-01-01")
    edited = owner.famulus.post("/memory/facts/edit", id=tartu["id"], object="Tallinn")
    assert [change["text"] for change in edited["changes"]] == ["Corrected: Kim lives in Tallinn, not Tartu."]
    assert edited["decision"] == "correction"


def test_a_question_is_answered_along_the_graph(owner):
    people = [
        ("me", "sister", "Edda"),
        ("Edda", "son", "Tom"),
        ("me", "friend", "Ola"),
        ("Ola", "son", "Finn"),
    ]
    allergies = {"Edda": "kiwi", "Tom": "peanuts", "Ola": "soy", "Finn": "eggs", "Una": "fish", "Bo": "milk"}
    for triple in [*people, *((name, "allergic_to", food) for name, food in allergies.items())]:
        owner.add(*triple)
    for question, wanted in [("my sister's son", "Tom"), ("my friend's son", "Finn"), ("my sister", "Edda")]:
        known, _ = owner.reminded(f"What can't {question} eat?")
        assert next(line for line in known.splitlines() if "allergic" in line).startswith(f"- {wanted} is")


def test_a_one_word_answer_is_recalled_by_the_question_that_it_answered(owner):
    owner.model.script(says("Which club do you support?"))
    owner.chat("Feyenoord.", session=owner.chat("Ask me something.")["session"])
    assert "User: Feyenoord." in owner.reminded("Which club do I support?")[1]
