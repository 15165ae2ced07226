"""Upkeep: fading, merging, expiry and summaries, and when it runs by itself."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.deployment import Deployment
from support.engines import eventually
from support.model_server import ModelServer, fails, says
from support.owner import Owner, fact

DAY = 86_400


def consolidate(owner):
    return owner.famulus.post("/memory/consolidate")


def sql(famulus, query):
    with closing(sqlite3.connect(famulus.home / "memory" / "memory.db")) as db, db:
        return db.execute(query).fetchall()


def describe(owner, name, town, instrument):
    for predicate, value in (("lives_in", town), ("plays", instrument), ("birthday", "3 May")):
        owner.add(name, predicate, value)


def summarises(text):
    return says(json.dumps({"summary": text}))


def test_wordings_of_one_fact_merge_and_opposites_do_not(owner):
    for predicate in ("plays", "is_playing", "played", "likes", "loves", "dislikes", "does_not_play"):
        owner.add("me", predicate, "chess")
    assert consolidate(owner)["merged"] == 2
    assert [one["predicate"] for one in owner.facts()] == [
        "plays",
        "played",
        "likes",
        "dislikes",
        "does_not_play",
    ]


def test_repeated_notes_merge_and_reversed_ones_do_not(owner):
    texts = ["Tom owes Ann a book.", "Ann owes Tom a book.", "Ann owes Tom a book!"]
    for text in texts:
        owner.famulus.post("/memory/remember", text=text)
    owner.settle()
    assert consolidate(owner)["merged"] == 1
    assert [note["text"] for note in owner.notes()] == [texts[0], texts[2]]


def test_an_expired_fact_goes_and_an_ended_one_stays(owner):
    hotel = fact("me", "stays_at", "Hotel Nord", lifetime="week")
    owner.tell("2026-01-05", "I'm staying at Hotel Nord this week.", hotel)
    owner.tell("2026-01-05", "I gave up the oboe.", fact("me", "plays", "oboe", change="ended"))
    assert consolidate(owner)["removed"] == 1
    assert owner.history() == [("oboe", "", "2026-01-05")]


def test_earlier_messages_are_linked_to_someone_who_became_known_later(owner):
    owner.tell("2026-01-05", "I had lunch with Ivo.")
    owner.add("Ivo", "plays", "harp")
    assert [consolidate(owner)["links"] for _ in range(2)] == [1, 0]


def test_only_a_changed_community_is_summarised_again(owner):
    describe(owner, "Edda", "Oslo", "harp")
    describe(owner, "Ivo", "Split", "tuba")
    owner.model.default = summarises("Edda lives in Oslo and plays the harp.")
    assert [consolidate(owner)["summarised"] for _ in range(2)] == [2, 0]
    assert len(owner.model.requests) == 2
    assert "In summary: Edda lives in Oslo and plays the harp." in owner.recalled("Edda", "summary")

    owner.add("Edda", "lives_in", "Bergen")
    assert not any("Oslo" in text for text in owner.recalled("Edda", "summary"))
    done = consolidate(owner)
    assert (done["communities"], done["summarised"], len(owner.model.requests)) == (2, 1, 3)
    assert "Ivo" not in json.dumps(owner.model.requests[-1])


@pytest.mark.parametrize(
    "straying",
    ["Edda lives in Paris.", "Greta plays the harp and lives in Oslo.", "Edda does not live in Oslo.", "", 7],
)
def test_a_summary_that_strays_gives_way_to_its_facts(owner, straying):
    describe(owner, "Edda", "Oslo", "harp")
    owner.model.default = summarises(straying)
    consolidate(owner)
    assert owner.recalled("Edda", "summary") == [
        "In summary: Edda lives in Oslo. Edda plays harp. Edda's birthday is 3 May."
    ]


def test_summaries_wait_for_a_model_that_is_down(owner):
    describe(owner, "Edda", "Oslo", "harp")
    owner.model.script(fails(503))
    assert consolidate(owner)["notices"][0].startswith("Summaries wait for the model.")
    assert consolidate(owner)["summarised"] == 1


def test_it_runs_after_activity_and_half_an_hour_and_lets_the_unused_fade(tmp_path):
    with (
        ModelServer() as model,
        Deployment(tmp_path / "home", model=model, embedding_model="none") as famulus,
    ):
        owner = Owner(famulus)

        def last_run():
            return sql(famulus, "SELECT consolidated_at FROM upkeep")[0][0]

        def let_pass(seconds):
            famulus.stop()
            sql(famulus, f"UPDATE upkeep SET consolidated_at = consolidated_at - {seconds}")
            sql(famulus, f"UPDATE fact SET salience_at = salience_at - {seconds}")
            before = last_run()
            famulus.start()
            return before

        created = last_run()
        for value in ("oboe", "harp", "harp", "tuba"):
            owner.add("me", "plays", value)
        owner.tell("2026-01-05", "I flew home from Lisbon.", fact("me", "lives_in", "Lisbon"))
        assert (last_run(), len(owner.proposed())) == (created, 1)

        before = let_pass(180 * DAY)
        eventually(lambda: last_run() > before, "consolidation")
        salience = dict(sql(famulus, "SELECT object, round(salience, 2) FROM fact"))
        assert salience == {"oboe": 0.25, "harp": 0.5, "tuba": 0.25}

        before = let_pass(3600)
        assert (len(owner.facts()), last_run(), model.requests) == (3, before, [])
        assert "tuba" in owner.reminded("Tuba: when do I practise?")[0]
        eventually(lambda: last_run() > before, "consolidation")
        assert sql(famulus, "SELECT round(salience, 2) FROM fact WHERE object = 'tuba'") == [(0.3,)]
