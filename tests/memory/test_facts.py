"""Facts through the HTTP routes: entering, editing, retiring, judging and undoing them."""

import pytest

from support.owner import fact


def edit(owner, written, **changes):
    return owner.famulus.post("/memory/facts/edit", id=written["id"], **changes)


def retire(owner, written, **when):
    return owner.famulus.post("/memory/facts/retire", id=written["id"], **when)


def undo(owner):
    return owner.famulus.post("/memory/changes/undo", id=owner.review()["changes"][0]["id"])["facts"]


def test_a_single_value_gives_way_and_many_values_do_not(owner):
    entered = [("lives_in", "Ghent"), ("lives in", "ghent"), ("livesIn", "Tartu"), ("grows", "figs")]
    decisions = [owner.add("me", *one)["decision"] for one in [*entered, ("grows", "kale")]]
    assert decisions == ["add", "no_change", "change", "add", "add"]
    assert [(one["object"], one["trust"]) for one in owner.facts()] == [
        (value, "trusted") for value in ("Tartu", "figs", "kale")
    ]
    assert owner.model.extractions == owner.model.requests == []


def test_a_second_birthday_corrects_the_first(owner):
    owner.add("Ana", "birthday", "14 May")
    assert owner.add("Ana", "birthday", "May 14th")["decision"] == "no_change"
    assert owner.add("Ana", "birthday", "24 May")["decision"] == "correction"
    assert owner.history() == [("24 May", "", "")]
    assert [one["object"] for one in undo(owner)] == ["14 May"]
    assert owner.history() == [("14 May", "", "")]


def test_a_future_value_waits_for_its_day(owner):
    owner.add("me", "works_at", "Quillon", "2090-01-01T00:00:00Z")
    owner.add("me", "works_at", "Lumen", "2020-01-01")
    moments = {"2019-12-31": [], "2020-01-01": ["Lumen"], "2090-01-01T00:00:00Z": ["Quillon"]}
    for as_of, values in moments.items():
        assert [one["object"] for one in owner.facts(as_of=as_of)] == values
    assert owner.facts(as_of="1970-01-01T00:00:00Z") == []
    assert owner.knows() == {("me", "works_at", "Lumen")}
    assert not any("Quillon" in text for text in owner.recalled("Where do I work?", "fact"))


def test_a_subject_is_found_in_any_case_and_is_not_a_similar_name(owner):
    owner.add("Andreas", "lives_in", "Graz")
    owner.add("Andrea", "lives_in", "Turin")
    owner.add("Zoë", "lives_in", "Cork")
    owner.add("ME", "lives_in", "US")
    found = {"andreas": ["Graz"], "ANDREA": ["Turin"], "zoe": ["Cork"], "Me": ["US"], "nobody": []}
    assert {name: [one["object"] for one in owner.facts(subject=name)] for name in found} == found
    assert "US" in [one["name"] for one in owner.famulus.get("/memory/entities", kind="place")["entities"]]


ODD = ["42", "-42", "$42", "3.5", "北京", "東京", "🙂", "🙃", "???", "!!!", "C", "C++", "C#", "B", "B-", "me"]
ODD += ["the", "a", "#1 fan", "x" * 200, "'; DROP TABLE fact; --", "%", "two\nlines", "Mum", "my", "'s"]


def test_odd_values_stay_apart_and_come_back_as_given(owner):
    values = [*ODD, "word " * 199 + "end"]
    for value in values:
        assert owner.add("me", "noted", value)["decision"] == "add", value
    assert [one["object"] for one in owner.facts()] == values


