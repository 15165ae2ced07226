"""When a claim began or ended, counted from the day that it was said."""

from datetime import date

from famulus_memory.distilling.cues import TO_COME
from famulus_memory.distilling.spots import Spot
from famulus_memory.patterns import any_word
from famulus_memory.periods import EARLIEST, mentions

_RELATIVE = any_word(r"yesterday|today|tonight|ago|last|this")
_HAS_BEGUN = any_word(
    r"since|ago|yesterday|last|\w+ed|went|got|had|was|were|left|quit|sold|bought|began|took|met|drove"
)


def spelt_out(value: str, today: date) -> str:
    """The value with its date in place of "yesterday"."""
    found = mentions(value, today)
    if not found or not _RELATIVE.search(value):
        return value
    period = found[0].periods[0]
    days = str(period.first) if period.first == period.last else f"{period.first} to {period.last}"
    return value[: found[0].start] + days + value[found[0].end :]


def day_of(spot: Spot, today: date, *, at_its_end: bool) -> date | None:
    """The first day of the time that the sentence gives for the value, or else the last."""
    value = spot.sentence[spot.start : spot.end]
    if mentions(value, today) and not _RELATIVE.search(value):
        return None
    text = spot.clause
    found = mentions(text, today)
    if not found:
        # A date in another clause is that clause's, unless it stands alone: "Last week, I moved".
        opening = spot.sentence.partition(", ")[0]
        found = [
            one for one in mentions(opening, today) if len(opening) - (one.end - one.start) <= len("back in ")
        ]
        text = f"{opening} {text}"
    # "On Thursday" and "in May" may be yet to come.
    if len(found) != 1 or TO_COME.search(text) or not _HAS_BEGUN.search(text):
        return None
    period = found[0].periods[0]
    day = period.last if at_its_end else period.first
    return day if EARLIEST < day < today else None


def whole_date(value: str, spot: Spot, today: date) -> str:
    """The sentence's own date, where the value is only a part of it."""
    for found in mentions(spot.sentence, today):
        if (
            found.start <= spot.start
            and spot.end <= found.end
            and found.periods[0].first == found.periods[0].last
        ):
            written = spot.sentence[found.start : found.end]
            return written if len(written.split()) > len(value.split()) else value
    return value
