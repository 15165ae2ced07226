import random
from datetime import date

import pytest

from famulus_memory.periods import mentions

WEDNESDAY = date(2026, 6, 17)


def read(text):
    return [f"{one.periods[0].first} {one.periods[0].last}" for one in mentions(text, WEDNESDAY)]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("yesterday", "2026-06-16", "2026-06-16"),
        ("the day before yesterday", "2026-06-15", "2026-06-15"),
        ("last week", "2026-06-08", "2026-06-14"),
        ("last weekend", "2026-06-13", "2026-06-14"),
        ("this month", "2026-06-01", "2026-06-30"),
        ("early last year", "2025-01-01", "2025-05-02"),
        ("last Friday", "2026-06-12", "2026-06-12"),
        ("on Wednesday", "2026-06-10", "2026-06-10"),
        ("three days ago", "2026-06-14", "2026-06-14"),
        ("2 weeks ago", "2026-05-31", "2026-06-06"),
        ("in the past 10 days", "2026-06-07", "2026-06-17"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("in december", "2025-12-01", "2025-12-31"),
        ("last June", "2025-06-01", "2025-06-30"),
        ("March last year", "2025-03-01", "2025-03-31"),
        ("Sept. 2024", "2024-09-01", "2024-09-30"),
        ("the first week of May 2023", "2023-05-01", "2023-05-09"),
        ("last summer", "2025-06-01", "2025-08-31"),
        ("winter 2023", "2023-12-01", "2024-02-29"),
        ("in 2021", "2021-01-01", "2021-12-31"),
        ("on 8th December, 2023", "2023-12-08", "2023-12-08"),
        ("May 3, 2023", "2023-05-03", "2023-05-03"),
        ("the 29th of February", "2024-02-29", "2024-02-29"),
        ("31 February", "2026-02-01", "2026-02-28"),
        ("2025-11-30", "2025-11-30", "2025-11-30"),
        ("31.1.2025", "2025-01-31", "2025-01-31"),
        ("between 3 and 9 May 2025", "2025-05-03", "2025-05-09"),
        ("from March to May 2023", "2023-03-01", "2023-05-31"),
        ("between November and February", "2025-11-01", "2026-02-28"),
        ("from May 3 to June 2", "2026-05-03", "2026-06-02"),
        ("2025-01-10 – 2025-02-01", "2025-01-10", "2025-02-01"),
        ("since April", "2026-04-01", "2026-06-17"),
        ("before 2020", "1900-01-01", "2019-12-31"),
        ("after 5 January 2026", "2026-01-06", "2999-12-31"),
        ("the week before 16 November 2023", "2023-11-09", "2023-11-15"),
        ("as of May 2024", "1900-01-01", "2024-05-31"),
    ],
)
def test_a_phrase_names_its_days(text, first, last):
    assert read(f"Ünder what, {text}, happened?") == [f"{first} {last}"]


@pytest.mark.parametrize(
    "text",
    [
        "I may go",
        "April said so",
        "the protest march",
        "a nasty fall",
        "it costs $2000",
        "port 8470",
    ],
)
def test_other_words_name_none(text):
    assert read(text) == []


def test_a_month_with_no_year_can_be_any_earlier_one():
    (mention,) = mentions("in March", WEDNESDAY)
    assert [period.first.year for period in mention.periods[:3]] == [2026, 2025, 2024]


def test_an_ambiguous_date_is_both_days():
    (mention,) = mentions("3/4/2025", WEDNESDAY)
    assert {period.first for period in mention.periods} == {date(2025, 4, 3), date(2025, 3, 4)}


def test_two_dates_are_not_a_range():
    assert len(read("in January 2024 and July 2025")) == 2


def test_any_jumble_of_date_words_gives_ordered_periods():
    chance = random.Random(1)
    text = "may june 31 0 999 2024 1900 from to and before after since last week years ago - of late"
    pieces = text.split()
    for _ in range(3000):
        for mention in mentions(" ".join(chance.choices(pieces, k=7)), WEDNESDAY):
            assert all(period.first <= period.last for period in mention.periods), mention
