"""Memory's sections of the daily brief: near dates, follow-ups, this day in other years, and what waits."""

import json
import re
from calendar import isleap, timegm
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple

from famulus_common.contracts.brief import Section, Sections, WriteSections
from famulus_common.contracts.memory import OWNER
from famulus_common.database import Connection
from famulus_common.secrets import masked
from famulus_memory.knowledge import facts
from famulus_memory.knowledge.base import Knowledge
from famulus_memory.periods import mentions
from famulus_memory.reflection import follow_ups
from famulus_memory.sensitivity import TAGGED, is_telling
from famulus_memory.store import Store
from famulus_memory.traits import Trait

AHEAD = timedelta(days=7)
# A date with no year that is further than this from its telling is more likely one that had passed.
LONGEST_NOTICE = timedelta(days=183)
FOLLOWED_UP_FOR = timedelta(days=30)
MOST_DATES, MOST_FOLLOW_UPS, MOST_MEMORIES, MOST_WAITING = 10, 5, 3, 3
YEARS_BACK = 100
LINE_CHARS = 200
FEWEST_NEW_TERMS = 4

_YEARLY = re.compile(r"birthday|anniversar|name.?day|married.on|wedding.date", re.IGNORECASE)
_NAMES_A_DAY = re.compile(r"\d(?!.* (?:ago|back))")
# A leap year, so that 29 February can be read.
_FAR_AHEAD = date(2096, 12, 31)

_FACTS = (
    "SELECT *, EXISTS (SELECT 1 FROM statement JOIN message ON message = number"
    " WHERE fact = fact.id AND outside) AS outside FROM fact"
)
_NOTES = "SELECT note.text, note.at, coalesce(outside, 0) FROM note LEFT JOIN message ON message = number"


class _Dated(NamedTuple):
    day: date
    text: str
    outside: bool


@dataclass(frozen=True)
class BriefSections:
    knowledge: Knowledge
    store: Store
    # Nothing is quoted that the owner has not approved.
    strict: bool

    async def write(self, request: WriteSections) -> Sections:
        await self.store.catch_up(request.watermark)
        withheld = (await self.knowledge.graph()).withheld.tolist()

        def read(db: Connection) -> list[Section]:
            today = request.day
            return [
                self._coming_up(db, today),
                self._follow_ups(db, today),
                self._on_this_day(db, today, withheld),
                _awaiting_review(db),
            ]

        return Sections(sections=[one for one in await self.knowledge.database.read(read) if one.lines])

    def _coming_up(self, db: Connection, today: date) -> Section:
        near = sorted({one for one in self._dates(db, today) if today <= one.day <= today + AHEAD})
        lines = [f"{_day_in_words(one.day, today)}: {_quoted(one.text)}" for one in near[:MOST_DATES]]
        lines += [f"And {len(near) - MOST_DATES} more."] * (len(near) > MOST_DATES)
        return Section(title="Coming up", lines=lines, outside=any(one.outside for one in near[:MOST_DATES]))

    def _dates(self, db: Connection, today: date) -> Iterator[_Dated]:
        query = (
            f"{_FACTS} WHERE {facts.BELIEVED} AND coalesce(valid_to, ?1) >= ?1 AND (?2 OR trust = 'trusted')"
            " AND (object GLOB '*[0-9]*' OR valid_from >= ?1 OR valid_to)"
        )
        for row in db.execute(query, (self._start_of(today), not self.strict)).fetchall():
            text, learnt = facts.sentence(db, row), self._day_of(row["learnt_at"])
            days = _days_named(row["object"], learnt, today, yearly=bool(_YEARLY.search(text)))
            yield from (_Dated(day, text, row["outside"]) for day in days)
            for edge, word in ((row["valid_from"], "starts"), (row["valid_to"], "ends")):
                # With no date given, a fact holds from when it was told, and its forerunner until then.
                if edge and self._day_of(edge) > learnt and (word == "starts" or not row["retired_at"]):
                    yield _Dated(self._day_of(edge), f"{text} ({word})", row["outside"])
        query = f"{_NOTES} WHERE trust = 'trusted' OR (? AND trust = 'stated')"
        for text, at, outside in db.execute(query, (not self.strict,)):
            days = _days_named(text, self._day_of(at), today, yearly=bool(_YEARLY.search(text)))
            yield from (_Dated(day, text, outside) for day in days)

    def _follow_ups(self, db: Connection, today: date) -> Section:
        """What is sensitive is only counted, as a lock screen may show it, and so is what has gone stale."""
        still_open = follow_ups.where(db, self.knowledge.zone, follow_ups.OPEN)
        fresh = [one for one in still_open if today - one.at.date() <= FOLLOWED_UP_FOR]
        shown = [one for one in fresh if not (self.strict or is_telling(one.text))][:MOST_FOLLOW_UPS]
        lines = [f'{one.id}. "{_quoted(one.text)}" ({one.at.day} {one.at:%b})' for one in shown]
        if fresh and len(shown) < len(still_open):
            lines.append(f"{len(still_open):,} in all. `famulus followups` lists them.")
        return Section(title="Follow-ups", lines=lines)

    def _on_this_day(self, db: Connection, today: date, withheld: list[int]) -> Section:
        # A message that a correction or a rejection proved wrong is no memory to bring back.
        query = (
            "SELECT text, at FROM space CROSS JOIN json_each(?8) AS midnight CROSS JOIN message"
            # The index finds the days around it, as a message's own day depends on where it was said.
            " ON space = space.id AND at BETWEEN midnight.value - 86400 AND midnight.value + 2 * 86400"
            " WHERE speaker = ?1 AND NOT outside AND at < ?2"
            " AND strftime('%m-%d', at + utc_offset, 'unixepoch') = ?3 AND NOT traits & ?4 AND traits != 0"
            " AND (traits & ?5 OR novelty >= ?6) AND number NOT IN (SELECT value FROM json_each(?7))"
            " AND NOT EXISTS (SELECT 1 FROM statement JOIN fact ON fact = fact.id"
            "  WHERE message = number AND (retracted OR fact.trust = 'rejected'))"
            " ORDER BY traits & ?5 DESC, novelty DESC, number"
        )
        values = (
            *(OWNER, self._start_of(date(today.year, 1, 1)), f"{today:%m-%d}"),
            *(int(Trait.ASKS | Trait.HAS_SECRET), int(Trait.OWN_NEWS), FEWEST_NEW_TERMS),
            json.dumps(withheld),
            json.dumps(_earlier_midnights(today)),
        )
        said = [] if self.strict else db.execute(query, values).fetchall()
        # An illness or a debt is nothing to be reminded of unasked, least of all on a lock screen.
        harmless = islice((row for row in said if not is_telling(row["text"])), MOST_MEMORIES)
        rows = sorted(harmless, key=lambda row: -row["at"])
        lines = [f'{self._day_of(at).year}: "{_quoted(text)}"' for text, at in rows]
        return Section(title="On this day", lines=lines)

    def _start_of(self, day: date) -> float:
        return datetime.combine(day, time(), self.knowledge.zone).timestamp()

    def _day_of(self, timestamp: float) -> date:
        return datetime.fromtimestamp(timestamp, self.knowledge.zone).date()


