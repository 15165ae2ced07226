"""Whose fact a sentence states."""

import re

from famulus_memory.distilling.cues import FILLER
from famulus_memory.distilling.spots import Spot, locate
from famulus_memory.knowledge import entities
from famulus_memory.knowledge.predicates import ROLE_WORDS, ROLES
from famulus_memory.knowledge.resolution import Mention, mention_of
from famulus_memory.patterns import any_word
from famulus_search.analysis import words

OWNER = Mention("me")
# In words: "me and my wife Ana".
LONGEST_SUBJECT = 5

_ATTRIBUTE = r"(?:birthday|name|car|job|home|diet|allerg\w+|favou?rite)"
_SELF = any_word(rf"i|im|ive|we|me and (?:my )?\w+|(?:my|our) {_ATTRIBUTE}|(?:gives?|makes?) me")
_WITH_SELF = any_word(r"and (?:i|me)|me and")
_FIRST_PERSON = any_word(r"i|im|ive|we|me|my|mine|our|us")
_PRONOUNS = r"he|she|they|his|her|their|who|it"
_THIRD_PERSON = any_word(_PRONOUNS)
_NOBODY = re.compile(rf"{_PRONOUNS}|you|this|that|(?:no|some|every)(?:body| ?one)|people", re.IGNORECASE)
_OPENS_CLAUSE = (
    r"(?:^|[,;:] |\b(?i:and|but|that|because|so|while|when|since|think|heard|know|said|says|told me) )"
)
_VERB = (
    r"is|was|has|had|does|did|got|can|just|now|left|quit|sold|[a-z]+ed"
    r"|(?:live|work|like|love|hate|play|speak|drive|own|keep|say|think)s"
)
_NO_NAME = rf"it|that|this|there|my|our|the|we|never|{FILLER}|\w+ly"
_RELATIVE = rf"(?i:(?:(?:my|our) (?:[\w-]+ )?)?(?:{ROLE_WORDS}|parent|children|ex|famil[yi]e?)s?)"
# Someone else as the subject of a clause.
_OTHER = re.compile(
    rf"{_OPENS_CLAUSE}(?:{_RELATIVE}\b(?:,? [A-Z]\w+)?|(?i:his|her|their|you|your)\b"
    rf"|(?!(?i:{_NO_NAME})\b)[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:['’]s| (?:{_VERB}))\b)"
    rf"|\b(?i:he|she|they|who)\b|\b\w+['’]s {_ATTRIBUTE}\b"
)
# "Moved to Tartu last week" leaves out its "I".
_OPENS_WITH_A_VERB = re.compile(
    rf"\W*(?:(?:{FILLER})\W+)*(?:\w+(?:ed|ing)|got|been|left|quit|sold|bought|born|allergic|vegan|vegetarian"
    r"|live|work|love|hate|speak|drive|new job|can['’]?t|don['’]?t)\b",
    re.IGNORECASE,
)
_FILLERS_AT_THE_END = re.compile(rf"(?:(?:\b(?:{FILLER})|['’](?:m|ve|re|s))\b|\W)+$", re.IGNORECASE)
_POSSESSED = re.compile(r"(?:\w['’]s|\bhis|\bher|\btheir|\byour) (?:\w+ )?$", re.IGNORECASE)
_NO_LONGER = r"(?!(?i:ex|former|late|old)\b)"


def subject_of(written: str, predicate: str, spot: Spot, message: str) -> Mention | None:
    """None if the sentence is speaking of someone else at that point."""
    if entities.is_owner(written):
        return OWNER if _is_the_owners(predicate, spot) else None
    mention = _as_spelt(mention_of(written), message)
    if mention is None or not _is_theirs(mention.name, predicate, spot):
        return None
    if mention.nameless:
        return mention
    introduction = rf"\b(?i:my|our) {_NO_LONGER}(?:[\w-]+ )?(?i:({ROLE_WORDS})),? {re.escape(mention.name)}\b"
    if introduced := re.search(introduction, message):
        return mention_of(f"{introduced[1]} {mention.name[0].upper()}{mention.name[1:]}")
    # A role that the model added has no word in the message.
    return Mention(mention.name, "person" if _is_name(mention.name, message) else "thing")


