"""Whether a sentence states a fact, ends it or corrects it. Only its own words can end or retract one."""

import re
from dataclasses import dataclass

from famulus_memory.distilling.cues import ANY_OTHER, NEGATION, TO_COME, WORDINGS
from famulus_memory.distilling.proposals import ProposedFact
from famulus_memory.distilling.spots import Spot, locate
from famulus_memory.knowledge import predicates
from famulus_memory.knowledge.predicates import ROLES
from famulus_memory.knowledge.timeline import Kind
from famulus_memory.patterns import any_word

_UNREAL = any_word(
    r"if|unless|wish|might|maybe|perhaps|would|could|should|\w+['’]d|almost|nearly|hop(?:e|ing)|imagine"
    r"|thinking (?:about|of)|considering|dream(?:s|t|ed|ing)?(?! job| home| car)|pretend\w*|whether|lied"
    r"|(?:thinks|thought|assumes?|assumed|claims|(?<!i )think) (?:that )?(?:i|we)"
)
_IN_JEST = any_word(r"(?<!not )(?:kidding|joking)|jk|yeah right|in my dreams|as if")
_DISLIKE = r"dislikes?|hates?|avoids?|intolerant"
_NEGATIVE_PREDICATE = any_word(rf"not|no|never|cannot|cant|dont|doesnt|{_DISLIKE}")
_NO_DISLIKE = any_word(rf"{_DISLIKE}|mind")
_NO_LONGER = any_word(
    r"no longer|(?<!am )(?<!['’]m )(?<!is )(?<!get )(?<!got )used to|(?:stopped|quit) \w+ing"
)
_ANY_MORE = any_word(r"any ?(?:more|longer)")
# After the value, these show that it is not given up: "I left Lumen early", "I left Lumen a review".
_ONLY_PARTLY = re.compile(
    r"^ an? (?!(?:few|couple|while|day|week|month|year)\b)"
    r"|\b(?:early|late|at \d+(?:[ap]m)?|at noon|this morning"
    r"|tonight|for (?:lunch|the day)|(?:on|at) (?:\w+days|weekends|night))\b",
    re.IGNORECASE,
)
_PAST_TENSE = any_word(r"lived|worked|drove")
_STILL = any_word(r"have|has|ive|\w+['’]ve|\w+['’]s")
_PARTED = re.compile(r",? (?:and i )?(?:\w+ )?(?:died|passed away|broke up|split up|divorced)\b", re.I)
_PARTED_FROM = r"(?:(?:ex|former|late)[ -]\w+,?|(?:broke|split) up with(?: my \w+)?|divorced(?: my \w+)?) "
_SLIP = any_word(
    r"mistyped|typo|i meant|misspoke|correction|my (?:mistake|bad)|got (?:that|it) wrong|was wrong"
    r"|misremembered"
)
_MAYBE_A_SLIP = any_word(r"actually|sorry|oops|wrong|mistake|(?<=, )not")
_NEWS = any_word(r"moved|now|started|joined")
_DISOWNED = re.compile(
    r"\b(?:not|rather than|i (?:said|wrote|typed)) (?:in |at |to |on |for )?(?:an? |the )?([\w'’ -]+)", re.I
)


@dataclass(frozen=True)
class Reading:
    kind: Kind
    # In a correction: the value that it names as the mistake.
    wrong: str | None = None
    doubt: str | None = None
    # Where the verb that ends it stands, if it is one such as "sold" that needs no other cue.
    ending_verb: int | None = None
    # Only the tense says that it is over, as in "I worked at Lumen all weekend".
    by_tense: bool = False


def read_kind(proposal: ProposedFact, predicate: str, spot: Spot) -> Reading | None:
    """None if the sentence denies what is proposed, or only supposes it."""
    if _UNREAL.search(spot.sentence[: spot.start]) or _IN_JEST.search(spot.sentence):
        return None
    if ending := _ending(predicate, spot):
        # A predicate such as `sold` says so itself.
        if proposal.change != "ended" and _names_the_ending(predicate):
            return Reading("is")
        unsure = TO_COME.search(spot.clause) or re.search(r"\bif\b", spot.after)
        if _ONLY_PARTLY.search(spot.after):
            return None
        return None if unsure or predicates.is_constant(predicate) else ending
    if _is_denied(proposal.object, predicate, spot):
        if proposal.change == "is":
            return None
        return Reading("ended", doubt="The sentence denies it, without saying that it has changed.")
    if proposal.change == "ended":
        return None
    slip = _SLIP.search(spot.sentence) or (
        proposal.change == "correction" and _MAYBE_A_SLIP.search(spot.sentence)
    )
    # "Actually, we have moved" is news, not a slip.
    if slip and not _NEWS.search(spot.sentence):
        return Reading("correction", wrong=_disowned(proposal.wrong, spot.sentence))
    return Reading("is")


def _ending(predicate: str, spot: Spot) -> Reading | None:
    if predicate in ROLES:
        # "My sister Edda has left the bank" does not end her being my sister.
        if parted := spot.led_by(_PARTED_FROM) or _PARTED.match(spot.sentence, spot.end):
            is_family = predicate in predicates.FAMILY - {"wife", "husband", "girlfriend", "boyfriend"}
            return None if is_family or NEGATION.search(spot.before + parted[0]) else Reading("ended")
    elif verb := spot.led_by(WORDINGS.get(predicate, ANY_OTHER).ending):
        if NEGATION.search(spot.before):
            return None
        return Reading("ended", ending_verb=verb.start())
    if over := _NO_LONGER.search(spot.before):
        return None if NEGATION.search(spot.before[: over.start()]) else Reading("ended")
    if NEGATION.search(spot.before + spot.after) and _ANY_MORE.search(spot.before + spot.after):
        return Reading("ended")
    past = _PAST_TENSE.search(spot.before) and not _STILL.search(spot.before)
    if past and predicates.is_changeable(predicate) and not NEGATION.search(spot.before):
        return Reading("ended", by_tense=True)
    return None


def _names_the_ending(predicate: str) -> bool:
    return bool(re.match(r"sold|quit|stopped|gave|cancel|scrapped|got_rid|used_to|no_longer", predicate))


def _is_denied(value: str, predicate: str, spot: Spot) -> bool:
    negation = NEGATION.search(spot.before)
    if not negation or re.match(r"(?:no|not)\b", value, re.IGNORECASE):
        return False
    # "I don't like olives" bears `dislikes` out, and "I don't hate olives" does not.
    if _NEGATIVE_PREDICATE.search(predicate.replace("_", " ")):
        return bool(_NO_DISLIKE.search(spot.clause, negation.end()))
    return True


def _disowned(proposed: str, sentence: str) -> str | None:
    """The model's word for the mistake counts only where the sentence disowns it."""
    disowned = [match[1] for match in _DISOWNED.finditer(sentence)]
    for phrase in disowned:
        if (spot := locate(proposed, phrase)) and spot.start == 0:
            return proposed
    return disowned[0] if disowned else None
