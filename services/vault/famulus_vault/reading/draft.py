"""Collects a parser's blocks: cleans their text, keeps track of the headings, and holds the limits."""

import re
import unicodedata
from typing import Literal

from famulus_vault.reading.blocks import Block, Reading
from famulus_vault.reading.limits import MEGABYTE, MOST_CHARACTERS, MOST_ROWS
from famulus_vault.reading.problems import too_large

# A longer one is a paragraph in a heading's style, and would be repeated with every block below it.
LONGEST_HEADING = 200

_SPACING = re.compile(r"\s{2,}|[^\S ]")
_LIGATURES = re.compile("[\ufb00-\ufb06]")
# A terminal's colours, and control characters. Joiners stay: Indian and Persian spelling needs them.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u2060\ud800-\udfff\ufeff\ufffe\uffff]"
)

_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())

# What programs put where the author gave none.
_NO_TITLE = re.compile(
    r"untitled.*|unknown( title)?|.*\.(docx?|pdf|odt|xlsx?|pptx?|txt|tex|dvi|indd)|microsoft \w+ - .*"
    r"|\(?(anonymous|unspecified)\)?|powerpoint presentation|word document",
    re.IGNORECASE,
)


def clean(text: str) -> str:
    text = _INVISIBLE.sub("", text)
    if text.isascii():
        return text
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    if len(text) > MEGABYTE:
        # A list of its words would take twelve times its size.
        return _SPACING.sub(" ", clean(_SPACING.sub(" ", text))).strip()
    return " ".join(clean(" ".join(text.split())).split())


class Draft:
    def __init__(self) -> None:
        self.title = ""
        self.unit: Literal["page", "slide"] | None = None
        self.pages: int | None = None
        # Where the next block stands.
        self.page: int | None = None
        self.notices: list[str] = []
        self.blocks: list[Block] = []
        self._above: dict[int, str] = {}
        self._characters = 0
        self._rows = 0

    def heading(self, text: str, level: int) -> None:
        text = one_line(text)
        if len(text) > LONGEST_HEADING:
            self.text(text)
        elif text:
            self.leave(level)
            self._above[level] = text
            self._add("heading", text)

    def leave(self, level: int) -> None:
        """Ends the sections of this level and deeper."""
        self._above = {above: text for above, text in self._above.items() if above < level}

    def text(self, text: str) -> None:
        text = "\n".join(filter(None, map(one_line, text.splitlines())))
        # A heading from a table of contents is often the first paragraph too.
        if not (self.blocks and self.blocks[-1].kind == "heading" and self.blocks[-1].text == text):
            self._add("text", text)

    def code(self, text: str) -> None:
        self._add("code", clean(text).strip("\n").rstrip())

    def row(self, text: str) -> None:
        self._rows += 1
        check_rows(self._rows)
        self._add("row", one_line(text))

    def include(self, other: Reading, label: str) -> None:
        """Another file's blocks, under a heading. Its pages are not this file's, so they become headings."""
        self.heading(label, 0)
        for block in other.blocks:
            place = (f"{other.unit} {block.page}",) if block.page else ()
            self._add(block.kind, block.text, (*place, *block.headings))

    def finish(self, format: str) -> Reading:
        first = self.blocks[0] if self.blocks else None
        opening = first.text if first and first.kind == "heading" and format not in _UNTITLED else ""
        title = one_line(self.title)[:LONGEST_HEADING]
        return Reading(
            format=format,
            unit=self.unit,
            pages=self.pages,
            title=opening if not title or _NO_TITLE.fullmatch(title) else title,
            blocks=self.blocks,
            notices=self.notices,
        )

    def _add(
        self, kind: Literal["heading", "text", "code", "row"], text: str, below: tuple[str, ...] = ()
    ) -> None:
        if not text:
            return
        self._characters += len(text)
        check_characters(self._characters)
        headings = (*self._above.values(), *below)
        self.blocks.append(Block(kind=kind, text=text, page=self.page, headings=headings))


# Their first heading is a sheet's name or a key.
_UNTITLED = frozenset({"xlsx", "xls", "ods", "json"})


def check_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise too_large(f"it has more than {MOST_ROWS:,} rows")


def check_letters(text: str) -> None:
    """Before parsing a format that keeps its words: its blocks would fill the memory before the limit."""
    if len(text) > MOST_CHARACTERS:
        letters = 0
        for start in range(0, len(text), MEGABYTE):
            check_characters(letters := letters + _letters_in(text[start : start + MEGABYTE]))


def _letters_in(text: str) -> int:
    """Bytes are counted much more quickly."""
    return len(text.encode().translate(None, _ASCII_SIGNS)) if text.isascii() else sum(map(str.isalnum, text))


def check_characters(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise too_large(f"it has more than {MOST_CHARACTERS:,} characters of text")
