"""Where in a sentence a proposed value stands, and the clause around it."""

import re
from dataclasses import dataclass
from functools import cached_property

from famulus_memory.patterns import ORDINAL_ENDING
from famulus_search.analysis import content_words, terms, words

_CLAUSE_BREAK = re.compile(
    r"[;—(]|[,:] | - | (?:but|because|so|while|although|though|whereas) "
    r"| and (?=(?:i|im|we|my|he|she|they|now|am|have|live|work|speak|love|like|hate|\w+s|\w+ed)\b)",
    re.IGNORECASE,
)
# "My wife and I" is one subject.
_HALF_A_SUBJECT = re.compile(r"(?i:me|my \w+)(?: [A-Z]\w+)? and |[A-Z]\w+ and ")
# All that can stand before a further item of a list.
_LIST_ITEM = re.compile(r"(?:(?:[\w-]+ ){0,2}(?:and|or|nor) )?(?:an? |the )?", re.IGNORECASE)


@dataclass(frozen=True)
class Spot:
    sentence: str
    start: int
    end: int

    @cached_property
    def _clause_starts(self) -> list[int]:
        starts = [0]
        for gap in _CLAUSE_BREAK.finditer(self.sentence):
            if gap.end() <= self.start and not _HALF_A_SUBJECT.fullmatch(
                self.sentence, starts[-1], gap.end()
            ):
                starts.append(gap.end())
        return starts

    @cached_property
    def before(self) -> str:
        """Its clause up to the value. In "I don't eat pork, beef or lamb", that is one clause."""
        starts, end = list(self._clause_starts), self.start
        while len(starts) > 1 and self._continues_a_list(starts[-1], end):
            end = starts.pop()
        return self.sentence[starts[-1] : self.start]

    @cached_property
    def after(self) -> str:
        return _CLAUSE_BREAK.split(self.sentence[self.end :])[0]

    @property
    def clause(self) -> str:
        return self.before + self.sentence[self.start : self.end] + self.after

    def led_by(self, pattern: str) -> re.Match[str] | None:
        """The pattern, where it ends right at the value."""
        if not pattern:
            return None
        found = re.compile(rf"\b(?:{pattern})", re.IGNORECASE)
        opening = self.start - len(self.before)
        for start in range(opening, self.start):
            match = found.match(self.sentence, start)
            if match and match.end() >= self.start:
                return match
        return None

    def _continues_a_list(self, start: int, end: int) -> bool:
        if not self.sentence[:start].endswith((", ", " and ")):
            return False
        piece = self.sentence[start:end]
        if end == self.start:
            return bool(_LIST_ITEM.fullmatch(piece))
        return len(piece.split()) == len(terms(piece)) <= 2


def locate(value: str, sentence: str) -> Spot | None:
    """None unless the sentence has all the value's words."""
    wanted = set(terms(ORDINAL_ENDING.sub("", value)))
    if not wanted:
        return None
    if exact := re.search(rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])", sentence, re.IGNORECASE):
        return Spot(sentence, *exact.span())
    if not wanted <= set(terms(ORDINAL_ENDING.sub("", sentence))):
        return None
    spans = [span for term, span in content_words(sentence) if term in wanted] or [(0, 0)]
    return Spot(sentence, spans[0][0], spans[: len(wanted)][-1][1])


def quoted(quote: str, asserted: list[str]) -> list[str]:
    """The sentences that the quote is from or takes in, word for word."""
    wanted = _spelt(quote)
    spellings = ((sentence, _spelt(sentence)) for sentence in asserted)
    return [sentence for sentence, own in spellings if wanted and own and (wanted in own or own in wanted)]


def _spelt(text: str) -> str:
    found = words(text)
    return f" {' '.join(found)} " if found else ""
