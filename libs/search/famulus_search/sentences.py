"""Sentences, and passages made of them."""

import re
from collections.abc import Iterator

import regex

Span = tuple[int, int]

PASSAGE_CHARS = 500

_BREAK = re.compile(r"(?<=[.!?…।؟])[\"')\]]*\s+|(?<=[。！？])|\n\s*")
# Matched at the space after a full stop that does not end the sentence.
_GOES_ON = regex.compile(
    r"""
    (?<=\b(?:(?i:dr|mr|mrs|mx|prof|vs|cf|e\.g|i\.e)|Ms|Rev|Fr|Capt|Lt|Sgt|Col|Gen|Mt|Mme|Smt)\.)
    | (?<=^[ \t]{0,8}\d{1,2}\.)  # the number of an item in a list
    # These can end a sentence too, so the next word decides.
    | (?<=\b(?:(?i:etc|approx|incl|dept|appt|apt|tel|fig|vol|inc|ltd|co|jr|sr|st|rd|ave|\p{L}\.\p{L})
        |No|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|Mon|Tues?|Wed|Thur?s?|Fri)\.) (?=\ +(?!i\b)[\p{Ll}\d])
    | (?<=(?<![\w'’°])(?:St|(?!I)\p{Lu})\.)
        (?!\ +(?:I|It|My|We|Our|You|He|She|His|Her|They|The|This|That|There|Then|And|But|So|Also|What|How)\b)
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_QUESTION_MARK = re.compile(r"[?？؟]\W{0,5}$")
# People often leave the mark out.
_QUESTION_OPENING = re.compile(
    r"(?:(?:and|so|but|ok|okay|hey|please)\W+)?"
    r"(?:(?:what|who|where|when|why|how)(?:['’]?s|\s+(?:is|are|was|were|do|does|did|have|has|can|will|should))"
    r"|which|how (?:many|much|long|old|often)|(?:do|does|did|is|are|was|have|can|could|would|should)"
    r" (?:i|you|we|my|there)|(?:tell|remind|show) me)\b",
    re.IGNORECASE,
)


def sentence_spans(text: str) -> Iterator[Span]:
    start = 0
    for gap in _BREAK.finditer(text):
        if gap.group() == " " and _GOES_ON.match(text, gap.start()):
            continue
        if text[start : gap.end()].strip():
            yield start, gap.start() + len(gap.group().rstrip())
        start = gap.end()
    if text[start:].strip():
        yield start, len(text.rstrip())


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_MARK.search(sentence[-8:]) or _QUESTION_OPENING.match(sentence))


def asks(text: str) -> bool:
    return any(map(is_question, sentences(text)))


def states(text: str) -> bool:
    return not all(map(is_question, sentences(text)))


def passage_spans(text: str, size: int = PASSAGE_CHARS) -> list[Span]:
    """Runs of whole sentences of about equal length, none over `size`. Together they hold every word."""
    if len(text) <= size:
        return [(0, len(text))]
    # Aiming at equal parts avoids a last passage of a few words.
    aim = len(text) / -(-len(text) // size)
    spans: list[Span] = []
    for sentence in sentence_spans(text):
        for start, end in _cut(text, sentence, size):
            if spans and end - spans[-1][0] <= size and spans[-1][1] - spans[-1][0] < aim:
                spans[-1] = (spans[-1][0], end)
            else:
                spans.append((start, end))
    return spans or [(0, 0)]


def _cut(text: str, span: Span, size: int) -> Iterator[Span]:
    start, end = span
    while end - start > size:
        space = text.rfind(" ", start + size // 2, start + size)
        stop = space if space > 0 else start + size
        yield start, stop
        start = stop + (space > 0)
    yield start, end
