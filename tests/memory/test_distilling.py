"""From a message to facts: doubts, approval, failures and notes."""

import json

import pytest

from support.deployment import Deployment
from support.engines import eventually
from support.model_server import ModelServer, says
from support.owner import Owner, fact


def judge(owner, proposed, approve):
    owner.famulus.post("/memory/facts/judge", id=proposed["id"], approve=approve)


@pytest.mark.parametrize(("approve", "birthday"), [(True, "24 May"), (False, "14 May")])
def test_an_unclear_contradiction_waits_for_the_owner(owner, approve, birthday):
    for day, value in (("2026-01-05", "14 May"), ("2026-03-01", "24 May")):
        owner.tell(day, f"My birthday is {value}.", fact("me", "birthday", value))
    (proposed,) = owner.proposed()
    assert proposed["doubt"].startswith("It contradicts fact")
    assert owner.history() == [("14 May", "", "")]
    judge(owner, proposed, approve)
    assert (owner.history(), owner.proposed()) == ([(birthday, "", "")], [])


@pytest.mark.parametrize("text", ["I worked at Lumen all weekend.", "I don't work at Lumen."])
def test_a_doubtful_ending_ends_nothing_until_it_is_approved(owner, text):
    owner.add("me", "works_at", "Lumen", "2020-01-01")
    owner.tell("2026-01-05", text, fact("me", "works_at", "Lumen", change="ended"))
    assert owner.history() == [("Lumen", "2020-01-01", "")]
    judge(owner, *owner.proposed(), True)
    assert owner.history() == [("Lumen", "2020-01-01", "2026-01-05")]


def test_a_denial_of_what_was_never_believed_leaves_nothing(owner):
    owner.tell("2026-01-05", "I don't have gout.", fact("me", "has", "gout", change="ended"))
    assert (owner.history(), owner.proposed()) == ([], [])


def test_the_past_tense_is_history(owner):
    owner.add("me", "lives_in", "Ghent", "2020-01-01")
    owner.tell("2026-01-05", "I lived in Oslo until 2015.", fact("me", "lives_in", "Oslo"))
    assert owner.history() == [("Oslo", "", "2015-12-31"), ("Ghent", "2020-01-01", "")]


def test_one_message_does_not_move_the_owner_twice(owner):
    homes = fact("me", "lives_in", "Ghent"), fact("me", "lives_in", "Bruges")
    owner.tell("2026-01-05", "I live in Ghent. I also live in Bruges.", *homes)
    assert owner.history() == [("Ghent", "2026-01-05", "")]
    assert [one["object"] for one in owner.proposed()] == ["Bruges"]


def test_a_fuller_wording_is_no_change(owner):
    owner.tell("2026-01-05", "I drive a Skoda.", fact("me", "drives", "Skoda"))
    owner.tell("2026-02-05", "I drive a blue Skoda.", fact("me", "drives", "blue Skoda"))
    assert owner.history() == [("Skoda", "2026-01-05", "")]
    assert [one["object"] for one in owner.proposed()] == ["blue Skoda"]


def test_a_doubtful_fact_is_not_recalled_and_once_rejected_is_not_proposed_again(owner):
    visit = "I flew home from Lisbon.", fact("me", "lives_in", "Lisbon")
    owner.tell("2026-01-05", *visit)
    assert owner.recalled("Lisbon", "fact") == []
    judge(owner, *owner.proposed(), False)
    owner.tell("2026-02-05", *visit)
    assert (owner.history(), owner.proposed()) == ([], [])


def test_only_a_passing_thing_gets_a_short_life(owner):
    owner.tell(
        "2026-01-05",
        "I'm staying at Hotel Nord this week.",
        fact("me", "stays_at", "Hotel Nord", lifetime="week"),
    )
    owner.tell("2026-01-06", "I keep bees.", fact("me", "keeps", "bees", lifetime="session"))
    assert owner.history() == [("Hotel Nord", "2026-01-05", "2026-01-12"), ("bees", "2026-01-06", "")]


def test_health_money_and_intimate_life_are_tagged(owner):
    for predicate, value in (
        ("has", "asthma"),
        ("has", "a mortgage"),
        ("has", "an affair"),
        ("has", "a kayak"),
    ):
        owner.tell("2026-01-05", f"I have {value}.", fact("me", predicate, value))
    assert [one["tags"] for one in owner.facts()] == [["sensitive"]] * 3 + [[]]


