"""Patterns that recall, distilling and entity names share."""

import re

ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")


def any_word(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b", re.IGNORECASE)
