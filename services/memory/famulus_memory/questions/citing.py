"""Checks an answer's citations. The model cites by number, and code writes the speaker and the time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from famulus_common.contracts.questions import QuotedMessage
from famulus_search.analysis import words

_NUMBERS = r"\s*(?:(?:messages?|msg|#)\s*)?\d{1,4}(?:\s*(?:[,;&–-]|and)\s*#?\d{1,4})*\s*"
_CLOCK = r"\d{1,2}:\d{2}"
_CITATION = re.compile(
    rf"(?<![ \t])(?P<space>[ \t]*)(?:[\[【]{{1,2}}(?P<numbers>{_NUMBERS})[\]】]+"
    # One that is spelt out has a year or a time, which "gate [12B]" has not.
    rf"|\[(?P<square>[^\[\]\n]*(?:\b(?:19|20)\d\d\b|{_CLOCK})[^\[\]\n]*)\]"
    rf"|\((?P<round>[^()\n,]+,[^()\n]*\d{{4}},? {_CLOCK})\))",
    re.IGNORECASE,
)
_RANGE = re.compile(r"(\d+)(?:\s*[–-]\s*#?(\d+))?")
LONGEST_RANGE = 10


@dataclass(frozen=True)
class Cited:
    text: str
    # In order of first use. Empty if the answer is nothing but citations.
    messages: list[QuotedMessage]
    removed: list[str]

    @property
    def notices(self) -> list[str]:
        if not self.removed:
            return []
        return [f"Removed from the answer, as the model was given no such message: {' '.join(self.removed)}"]


def check_citations(answer: str, supplied: Mapping[int, QuotedMessage]) -> Cited:
    cited: dict[str, QuotedMessage] = {}
    removed: list[str] = []

    def checked(match: re.Match[str]) -> str:
        if match["numbers"]:
            numbers = [
                number
                for first, last in _RANGE.findall(match["numbers"])
                for number in range(int(first), max(int(first), int(last or 0)) + 1)[:LONGEST_RANGE]
            ]
            found = [supplied[number] for number in numbers if number in supplied]
            removed.extend(f"[{number}]" for number in numbers if number not in supplied)
        else:
            label = f"[{match['square'] or match['round']}]"
            # A model may copy it as it was listed, with the weekday.
            spelt = words(label)
            found = [
                one
                for one in supplied.values()
                if words(one.label) in (spelt, [word for word in spelt if word != f"{one.at:%a}".lower()])
            ]
            if not found:
                removed.append(label)
        cited.update({one.id: one for one in found})
        labels = " ".join(dict.fromkeys(one.label for one in found))
        return f"{match['space'] or ' '}{labels}" if labels else ""

    text = _CITATION.sub(checked, answer).strip()
    says_something = bool(words(_CITATION.sub("", answer)))
    return Cited(text, list(cited.values()) if says_something else [], list(dict.fromkeys(removed)))
