"""Finds the stretches of days that a text names: "last week", "in March", "between 3 and 9 May 2025"."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

EARLIEST, LATEST = date(1900, 1, 1), date(2999, 12, 31)
DAY = timedelta(days=1)
# How many years back "in March" can mean.
YEARS_BACK = 12

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
# By first month, in the northern hemisphere.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"), 1
    )
}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?:19|20)[0-9]{2}"
_NTH = r"(?:st|nd|rd|th)?"
_OF_YEAR = rf"(?:\.?,?\s*(?:of )?(?P<year>{_YEAR}|(?:last|this) year))?"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(COUNTS)})"
_UNIT = rf"(?P<unit>{'|'.join(UNIT_DAYS)})s?"
_UNTIL = r"\s*(?:to|and|until|till|through|-)\s*(?:the )?"
_PART = (
    r"(?:(?P<part>early|mid|late|(?:beginning|start|middle|end|(?:first|second|third|last) week) of)[ -])?"
)
_INTRODUCES = re.compile(
    rf"\b(?:(?:in|during|over|since|before|after|until|till|as of|month of) (?:the )?|{_MONTH}{_UNTIL})$"
)
_RUNS_ON = re.compile(rf"{_UNTIL}{_MONTH}\b")
_PARTS = {
    "early": (0, 1 / 3), "beginning": (0, 1 / 3), "start": (0, 1 / 3), "mid": (1 / 3, 2 / 3),
    "middle": (1 / 3, 2 / 3), "late": (2 / 3, 1), "end": (2 / 3, 1), "first": (0, 1 / 4),
    "second": (1 / 5, 1 / 2), "third": (2 / 5, 3 / 4), "last": (3 / 4, 1),
}  # fmt: skip


@dataclass(frozen=True)
class Period:
    first: date
    last: date


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    # What the words can mean, the likeliest first: "in March" is one period for each year.
    periods: tuple[Period, ...]


Reader = Callable[[re.Match[str], date], list[Period]]
_READERS: list[tuple[re.Pattern[str], Reader]] = []


def _reads(*patterns: str) -> Callable[[Reader], Reader]:
    """Patterns that are registered earlier win where matches overlap."""

    def register(reader: Reader) -> Reader:
        _READERS.extend((re.compile(rf"\b(?:{pattern})\b"), reader) for pattern in patterns)
        return reader

    return register


def _months(year: int, month: int, count: int = 1) -> Period:
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    last_day = monthrange(last_year, last + 1)[1]
    return Period(date(first_year, first + 1, 1), date(last_year, last + 1, last_day))


def _each_year(match: re.Match[str], today: date, make: Callable[[int], Period]) -> list[Period]:
    if year := match["year"]:
        return [make(int(year) if year.isdigit() else today.year - year.startswith("last"))]
    found = []
    for candidate in range(today.year, today.year - YEARS_BACK, -1):
        # 29 February
        with suppress(ValueError):
            found.append(make(candidate))
    return [period for period in found if period.first <= today]


def _part(match: re.Match[str], period: Period) -> Period:
    if not match["part"]:
        return period
    begin, end = _PARTS[match["part"].split()[0]]
    days = (period.last - period.first).days
    return Period(period.first + DAY * round(days * begin), period.first + DAY * round(days * end))


def _count(match: re.Match[str]) -> int:
    return COUNTS.get(match["count"]) or int(match["count"])


@_reads(rf"(?P<year>{_YEAR})[-/](?P<month>[0-9]{{1,2}})(?:[-/](?P<day>[0-9]{{1,2}}))?(?:t[0-9:]+z?)?")
def _iso(match: re.Match[str], _today: date) -> list[Period]:
    day = date(int(match["year"]), int(match["month"]), int(match["day"] or 1))
    return [Period(day, day) if match["day"] else _months(day.year, day.month)]


@_reads(rf"(?P<one>[0-9]{{1,2}})[./-](?P<other>[0-9]{{1,2}})[./-](?P<year>{_YEAR})")
def _numeric(match: re.Match[str], _today: date) -> list[Period]:
    """3/4/2025 is either day, and a search can afford to look at both."""
    found = []
    for day, month in dict.fromkeys([(match["one"], match["other"]), (match["other"], match["one"])]):
        with suppress(ValueError):
            found.append(date(int(match["year"]), int(month), int(day)))
    return [Period(day, day) for day in found]


@_reads(
    rf"(?P<day>[0-9]{{1,2}}){_NTH}(?:{_UNTIL}(?P<until>[0-9]{{1,2}}){_NTH})?"
    rf" (?:of )?(?P<month>{_MONTH}){_OF_YEAR}",
    rf"(?P<month>{_MONTH})\.? (?:the )?(?P<day>[0-9]{{1,2}}){_NTH}"
    rf"(?:{_UNTIL}(?P<until>[0-9]{{1,2}}){_NTH})?{_OF_YEAR}",
)
def _day(match: re.Match[str], today: date) -> list[Period]:
    month = MONTHS.index(match["month"][:3]) + 1
    first, last = sorted([int(match["day"]), int(match["until"] or match["day"])])
    return _each_year(match, today, lambda year: Period(date(year, month, first), date(year, month, last)))


@_reads(rf"(?:(?P<lead>last|this) )?{_PART}(?P<month>{_MONTH}){_OF_YEAR}")
def _month(match: re.Match[str], today: date) -> list[Period]:
    name = match["month"]
    # With nothing to show that they are months, these are as often a verb or someone's name.
    doubtful = len(name) == 3 or name in ("march", "april", "june", "august")
    shown = match["year"] or match["part"] or match["lead"] == "last" or _introduced(match)
    if doubtful and not (shown or (match["lead"] and name != "may")):
        return []
    month = MONTHS.index(name[:3]) + 1
    return _led(match, today, _each_year(match, today, lambda year: _part(match, _months(year, month))))


@_reads(rf"(?:(?P<lead>last|this) )?{_PART}(?P<season>{'|'.join(SEASONS)}){_OF_YEAR}")
def _season(match: re.Match[str], today: date) -> list[Period]:
    if not (match["year"] or match["lead"] or _introduced(match)):
        return []
    month = SEASONS[match["season"]]
    return _led(match, today, _each_year(match, today, lambda year: _part(match, _months(year, month, 3))))


def _introduced(match: re.Match[str]) -> bool:
    before, after = match.string[max(match.start() - 40, 0) : match.start()], match.string[match.end() :]
    return bool(_INTRODUCES.search(before) or _RUNS_ON.match(after))


def _led(match: re.Match[str], today: date, periods: list[Period]) -> list[Period]:
    if match["lead"] == "last":
        return [period for period in periods if period.last < today][:1]
    return periods[:1] if match["lead"] == "this" else periods


@_reads(rf"{_PART}(?<![$#.])(?P<year>{_YEAR})")
def _year(match: re.Match[str], _today: date) -> list[Period]:
    return [_part(match, _months(int(match["year"]), 1, 12))]


@_reads(rf"{_COUNT} {_UNIT} (?:ago|back)")
def _ago(match: re.Match[str], today: date) -> list[Period]:
    unit = UNIT_DAYS[match["unit"]]
    then = today - DAY * _count(match) * unit
    slack = DAY * (unit // 2 + unit * ("few" in match["count"] or "couple" in match["count"]))
    return [Period(then - slack, min(then + slack, today))]


@_reads(rf"(?:last|past) {_COUNT} {_UNIT}", rf"(?:the last|past)(?P<count>) {_UNIT}(?! of)")
def _lately(match: re.Match[str], today: date) -> list[Period]:
    return [Period(today - DAY * (_count(match) if match["count"] else 1) * UNIT_DAYS[match["unit"]], today)]


@_reads(rf"{_PART}(?P<which>last|this|previous) (?P<unit>weekend|week|month|year)")
def _calendar_unit(match: re.Match[str], today: date) -> list[Period]:
    back = int(match["which"] != "this")
    monday = today - DAY * (today.weekday() + 7 * back)
    whole = {
        "weekend": Period(monday + DAY * 5, monday + DAY * 6),
        "week": Period(monday, monday + DAY * 6),
        "month": _months(today.year, today.month - back),
        "year": _months(today.year - back, 1, 12),
    }
    return [_part(match, whole[match["unit"]])]


@_reads(rf"(?:last |past |on |(?<=since ))(?P<weekday>{'|'.join(WEEKDAYS)})(?! before| after)")
def _weekday(match: re.Match[str], today: date) -> list[Period]:
    day = today - DAY * ((today.weekday() - WEEKDAYS.index(match["weekday"])) % 7 or 7)
    return [Period(day, day)]


@_reads(r"(?:day before )?yesterday|last night|today|tonight|this (?:morning|afternoon|evening)")
def _near_day(match: re.Match[str], today: date) -> list[Period]:
    day = today - DAY * {"day": 2, "yes": 1, "las": 1}.get(match[0][:3], 0)
    return [Period(day, day)]


_MAYBE_A_TIME = re.compile(
    rf"\b(?:{_YEAR}|{_MONTH}|{'|'.join([*SEASONS, *WEEKDAYS])}|ago|back|yesterday|today|tonight|night|morning"
    r"|afternoon|evening|(?:day|week|weekend|fortnight|month|year)s?)\b"
)
_ASCII_FORMS = str.maketrans("–—\u00a0\n€£", "--  $$")
_JOINS = re.compile(rf"^{_UNTIL}$")
_OPENS_RANGE = re.compile(r"\b(?:between|from) (?:the )?$")
_RELATES = re.compile(
    rf"\b(?:(?:(?:{_COUNT} )?(?P<near>{'|'.join([*UNIT_DAYS, 'weekend', *WEEKDAYS])})s? )?"
    r"(?P<side>before|after)|(?P<open>since|until|till|prior to|as of)) (?:the )?$"
)


def mentions(text: str, today: date) -> list[Mention]:
    """In the order of the text. A day that does not exist, such as 31 February, counts as its month."""
    # One character for one, so that positions hold in the original.
    lowered = text.translate(_ASCII_FORMS).encode("ascii", "replace").decode().lower()
    if not _MAYBE_A_TIME.search(lowered):
        return []
    found: list[Mention] = []
    for pattern, reader in _READERS:
        for match in pattern.finditer(lowered):
            if all(match.end() <= other.start or other.end <= match.start() for other in found):
                with suppress(ValueError, OverflowError):
                    if periods := reader(match, today):
                        found.append(Mention(match.start(), match.end(), tuple(periods)))
    return list(_related(lowered, sorted(found, key=lambda mention: mention.start), today))


def _related(text: str, found: list[Mention], today: date) -> Iterator[Mention]:
    """Apply the words around each mention: "from ... to ...", "since ...", "the week before ..."."""
    while found:
        mention = found.pop(0)
        lead = text[max(mention.start - 40, 0) : mention.start]
        between = text[mention.end : found[0].start] if found else ""
        if _JOINS.match(between) and ("and" not in between or _OPENS_RANGE.search(lead)):
            closing = found.pop(0)
            yield Mention(mention.start, closing.end, _range(mention.periods, closing.periods))
        elif relation := _RELATES.search(lead):
            start = mention.start - len(relation[0])
            period = _shifted(relation, mention.periods[0], today)
            if period.first <= period.last:
                yield Mention(start, mention.end, (period,))
        else:
            yield mention


def _range(openings: tuple[Period, ...], closings: tuple[Period, ...]) -> tuple[Period, ...]:
    """An end with no year takes it from the other: "from March to May 2023"."""
    ranges = [
        Period(one.first, other.last) for one in openings for other in closings if one.first <= other.last
    ]
    if not ranges:
        return (Period(closings[0].first, openings[0].last),)
    return (min(ranges, key=lambda period: ((period.last - period.first).days // 366, LATEST - period.last)),)


def _shifted(relation: re.Match[str], period: Period, today: date) -> Period:
    if relation["open"] == "since":
        return Period(period.first, max(today, period.last))
    if relation["open"] in ("until", "till", "as of"):
        return Period(EARLIEST, period.last)
    reach = None
    if relation["near"]:
        reach = DAY * UNIT_DAYS.get(relation["near"], 7) * (_count(relation) if relation["count"] else 1)
    if relation["side"] == "after":
        return Period(period.last + DAY, period.last + reach if reach else LATEST)
    return Period(period.first - reach if reach else EARLIEST, period.first - DAY)