def speaks_of_the_owner(sentence: str) -> bool:
    opens_with_a_relative = re.match(rf"{_RELATIVE}\b", sentence)
    return bool(_FIRST_PERSON.search(sentence) or _OPENS_WITH_A_VERB.match(sentence) or opens_with_a_relative)


def does_it(subject: Mention, spot: Spot, verb: int) -> bool:
    """Whether the verb at that place is the subject's: it is not in "my firm moved" or "I almost moved"."""
    opening = spot.sentence[spot.start - len(spot.before) : verb]
    if re.search(r"\band (?:now |then )?$", opening):
        return True
    doer = _FILLERS_AT_THE_END.sub("", opening)
    if not doer:
        return True
    if _WITH_SELF.search(doer) and len(doer.split()) <= LONGEST_SUBJECT:
        return True
    last = words(doer)[-1:]
    if subject == OWNER:
        return bool(last and _FIRST_PERSON.fullmatch(last[0]))
    return any(word in words(subject.name) or _THIRD_PERSON.fullmatch(word) for word in last)


def role_spot(role: str, spot: Spot) -> Spot | None:
    """The word for the role that names this value: "my sister Edda", "Edda is my sister"."""
    spellings = "|".join(word for word, meaning in ROLES.items() if role in (meaning, "pet"))
    for word in re.finditer(rf"\b(?:{spellings})s?\b", spot.sentence, re.IGNORECASE):
        if word.end() <= spot.start:
            between = spot.sentence[word.end() : spot.start]
            link = r"(?:['’]s name| names?)?[,:]?(?: (?:is|are|now|called|named))* \(?(?:\w+(?:,| and) )*"
        else:
            between = spot.sentence[spot.end : word.start()]
            link = r"|(?: and \w+)?(?:,| is| are|['’]s)? \(?(?:my|our|his|her|\w+['’]s) (?:[\w-]+ ){0,2}"
        if re.fullmatch(link, between, re.IGNORECASE):
            return Spot(spot.sentence, *word.span())
    return None


def _is_the_owners(predicate: str, spot: Spot) -> bool:
    if predicate in ROLES and (role := role_spot(predicate, spot)):
        leading = spot.sentence[: role.start]
        if _POSSESSED.search(leading):
            return False
        if not leading or re.search(r"\b(?:my|our) (?:[\w-]+ ){0,2}$", leading, re.IGNORECASE):
            return True
        spot = role
    other = _last(_OTHER, spot)
    return other is None or other.end() <= _end_of_last_self(spot)


def _is_theirs(name: str, predicate: str, spot: Spot) -> bool:
    own_start = 0 if _WITH_SELF.search(spot.before) else _end_of_last_self(spot)
    if (other := _last(_OTHER, spot)) and other.start() >= own_start:
        if _THIRD_PERSON.search(other[0]):
            return True
        # After "my sister's son", it is no longer about her.
        passed_on = re.search(rf"{re.escape(name)}['’]s (?:\w+ )?(?:{ROLE_WORDS})\b", spot.sentence, re.I)
        if passed_on and passed_on.end() <= spot.start and predicate not in ROLES:
            return False
        own_start = other.start()
    rest = spot.sentence[own_start:]
    return bool(locate(name, rest) or _THIRD_PERSON.search(spot.sentence[own_start : spot.start]))


def _as_spelt(mention: Mention, message: str) -> Mention | None:
    """The model may write "mother" for "Mum". Someone else's mother is not meant by either."""
    if _NOBODY.fullmatch(mention.name):
        return None
    if not mention.nameless:
        return mention if locate(mention.name, message) else None
    for word in re.finditer(rf"\b(?:{ROLE_WORDS})\b", message.lower()):
        if ROLES[word[0]] == mention.role and not _POSSESSED.search(message[: word.start()]):
            return mention_of(word[0])
    return None


def _last(pattern: re.Pattern[str], spot: Spot) -> re.Match[str] | None:
    earlier = [match for match in pattern.finditer(spot.sentence) if match.end() <= spot.start]
    return earlier[-1] if earlier else None


def _end_of_last_self(spot: Spot) -> int:
    match = _last(_SELF, spot)
    return match.end() if match else 0


def _is_name(name: str, message: str) -> bool:
    has_an_article = re.search(rf"\b(?i:my|our|the) {re.escape(name)}", message)
    return name[0].isupper() and name in message and not has_an_article
