"""Which of the owner's sentences assert anything. A message with none costs no model call."""

import re
from itertools import accumulate

from famulus_memory.distilling.subjects import speaks_of_the_owner
from famulus_memory.knowledge.predicates import ROLE_WORDS
from famulus_search.analysis import terms
from famulus_search.queries import is_small_talk
from famulus_search.sentences import is_question, sentences

MOST_CHARS = 4000
LONGEST_SENTENCE = 600

# Code, pasted mail and reported speech are other people's words.
_NOT_OWN = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|[\"“](?>[^\"“”\n]*?\b(?:i|my|we|our)\b)[^\"“”\n]*[\"”]",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_OPENING = r"\W*(?:(?:please|now|ok|okay|and|so|can you|could you|help me|let['’]s)\W+)*"
_ORDER = re.compile(
    rf"{_OPENING}(?:write|draft|compose|translate|rewrite|rephrase|proofread|correct|fix|summari[sz]e|imagine|pretend"
    r"|suppose|act as|role-?play|play|continue|make up|invent|give|tell|show|list|explain|find"
    r"|suggest|recommend|convert"
    r"|calculate|set|remind|create|generate|say)\b",
    re.IGNORECASE,
)
# After these, the rest of the message is material, not the owner speaking.
_HANDS_OVER = re.compile(
    r":(?:\s|$)|\b(?:story|poem|character|novel|script|fiction\w*|role-?play|pretend|imagine"
    r"|suppose|act as)\b",
    re.IGNORECASE,
)
_SOMEONE_WROTE = re.compile(
    r"\b(?:wrote|writes|says|said|reads|e-?mail|letter|message|text|review|character|story|novel)"
    r"\b[^.:]*:",
    re.IGNORECASE,
)
_WHAT_IF = re.compile(
    r"\W*(?:if|what if|hypothetically|assuming|in my (?:dream|story|novel|game)|oh sure|yeah right)\b",
    re.IGNORECASE,
)
_PERSONAL = re.compile(rf"\b(?:i|my|me|mine|we|our|us|{ROLE_WORDS})\b", re.IGNORECASE)
_OF_SOMEONE = re.compile(r"(?!(?:It|That|This|There) )[A-Z]\w+ (?:is|has) ")
_LEADING_CLAUSE = re.compile(
    r"((?>[^,;?]*?\b(?:i|my|we|our)\b).*?)(?:,|;| - |—| so | and (?=what|how|where|which|can|should))",
    re.IGNORECASE,
)


def assertions(text: str) -> list[str]:
    """Each is in the message, letter for letter."""
    found = []
    for sentence in sentences(_NOT_OWN.sub("\n", text[: MOST_CHARS * 5])):
        ordering = _ORDER.match(sentence)
        if (ordering and _HANDS_OVER.search(sentence)) or _SOMEONE_WROTE.search(sentence):
            break
        if is_question(sentence):
            # "I'm vegan, what can I cook?" asserts its first half.
            clause = _LEADING_CLAUSE.match(sentence)
            sentence = clause[1] if clause and not is_question(clause[1]) else ""
        if sentence and not ordering and not _WHAT_IF.match(sentence) and len(sentence) <= LONGEST_SENTENCE:
            found.append(sentence)
    totals = accumulate(map(len, found))
    return [sentence for sentence, total in zip(found, totals, strict=True) if total <= MOST_CHARS]


def worth_a_call(asserted: list[str]) -> bool:
    return any(not is_small_talk(one) and len(terms(one)) >= _fewest_terms(one) for one in asserted)


def _fewest_terms(sentence: str) -> int:
    if _PERSONAL.search(sentence):
        return 1
    return 2 if speaks_of_the_owner(sentence) or _OF_SOMEONE.match(sentence) else 3
