"""Who a name means."""

import json
import re

import pytest

from support.model_server import says
from support.owner import fact


@pytest.fixture
def two_eddas(owner):
    owner.tell("2026-01-05", "My sister Edda lives in Oslo.", fact("Edda", "lives_in", "Oslo"))
    owner.tell("2026-01-06", "My colleague Edda lives in Cork.", fact("Edda", "lives_in", "Cork"))
    return {person["relations"][0]: f"#{person['id']}" for person in owner.people()}


def chooses(name, description):
    def reply(body):
        offered = re.search(rf"^(\d+): .*{description}", body["messages"][-1]["content"], re.MULTILINE)
        return says(json.dumps({"choices": [{"name": name, "id": int(offered[1])}]}))

    return reply


def test_two_people_with_one_name_stay_two(owner, two_eddas):
    owner.tell("2026-01-07", "My sister plays the harp.", fact("my sister", "plays", "harp"))
    assert [one["object"] for one in owner.facts(subject=two_eddas["your sister"])] == ["Oslo", "harp"]
    assert [one["object"] for one in owner.facts(subject=two_eddas["your colleague"])] == ["Cork"]
    assert owner.refusal("/memory/facts", subject="Edda", predicate="likes", object="tea") == 409
    assert owner.model.requests == []


def test_the_model_tells_namesakes_apart_in_one_more_call(owner, two_eddas):
    owner.model.reset()
    owner.model.default = chooses("Edda", "sister")
    found = fact("Edda", "plays", "harp"), fact("Edda", "keeps", "bees")
    owner.tell("2026-01-07", "Edda plays the harp and keeps bees.", *found)
    assert len(owner.facts(subject=two_eddas["your sister"])) == 3
    assert (len(owner.model.extractions), len(owner.model.requests)) == (1, 1)


@pytest.mark.parametrize("answer", ["No idea.", '{"choices": [{"name": "Edda", "id": 1}]}'])
def test_a_guess_between_namesakes_ends_nothing(owner, two_eddas, answer):
    known = owner.knows()
    owner.model.reset()
    owner.model.default = says(answer)
    owner.tell("2026-01-07", "Edda has moved to Bergen.", fact("Edda", "lives_in", "Bergen"))
    assert owner.knows() == known
    assert [one["doubt"] for one in owner.proposed()] == ["More than one could be Edda."]
    assert len(owner.model.extractions + owner.model.requests) == 2


def test_a_relative_gets_a_name_later(owner):
    owner.tell("2026-01-05", "Mum lives in Cork.", fact("Mum", "lives_in", "Cork"))
    owner.tell("2026-01-06", "My mother is called Nuala.", fact("me", "mother", "Nuala"))
    assert owner.knows() == {("me", "mother", "Nuala"), ("Nuala", "lives_in", "Cork")}
    assert owner.facts(subject="mum") == owner.facts(subject="Nuala")


def test_a_fuller_name_becomes_an_alias_if_the_model_says_so(owner):
    owner.add("Edda", "plays", "harp")
    owner.model.default = chooses("Edda Lind", "harp")
    owner.tell("2026-01-06", "Edda Lind lives in Oslo.", fact("Edda Lind", "lives_in", "Oslo"))
    assert [(one["name"], one["aliases"]) for one in owner.people()] == [("Edda", ["Edda Lind"])]


@pytest.mark.parametrize("firm", ["Norrland Ferries Limited", "Ferries Norrland"])
def test_spellings_of_a_firm_are_joined_and_never_those_of_a_person(owner, firm):
    owner.add("me", "works_at", "Norrland Ferries", "2020-01-01")
    owner.add("Erika", "plays", "harp")
    owner.tell("2026-01-06", f"I work at {firm}.", fact("me", "works_at", firm))
    assert (owner.history(subject="me"), owner.model.requests) == (
        [("Norrland Ferries", "2020-01-01", "")],
        [],
    )
    owner.tell("2026-01-07", "Erica plays the flute.", fact("Erica", "plays", "flute"))
    assert sorted(one["name"] for one in owner.people()) == ["Erica", "Erika"]


def test_a_merge_joins_two_histories_and_a_split_parts_them(owner):
    owner.add("Robert", "lives_in", "Ghent", "2020-01-01")
    tartu = owner.add("Bob", "lives_in", "Tartu", "2024-01-01")
    merged = owner.famulus.post("/memory/entities/merge", entity="Bob", into="Robert")
    assert (merged["name"], merged["aliases"], merged["facts"]) == ("Robert", ["Bob"], 2)
    assert owner.history(subject="Bob") == [
        ("Ghent", "2020-01-01", "2024-01-01"),
        ("Tartu", "2024-01-01", ""),
    ]
    assert "Robert lives in Tartu" in owner.recalled("Where does Robert live?", "fact")[0]

    owner.famulus.post("/memory/entities/split", entity="Robert", facts=[tartu["id"]], new_name="Bob")
    assert owner.knows() == {("Robert", "lives_in", "Ghent"), ("Bob", "lives_in", "Tartu")}
    assert owner.history(subject="Bob") == [("Tartu", "2024-01-01", "")]


def test_merges_and_splits_that_make_no_sense_are_refused(owner):
    own, anas = owner.add("me", "plays", "oboe"), owner.add("Ana", "plays", "harp")
    for into in ("me", "Ana"):
        assert owner.refusal("/memory/entities/merge", entity=into, into="Ana") == 422
    assert owner.refusal("/memory/entities/split", entity="me", facts=[own["id"]]) == 422
    assert owner.refusal("/memory/entities/split", entity="Ana", facts=[anas["id"], own["id"]]) == 422
    assert owner.knows() == {("me", "plays", "oboe"), ("Ana", "plays", "harp")}