def _earlier_midnights(today: date) -> list[int]:
    """In UTC. The 29th of February falls on the 1st of March in a year without one."""
    years = range(max(today.year - YEARS_BACK, 1), today.year)
    return [timegm((year, today.month, today.day, 0, 0, 0)) for year in years]


def _awaiting_review(db: Connection) -> Section:
    """The brief may go to a phone's lock screen, so what is sensitive is only counted."""
    count = facts.counts(db)["awaiting_review"]
    query = f"{_FACTS} WHERE trust = 'proposed' AND NOT {TAGGED} ORDER BY id DESC LIMIT ?"
    shown = {
        text: row["outside"]
        for row in db.execute(query, (MOST_WAITING,)).fetchall()
        if not is_telling(text := facts.sentence(db, row))
    }
    lines = [f"{_quoted(text)}?" for text in shown]
    lines += [f"{count:,} in all. `famulus memory review` goes through them."] * bool(count)
    return Section(title="Awaiting your review", lines=lines, outside=any(shown.values()))


def _days_named(text: str, told: date, today: date, *, yearly: bool) -> Iterator[date]:
    for mention in mentions(text, _FAR_AHEAD):
        days = [period.first for period in mention.periods if period.first == period.last]
        # Not a stretch of days, "yesterday", or a 3/4/2026 that could be either of two.
        if (
            not _NAMES_A_DAY.search(text[mention.start : mention.end])
            or len({day.month for day in days}) != 1
        ):
            continue
        if yearly:
            yield _next_anniversary(days[0], today)
        elif days[0].year < _FAR_AHEAD.year:
            yield days[0]
        elif (day := _next_anniversary(days[0], told)) - told <= LONGEST_NOTICE:
            yield day


def _next_anniversary(day: date, earliest: date) -> date:
    def in_year(year: int) -> date:
        return (
            date(year, 2, 28) if (day.month, day.day) == (2, 29) and not isleap(year) else day.replace(year)
        )

    return min(each for year in (earliest.year, earliest.year + 1) if (each := in_year(year)) >= earliest)


def _day_in_words(day: date, today: date) -> str:
    return {0: "Today", 1: "Tomorrow"}.get((day - today).days, f"{day:%a} {day.day} {day:%b}")


def _quoted(text: str) -> str:
    line = " ".join(masked(text).split())
    return line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS].rsplit(' ', 1)[0]}…"
