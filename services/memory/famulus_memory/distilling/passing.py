"""Tells what lasts from what is only so for the moment, which a weak model offers as a fact all the same."""

import re

from famulus_common.contracts.knowledge import Lifetime
from famulus_memory.distilling.cues import FOR_A_WHILE
from famulus_memory.distilling.spots import Spot
from famulus_memory.patterns import any_word

# Predicates of talking, feeling and getting about.
_OF_THE_MOMENT = re.compile(
    r"(?:say|said|ask|tell|told|thank|greet|mention|quote|feel|felt|think|wonder|wish|will|request)"
    r"|(?:is|am|be)_(?:on|at|in|feeling|waiting|looking|going)(?:_|$)|(?:mood|state|status)$"
)
_A_STATE = any_word(
    r"tired|sleepy|exhausted|hungry|starving|thirsty|bored|busy|late|cold|hot|back|here|home|done|ready|fine"
    r"|sorry|happy|glad|sad|annoyed|stressed|confused|excited|curious|sure"
)
_HAPPENED = any_word(r"\w+ed|bought|sold|won|met|began|took|got(?! an? )|had|went|since")
_LASTS: dict[Lifetime, re.Pattern[str]] = {
    "session": any_word(r"today|tonight|this (?:morning|afternoon|evening)|right now"),
    "week": any_word(r"this week(?:end)?"),
    "month": any_word(r"this month"),
}


def is_of_the_moment(predicate: str, value: str) -> bool:
    return bool(_OF_THE_MOMENT.match(predicate) or (predicate in ("is", "am") and _A_STATE.search(value)))


def lifetime_of(proposed: Lifetime, spot: Spot) -> Lifetime:
    """Only the sentence can make a fact short-lived, and it does so even if the model missed that."""
    if proposed != "permanent" and FOR_A_WHILE.search(spot.sentence):
        return proposed
    if _HAPPENED.search(spot.clause):
        return "permanent"
    return next((lifetime for lifetime, cue in _LASTS.items() if cue.search(spot.clause)), "permanent")
