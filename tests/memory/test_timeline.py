"""The write decision."""

import random

import pytest

from famulus_memory.knowledge.timeline import ALWAYS, Said, timeline
from support.owner import fact

DAY = 86_400
TOWNS = ["Ghent", "Tartu", "Oslo"]


def held(statements, *, single=True, constant=False):
    spans = timeline(
        [Said(id_, *rest) for id_, rest in enumerate(statements)], single=single, constant=constant
    )
    return [(span.value, span.start, span.end) for span in spans if not span.retracted]


def test_a_return_is_a_new_stay():
    said = [("Ghent", "is", 1), ("Tartu", "is", 2), ("Ghent", "is", 3)]
    assert held(said) == [("Ghent", 1, 2), ("Tartu", 2, 3), ("Ghent", 3, None)]
    assert held([*said, ("Oslo", "correction", 4)]) == [("Ghent", 1, 2), ("Tartu", 2, 3), ("Oslo", 3, None)]


def test_a_loosely_dated_move_still_overrules_what_was_said_before_it():
    assert held([("Ghent", "is", 10 * DAY), ("Tartu", "is", 40 * DAY, 1 * DAY)])[-1] == (
        "Tartu",
        10 * DAY,
        None,
    )


def test_a_move_of_years_ago_is_history():
    assert held([("Ghent", "is", 900 * DAY), ("Oslo", "is", 901 * DAY, DAY)])[-1] == (
        "Ghent",
        900 * DAY,
        None,
    )


def test_a_correction_leaves_a_long_held_value_alone_unless_it_names_it():
    lived = ("Ghent", "is", DAY)
    assert held([lived, ("Oslo", "correction", 400 * DAY)])[0] == ("Ghent", DAY, 400 * DAY)
    assert held([lived, ("Oslo", "correction", 400 * DAY, None, True, "Ghent")]) == [("Oslo", DAY, None)]


def test_what_is_known_only_by_its_end_overlaps_nothing():
    assert held([("Ghent", "is", 5), ("Oslo", "ended", 9)]) == [("Ghent", 5, None), ("Oslo", ALWAYS, 5)]


def test_of_many_values_only_the_one_named_ends():
    said = [
        ("oboe", "is", 1),
        ("cello", "is", 2),
        ("oboe", "ended", 3),
        ("viola", "correction", 4, None, True, "cello"),
    ]
    assert held(said, single=False) == [("oboe", 1, 3), ("viola", 2, None)]


@pytest.mark.parametrize("seed", range(200))
def test_any_order_gives_the_same_timeline_and_one_value_at_a_time(seed):
    chance = random.Random(seed)
    single = chance.random() < 0.6
    statements = [
        Said(
            id_,
            chance.choice(TOWNS),
            chance.choices(["is", "ended", "correction"], [5, 2, 1])[0],
            said_at=(100 + id_ * 20) * DAY,
            since=chance.choice([None, chance.randrange(100 + id_ * 20) * DAY]),
            ongoing=chance.random() < 0.7,
            wrong=chance.choice(TOWNS),
        )
        for id_ in range(8)
    ]
    spans = timeline(statements, single=single, constant=False)
    assert timeline(chance.sample(statements, 8), single=single, constant=False) == spans
    assert sorted(id_ for span in spans for id_ in span.statements) == list(range(8))
    for day in range(0, 300, 3):
        begun = [span for span in spans if not span.retracted and ALWAYS < span.start <= day * DAY]
        holding = [span for span in begun if span.end is None or span.end > day * DAY]
        assert len(holding) <= (1 if single else len({span.value for span in holding}))


STORY = [
    ("2024-01-05", "I live in Ghent.", fact("me", "lives_in", "Ghent")),
    ("2024-06-01", "I still live in Ghent.", fact("me", "lives_in", "Ghent")),
    ("2025-04-02", "We moved to Turku yesterday.", fact("me", "lives_in", "Turku")),
    ("2025-04-03", "Typo: we live in Tartu.", fact("me", "lives_in", "Tartu")),
    ("2026-02-01", "I live in Ghent again.", fact("me", "lives_in", "Ghent")),
    ("2024-03-01", "I play the oboe.", fact("me", "plays", "oboe")),
    ("2025-09-01", "I no longer play the oboe.", fact("me", "plays", "oboe", change="ended")),
]


@pytest.mark.parametrize("seed", range(6))
def test_messages_in_any_order_give_the_same_history(owner, seed):
    for told in random.Random(seed).sample(STORY, len(STORY)):
        owner.tell(*told)
    assert [
        (one["object"], one["valid_from"][:10], (one["valid_to"] or "")[:10])
        for one in owner.facts(history=True)
    ] == [
        ("Ghent", "2024-01-05", "2025-04-01"),
        ("oboe", "2024-03-01", "2025-09-01"),
        ("Tartu", "2025-04-01", "2026-02-01"),
        ("Ghent", "2026-02-01", ""),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_entered_facts_in_any_order_give_the_same_history(owner, seed):
    chance = random.Random(seed)
    dated = [(chance.choice(TOWNS), f"{year}-03-01") for year in range(2010, 2020)]
    for town, since in chance.sample(dated, len(dated)):
        owner.add("me", "lives_in", town, since)
    moves = [stay for stay, before in zip(dated, [("", ""), *dated], strict=False) if stay[0] != before[0]]
    history = owner.facts(history=True)
    assert [(one["object"], one["valid_from"][:10]) for one in history] == moves
    assert [one["valid_to"] for one in history] == [*(one["valid_from"] for one in history[1:]), None]