def test_odd_subjects_and_predicates_are_kept_or_refused(owner):
    for value in ODD:
        for triple in ((value, "likes", "tea"), ("me", value, "tea"), ("Ana", "friend", value)):
            body = dict(zip(("subject", "predicate", "object"), triple, strict=True))
            refusable = triple[1] == value and not any(map(str.isalnum, value))
            assert owner.refusal("/memory/facts", **body) == (422 if refusable else 200), triple
        assert owner.facts(subject=value), value
    assert owner.famulus.post("/memory/consolidate")["notices"] == []


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("facts", {"subject": "me", "predicate": "likes", "object": " "}, 422),
        ("facts", {"subject": "me", "predicate": "likes", "object": "x" * 1001}, 422),
        ("facts", {"subject": "me", "predicate": "likes", "object": "tea", "valid_from": "yesterday!"}, 422),
        ("facts", {"subject": "me", "predicate": "likes", "object": "tea", "valid_from": "0001-01-01"}, 422),
        ("facts", {"subject": "me", "predicate": "wifi_password", "object": "example-plum-4471"}, 422),
        ("facts", {"subject": "#999999", "predicate": "likes", "object": "tea"}, 404),
        ("facts/edit", {"id": "9" * 30, "object": "tea"}, 404),
        ("facts/edit", {"id": "1"}, 422),
        ("facts/retire", {"id": "none"}, 404),
        ("facts/judge", {"id": "0", "approve": True}, 404),
        ("changes/undo", {"id": "0"}, 404),
        ("notes/judge", {"id": "x", "approve": True}, 404),
        ("entities/merge", {"entity": "Ana", "into": "me"}, 404),
        ("remember", {"text": "My PIN is 4471."}, 422),
    ],
)
def test_bad_requests_are_refused(owner, path, body, status):
    assert owner.refusal(f"/memory/{path}", **body) == status
    assert owner.facts(history=True) == []


def test_an_edit_cannot_slip_a_secret_in(owner):
    unknown = owner.add("me", "door_code", "unknown")
    assert owner.refusal("/memory/facts/edit", id=unknown["id"], object="4471") == 422


def test_an_edit_keeps_the_dates_and_can_be_undone(owner):
    gent = owner.add("me", "lives_in", "Gent", "2020-01-01")
    owner.add("me", "lives_in", "Tartu", "2024-01-01")
    assert edit(owner, gent, object="Ghent")["decision"] == "correction"
    assert owner.history() == [("Ghent", "2020-01-01", "2024-01-01"), ("Tartu", "2024-01-01", "")]
    assert owner.refusal("/memory/facts/edit", id=gent["id"], object="Bruges") == 422
    undo(owner)
    assert owner.history() == [("Gent", "2020-01-01", "2024-01-01"), ("Tartu", "2024-01-01", "")]


@pytest.mark.parametrize("predicate", ["works_at", "visits"])
def test_editing_what_has_ended_does_not_revive_it(owner, predicate):
    written = owner.add("me", predicate, "Lumin", "2020-01-01")
    retire(owner, written, valid_to="2022-01-01")
    edit(owner, written, object="Lumen")
    assert owner.history() == [("Lumen", "2020-01-01", "2022-01-01")]


def test_what_is_known_only_by_its_end_can_be_edited(owner):
    owner.tell("2026-01-05", "I quit Lumin.", fact("me", "works_at", "Lumin", change="ended"))
    right = edit(owner, owner.facts(history=True)[0], object="Lumen")
    assert owner.history() == [("Lumen", "", "2026-01-05")]
    assert owner.refusal("/memory/facts/retire", id=right["id"], valid_to="2025-01-01") == 422
    edit(owner, right, valid_from="2020-01-01")
    assert owner.history() == [("Lumen", "2020-01-01", "2026-01-05")]


@pytest.mark.parametrize("start", ["2019-01-01", "2025-06-01"])
def test_moving_a_start_moves_the_end_of_what_came_before(owner, start):
    owner.add("me", "lives_in", "Ghent", "2015-01-01")
    for day in ("2024-01-01", "2025-01-01"):
        owner.tell(day, "I live in Tartu.", fact("me", "lives_in", "Tartu"))
    edit(owner, owner.facts()[0], valid_from=start)
    assert owner.history() == [("Ghent", "2015-01-01", start), ("Tartu", start, "")]


