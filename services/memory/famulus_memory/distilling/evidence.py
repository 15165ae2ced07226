"""Holds each proposal against the owner's own sentence. What that does not bear out goes no further."""

import re
from dataclasses import dataclass
from datetime import date

from famulus_common.contracts.knowledge import Lifetime
from famulus_common.secrets import MASK
from famulus_memory.distilling.proposals import ProposedFact, ProposedNote
from famulus_memory.knowledge import entities, predicates
from famulus_memory.knowledge.predicates import KNOWN, ROLE_WORDS, ROLES
from famulus_memory.knowledge.resolution import Mention, mention_of
from famulus_memory.knowledge.timeline import Kind
from famulus_memory.periods import EARLIEST, mentions
from famulus_search.analysis import content_words, terms, words

SURE_ENOUGH = 0.5
MOST_TAGS = 4


def _any_word(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b", re.IGNORECASE)


_CLAUSE_BREAK = re.compile(
    r"[;—]|, | - | but | and (?=(?:i|we|my|he|she|they|now|\w+s|\w+ed)\b)", re.IGNORECASE
)
_SELF = _any_word(r"i|we")
# Someone else as the subject of a clause.
_NO_NAME = r"it|that|this|there|my|our|the|we|just|also|today|yesterday|now|then|still|already|have|\w+ly"
_OTHER = re.compile(
    r"(?:^|[,;] |\b(?:and|but|that|because|so|while) )(?:"
    rf"(?i:(?:(?:my|our) (?:[\w-]+ )?)?(?:{ROLE_WORDS})s?|he|she|they|his|her|their|you|your)\b"
    rf"|(?!(?i:{_NO_NAME})\b)[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:['’]s| is| was| has| had| [a-z]+s| [a-z]+ed)\b)"
)
_THIRD_PERSON = _any_word(r"he|she|they|his|her|their|it")
_UNSURE = _any_word(
    r"if|wish|might|maybe|perhaps|would|could|i['’]d|hop(?:e|ing)|thinking (?:about|of)|considering"
    r"|dream\w*|imagine|unless"
)
_TO_COME = _any_word(
    r"will|i['’]ll|we['’]ll|going to|moving|starting|plan\w*|want\w*|next (?:week|month|year)|soon"
)
_NEGATION = re.compile(r"\b(?:not|never|no|cannot)\b|n['’]t\b", re.IGNORECASE)
_NEGATIVE_PREDICATE = re.compile(
    r"(?:^|_)(?:not|no|never|cannot|cant|dont|doesnt|dislikes?|hates?|avoids?|intolerant)(?:_|$)"
)
_OVER = _any_word(
    r"no longer|any ?more|used to|left|quit|stopped|sold|gave (?:up|away)|given up|died|passed"
    r" away|broke up|split up"
    r"|divorced|retired from|former|ex|moved (?:out of|away from)|outgrew|outgrown|got rid of|resigned"
)
_OVER_IF_KNOWN = re.compile(r"\b(?:lived|worked|drove)\b|\bfrom (?:the )?$", re.IGNORECASE)
_PARTED = _any_word(r"died|passed away|broke up|split up|divorced|former|ex|no longer|any ?more")
_ONWARDS = re.compile(r"\b(?:for|to join|and joined)\b|(?<!used) to\b")
_STATE = re.compile(r"(?:owns|has|likes|loves|plays|keeps|uses|takes|is)(?:_|$)")
_NEWS = _any_word(r"moved|now|started|joined")
_RELATIVE = _any_word(r"yesterday|today|tonight|ago|last|this")
_HAS_BEGUN = _any_word(
    r"since|ago|yesterday|last|\w+ed|went|got|had|was|were|left|quit|sold|bought|began|took|met"
)
_STILL = _any_word(r"have|has|\w+['’]ve|\w+['’]s")
_SLIP = _any_word(
    r"mistyped|typo|i meant|misspoke|correction|my mistake|got (?:that|it) wrong|was wrong|misremembered"
)
_MAYBE_A_SLIP = _any_word(r"actually|sorry|oops|wrong|mistake|not")
_FOR_A_WHILE = _any_word(
    r"today|tonight|this (?:week|weekend|month|morning|evening)|for now|until|till|at the moment|right now"
    r"|temporarily|staying|for (?:a|the|\w+) (?:few )?(?:days?|weeks?|month)"
)
_A_PLAN = _any_word(
    r"decided?|decision|plan\w*|going to|will|i['’]ll|we['’]ll|idea|want\w*|need|goal|chose|agreed"
    r"|working on|trying|aim"
)
_ABOUT_A_SECRET = _any_word(r"password|passphrase|passcode|pin|api key|token|card number")


@dataclass(frozen=True)
class Claim:
    """A proposal that its sentence bears out, or that has a `doubt` for the owner to settle."""

    sentence: str
    subject: Mention
    predicate: str
    value: str
    value_kind: str
    kind: Kind
    since: date | None
    wrong: str | None
    confidence: float
    tags: list[str]
    lifetime: Lifetime
    doubt: str | None


def check_fact(proposal: ProposedFact, asserted: list[str], today: date) -> Claim | None:
    predicate, value = predicates.canonical(proposal.predicate), proposal.object.strip(" .")
    if not predicate or MASK in value or _ABOUT_A_SECRET.search(predicate.replace("_", " ")):
        return None
    for sentence in _quoted(proposal.quote, asserted):
        if (at := _position(value, sentence)) is None:
            continue
        subject = _subject(proposal.subject, predicate, sentence, at, asserted)
        kind = _kind(proposal, predicate, sentence, at)
        if subject is None or kind is None or _UNSURE.search(sentence[:at]):
            continue
        since, value = _dated(predicate, value, sentence, today)
        passing = bool(_FOR_A_WHILE.search(sentence))
        tags = [tag.lower() for tag in proposal.tags if re.fullmatch(r"[a-zA-Z_ -]{2,24}", tag)][:MOST_TAGS]
        sensitive = predicates.is_sensitive(f"{predicate} {sentence} {' '.join(tags)}")
        return Claim(
            sentence=sentence,
            subject=subject,
            predicate=predicate,
            value=value,
            value_kind=proposal.object_kind,
            kind=kind,
            since=since,
            wrong=_wrong(proposal.wrong, sentence) if kind == "correction" else None,
            confidence=proposal.confidence,
            tags=sorted({*tags, *["sensitive"] * sensitive}),
            lifetime=proposal.lifetime
            if passing and predicate not in KNOWN and predicate not in ROLES
            else "permanent",
            doubt=_doubt(proposal, predicate, kind, sentence, at),
        )
    return None


def check_note(proposal: ProposedNote, asserted: list[str]) -> tuple[str, list[str]] | None:
    """A note is the owner's sentences, never the model's prose, with those of its keywords that they have."""
    text = " ".join(_quoted(proposal.quote, asserted))
    if not _A_PLAN.search(text) or MASK in text:
        return None
    return text, [word.lower() for word in proposal.keywords if _position(word, text) is not None]


def _quoted(quote: str, asserted: list[str]) -> list[str]:
    """The sentences that the quote is from or takes in, word for word."""
    wanted = f" {' '.join(words(quote))} "
    spelt = ((sentence, f" {' '.join(words(sentence))} ") for sentence in asserted)
    return [
        sentence
        for sentence, own in spelt
        if wanted.strip() and own.strip() and (wanted in own or own in wanted)
    ]


def _position(value: str, sentence: str) -> int | None:
    """Where the value starts, if the sentence has all its words."""
    if (
        exact := re.search(rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])", sentence, re.IGNORECASE)
    ) and terms(value):
        return exact.start()
    wanted = set(terms(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", value)))
    if not wanted or not wanted <= set(terms(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", sentence))):
        return None
    return next((start for term, (start, _) in content_words(sentence) if term in wanted), 0)


def _subject(written: str, predicate: str, sentence: str, at: int, asserted: list[str]) -> Mention | None:
    """Whose fact it is, unless the sentence is speaking of someone else at that point."""
    last_self = max((match.start() for match in _SELF.finditer(sentence[:at])), default=-1)
    if entities.is_owner(written):
        if predicate in ROLES:
            # In "my sister's son", the son is not mine.
            theirs = re.search(
                rf"(?:['’]s|\bhis|\bher|\btheir) (?:\w+ )?({ROLE_WORDS})\b", sentence, re.IGNORECASE
            )
            mine = (
                re.search(r"\b(?:i|we|my|our)\b", sentence, re.IGNORECASE)
                or sentence.split()[0].lower() in ROLES
            )
            return Mention("me") if mine and not (theirs and ROLES[theirs[1].lower()] == predicate) else None
        last_other = max(
            (match.end() for match in _OTHER.finditer(sentence) if match.start() < at), default=-1
        )
        return Mention("me") if last_other <= last_self else None
    mention = mention_of(written)
    message = " ".join(asserted)
    if mention.role and mention.nameless:
        spelt = [word for word in words(message) if ROLES.get(word) == mention.role]
        mention = mention_of(spelt[0]) if spelt else mention
    if _position(mention.name, message) is None:
        return None
    here = _position(mention.name, sentence[max(last_self, 0) :])
    if here is None and not _THIRD_PERSON.search(sentence[max(last_self, 0) : at]):
        return None
    introduced = re.search(
        rf"\b(?i:my|our) (?:[\w-]+ )?(?i:({ROLE_WORDS})),? {re.escape(mention.name)}\b", message
    )
    if introduced:
        return mention_of(f"{introduced[1]} {mention.name}")
    # A role that the model added has no word in the message.
    return (
        mention
        if mention.nameless
        else Mention(mention.name, "person" if _is_name(mention.name, message) else "thing")
    )


def _is_name(name: str, message: str) -> bool:
    return (
        name[0].isupper()
        and name in message
        and not re.search(rf"\b(?i:my|our|the) {re.escape(name)}", message)
    )


def _clause(sentence: str, at: int) -> tuple[str, str]:
    """The words of the value's own clause, before it and from it on."""
    start = max((gap.end() for gap in _CLAUSE_BREAK.finditer(sentence) if gap.end() <= at), default=0)
    return sentence[start:at], _CLAUSE_BREAK.split(sentence[at:])[0]


def _kind(proposal: ProposedFact, predicate: str, sentence: str, at: int) -> Kind | None:
    """Only the sentence's own words can end or retract a fact. None if they deny what is proposed."""
    before, rest = _clause(sentence, at)
    if _is_over(proposal, predicate, before, rest):
        # An unknown predicate may itself say so, as `sold` does.
        return (
            "ended" if proposal.change == "ended" or predicate in KNOWN or _STATE.match(predicate) else "is"
        )
    denied = _NEGATION.search(before) and not _NEGATIVE_PREDICATE.search(predicate)
    if proposal.change == "ended" or denied:
        return None
    slip = _SLIP.search(sentence) or (proposal.change == "correction" and _MAYBE_A_SLIP.search(sentence))
    # "Actually, we have moved" is news, not a slip.
    return "correction" if slip and not _NEWS.search(sentence) else "is"


def _wrong(proposed: str, sentence: str) -> str | None:
    if proposed and _position(proposed, sentence) is not None:
        return proposed
    return denied[1] if (denied := re.search(r"\bnot (?:in |at |an? |the )?([\w' -]+)", sentence)) else None


def _is_over(proposal: ProposedFact, predicate: str, before: str, rest: str) -> bool:
    if predicate in ROLES:
        # "My sister Edda has left the bank" does not end her being my sister.
        return proposal.change == "ended" and bool(_PARTED.search(before + rest))
    # In "I left Lumen for Quillon", only the first is over.
    reaching = _ONWARDS.split(before)[-1]
    if ending := _OVER.search(reaching):
        return not _NEGATION.search(reaching[: ending.start()])
    if _OVER.search(rest) and (proposal.change == "ended" or _NEGATION.search(before)):
        return True
    changeable = predicates.is_single(predicate) and not predicates.is_constant(predicate)
    return changeable and bool(_OVER_IF_KNOWN.search(reaching)) and not _STILL.search(before)


def _dated(predicate: str, value: str, sentence: str, today: date) -> tuple[date | None, str]:
    """When it began, counted from the day it was said; and the value, with "yesterday" spelt out."""
    if predicates.is_constant(predicate):
        return None, value
    if own := mentions(value, today):
        period = own[0].periods[0]
        if not _RELATIVE.search(value):
            return None, value
        days = str(period.first) if period.first == period.last else f"{period.first} to {period.last}"
        value = value[: own[0].start] + days + value[own[0].end :]
    found = mentions(sentence, today)
    # "On Thursday" and "in May" may be yet to come.
    if len(found) != 1 or _TO_COME.search(sentence) or not _HAS_BEGUN.search(sentence):
        return None, value
    first = found[0].periods[0].first
    return first if EARLIEST < first < today else None, value


def _doubt(proposal: ProposedFact, predicate: str, kind: Kind, sentence: str, at: int) -> str | None:
    if kind != "ended" and not predicates.has_cue(predicate, sentence):
        return "The sentence does not plainly say so."
    if predicates.is_single(predicate) and not predicates.is_constant(predicate) and kind == "is":
        clause = " ".join(_clause(sentence, at))
        if _TO_COME.search(clause):
            return "It sounds like a plan."
        if _FOR_A_WHILE.search(clause) and not re.search(r"\b(?:moved|started|joined)\b", clause):
            return "It sounds temporary."
    return "The model was not sure." if proposal.confidence < SURE_ENOUGH else None
