"""How well the time of a message fits the dates in a question."""

import math
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from famulus_memory.periods import EARLIEST, LATEST, Period
from famulus_memory.recall.question import Question
from famulus_search.ports import Floats

DAY = 86_400.0
# Things are told on the day or within about a week, and now and then announced shortly before.
TOLD_WITHIN_DAYS = 7
ANNOUNCED_WITHIN_DAYS, ANNOUNCED = 3, 0.3
USUAL_SHARE, RAREST_SHARE, SELECTIVITY = 0.08, 0.002, 0.1
EARLIER_YEAR = 0.85
# "What shall I cook today?" does not ask what was said today.
NOT_YET_PAST = 0.2


def date_fit(question: Question, at: NDArray[np.float64], zone: ZoneInfo) -> Floats:
    """For each time: about 1 within the dates, fading to 0 outside them."""
    fit = np.zeros(len(at), np.float32)
    oldest, newest = at.min(initial=np.inf), at.max(initial=-np.inf)
    for mention in question.times:
        weight = 1.0
        for period in mention.periods:
            start, end = bounds(period, zone)
            if start - 5 * ANNOUNCED_WITHIN_DAYS * DAY < newest and oldest < end + 8 * TOLD_WITHIN_DAYS * DAY:
                current = period.first >= question.today and not question.about_past
                np.maximum(
                    fit, _fit(period, start, end, at) * weight * (NOT_YET_PAST if current else 1), out=fit
                )
                weight = EARLIER_YEAR
    # The fewer messages a date picks out, the more it says.
    share = max(float(fit.mean()), RAREST_SHARE) if len(at) > 50 else USUAL_SHARE
    return fit * np.float32(1 + SELECTIVITY * math.log(USUAL_SHARE / share))


def bounds(period: Period, zone: ZoneInfo) -> tuple[float, float]:
    first, last = (datetime.combine(day, time(), zone) for day in (period.first, period.last))
    return first.timestamp(), (last + timedelta(days=1)).timestamp()


def _fit(period: Period, start: float, end: float, at: NDArray[np.float64]) -> Floats:
    early, late = ((start - at) / DAY).astype(np.float32), ((at - end) / DAY).astype(np.float32)
    inside: Floats | float = 1.0
    # "Before June" is all that went before, but most likely May.
    if period.first == EARLIEST:
        inside = 0.6 + 0.4 * _fading(-late, 14)
    elif period.last == LATEST:
        inside = 0.6 + 0.4 * _fading(-early, 14)
    # Starting below 1 keeps the named day itself ahead of the one after it.
    told, announced = (
        0.85 * _fading(late, TOLD_WITHIN_DAYS),
        ANNOUNCED * _fading(early, ANNOUNCED_WITHIN_DAYS),
    )
    return np.where(late >= 0, told, np.where(early > 0, announced, inside))


def _fading(days: Floats, within: float) -> Floats:
    faded: Floats = np.exp(-np.clip(days / np.float32(within), 0, 30))
    return faded