def test_undoing_an_edit_spares_what_was_known_before(owner):
    owner.add("me", "speaks", "Welsh", "2010-01-01")
    edit(owner, owner.add("me", "speaks", "Welsch", "2020-01-01"), object="Welsh")
    assert owner.history() == [("Welsh", "2010-01-01", "")]
    undo(owner)
    assert owner.history() == [("Welsh", "2010-01-01", ""), ("Welsch", "2020-01-01", "")]


def test_retiring_keeps_the_history_and_can_be_undone(owner):
    oboe = owner.add("me", "plays", "oboe", "2020-01-01")
    assert owner.refusal("/memory/facts/retire", id=oboe["id"], valid_to="2019-01-01") == 422
    retire(owner, oboe, valid_to="2022-01-01")
    assert (owner.facts(), owner.history()) == ([], [("oboe", "2020-01-01", "2022-01-01")])
    assert owner.refusal("/memory/facts/retire", id=oboe["id"]) == 422
    assert [one["id"] for one in undo(owner)] == [oboe["id"]]
    assert owner.history() == [("oboe", "2020-01-01", "")]


@pytest.mark.parametrize(
    ("text", "proposal"),
    [
        ("I live in Tartu.", fact("me", "lives_in", "Tartu")),
        ("Typo, I live in Tartu.", fact("me", "lives_in", "Tartu")),
        ("I no longer live in Ghent.", fact("me", "lives_in", "Ghent", change="ended")),
    ],
)
def test_an_undo_holds_though_it_was_said_twice(owner, text, proposal):
    owner.tell("2026-01-05", "I live in Ghent.", fact("me", "lives_in", "Ghent"))
    for day in ("2026-01-06", "2026-01-07"):
        owner.tell(day, text, proposal)
    assert ("me", "lives_in", "Ghent") not in owner.knows()
    undo(owner)
    assert (owner.history(), owner.review()["changes"]) == ([("Ghent", "2026-01-05", "")], [])


def test_rejecting_a_change_brings_back_what_it_ended(owner):
    owner.add("me", "lives_in", "Ghent", "2020-01-01")
    tartu = owner.add("me", "lives_in", "Tartu")
    owner.famulus.post("/memory/facts/judge", id=tartu["id"], approve=False)
    assert (owner.history(), owner.review()["changes"]) == ([("Ghent", "2020-01-01", "")], [])


def test_remember_reads_what_it_can_and_keeps_the_rest_as_a_note(owner):
    text = "I'm allergic to nuts and kiwi. My sister Edda lives in Oslo. The spare key is under the fern."
    remembered = owner.famulus.post("/memory/remember", text=text)
    assert {one["trust"] for one in [*remembered["facts"], remembered["note"]]} == {"trusted"}
    assert owner.knows() == {
        ("me", "allergic_to", "nuts"),
        ("me", "allergic_to", "kiwi"),
        ("me", "sister", "Edda"),
        ("Edda", "lives_in", "Oslo"),
    }
    assert "under the fern" in owner.recalled("Where is the spare key?", "note")[0]
    owner.settle()


@pytest.mark.parametrize("text", ["She lives in Oslo.", "Nobody lives in Oslo.", "???", "我住在北京"])
def test_remember_makes_no_fact_of_what_names_nobody(owner, text):
    remembered = owner.famulus.post("/memory/remember", text=text)
    assert (remembered["facts"], remembered["note"]["text"]) == ([], text)
    owner.settle()


def test_standing_constraints_are_in_every_turn(owner):
    for predicate, value in (("allergic_to", "cashews"), ("diet", "vegan"), ("plays", "oboe")):
        owner.add("me", predicate, value)
    owner.add("Edda", "allergic_to", "milk")
    known, _ = owner.reminded("Explain how tides work.")
    assert [word for word in ("cashews", "vegan", "oboe", "milk") if word in known] == ["cashews", "vegan"]