@pytest.mark.parametrize("answer", ["Sure, noted!", '{"facts": "none"}', '{"facts": [{"subject": "me"}]}'])
def test_useless_answers_park_a_message_until_it_is_retried(owner, answer):
    owner.model.extract = says(answer)
    told = owner.write("2026-01-05", "I keep bees.")
    assert [one["message"] for one in owner.review()["parked"]] == [told]
    assert len(owner.model.extractions) == 2
    owner.model_finds(fact("me", "keeps", "bees"))
    assert owner.famulus.post("/memory/review/retry") == {"requeued": 1}
    owner.settle()
    assert (owner.knows(), owner.review()["parked"]) == ({("me", "keeps", "bees")}, [])


def test_broken_json_is_repaired_and_a_bad_detail_costs_no_fact(owner):
    bees = fact("me", "keeps", "bees", "I keep bees.", confidence="high", lifetime="always", tags=3)
    empty = fact("", "", "", "I keep bees."), fact("", "keeps", "bees", "I keep bees."), None
    owner.model.extract = says(f"```json\n{json.dumps({'facts': [*empty, bees]})[:-2]}")
    owner.write("2026-01-05", "I keep bees.")
    assert (owner.knows(), len(owner.model.extractions)) == ({("me", "keeps", "bees")}, 1)


def test_notes_link_to_at_most_three_and_lend_their_keywords(owner):
    plans = [f"I plan to plant {crop} in the garden." for crop in ("figs", "kale", "leeks", "beans", "peas")]
    for text in [*plans, "I decided to repay the car loan."]:
        keywords = [text.split()[4], "invented"]
        owner.tell("2026-01-05", text, notes=[{"quote": text, "keywords": keywords}])
        owner.famulus.post("/memory/remember", text=text)
        owner.settle()
    *garden, loan = owner.notes()
    assert (len(garden), len(garden[-1]["related"]), loan["related"]) == (5, 3, [])
    assert {"figs", "kale"} <= set(garden[0]["keywords"])
    assert "invented" not in json.dumps(garden)


def test_a_note_needs_its_quote_and_a_plan(owner):
    notes = [{"quote": "I plan to sail to Crete."}, {"quote": "My tea has gone cold."}]
    owner.tell("2026-01-05", "My tea has gone cold.", notes=notes)
    assert owner.notes() == []


def test_messages_wait_for_a_model_for_approval_and_for_the_daily_cap(tmp_path):
    with ModelServer() as model, Deployment(tmp_path / "home", embedding_model="none") as famulus:
        famulus.model = model
        owner = Owner(famulus)
        owner.write("2026-01-05", "I keep bees. My therapist Ilse has asthma.", wait=False)
        eventually(lambda: owner.review()["paused"], "distilling to pause")
        assert (owner.review()["waiting"], owner.review()["parked"]) == (1, [])

        owner.model_finds(fact("me", "keeps", "bees"), fact("Ilse", "has", "asthma"))
        famulus.restart(llm_base_url=model.url, llm_model=model.models[0], memory_approval="sensitive")
        owner.settle()
        assert owner.knows() == {("me", "keeps", "bees")}
        assert [one["object"] for one in owner.proposed()] == ["Ilse", "asthma"]
        assert "asthma" not in "".join(owner.reminded("Who has asthma?"))

        famulus.restart(memory_approval="all")
        plan = "I plan to sell honey."
        owner.tell(
            "2026-01-06", f"I play the oboe. {plan}", fact("me", "plays", "oboe"), notes=[{"quote": plan}]
        )
        question = "Do I keep bees, play the oboe or plan to sell honey?"
        assert owner.reminded(question) == ("", "")
        judge(owner, owner.proposed()[-1], True)
        famulus.post("/memory/notes/judge", id=owner.review()["notes"][0]["id"], approve=True)
        known, _ = owner.reminded(question)
        assert [word for word in ("bees", "oboe", "honey") if word in known] == ["oboe", "honey"]

        famulus.restart(daily_tokens=1)
        calls = len(model.extractions)
        owner.write("2026-01-07", "I keep newts.", wait=False)
        eventually(lambda: "FAMULUS_DAILY_TOKENS" in (owner.review()["paused"] or ""), "the cap")
        assert (owner.review()["waiting"], len(model.extractions)) == (1, calls)
