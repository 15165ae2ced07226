"""Keeps inline `<think>` blocks out of a reply as it streams."""

import re

from famulus_agent.llm.shapes import Listener

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile(f"({'|'.join(_TAGS)})")


class ThinkingFilter:
    """Passes the visible text to a listener.

    Some chat templates open the block themselves, so that the reply holds only the closing tag. The
    first time, what was shown is taken back; with `starts_inside`, it is held until the tag arrives.
    """

    def __init__(self, listener: Listener, *, starts_inside: bool = False) -> None:
        self.closed_unopened = False
        self._listener = listener
        self._shown: list[str] = []
        self._hidden: list[str] = []
        self._undecided = ""
        self._inside = starts_inside
        self._tagged = False
        self._announced = False
        self._backticks = 0
        # Whether the open block, if it is never closed, was more likely an answer than a thought.
        self._doubtful = starts_inside

    @property
    def text(self) -> str:
        return "".join(self._shown).rstrip()

    def feed(self, text: str) -> None:
        text, self._undecided = self._undecided + text, ""
        start = text.rfind("<")
        if start >= 0 and text[start:] not in _TAGS and any(tag.startswith(text[start:]) for tag in _TAGS):
            text, self._undecided = text[:start], text[start:]
        for piece in filter(None, _TAG.split(text)):
            quoted_as_code = self._backticks % 2 == 1
            if piece in _TAGS and not quoted_as_code:
                self._take_tag(piece)
            else:
                self._take_text(piece)

    def finish(self, *, cut_short: bool) -> None:
        if self._undecided:
            self._take_text(self._undecided)
        if self._inside and self._doubtful and not cut_short:
            self._show("".join(self._hidden))

    def announce(self) -> None:
        if not self._announced:
            self._announced = True
            self._listener.waiting("thinking")

    def take_back(self) -> None:
        if self._shown:
            self._shown.clear()
            self._listener.reset()

    def _take_tag(self, tag: str) -> None:
        if tag.startswith("</"):
            if not self._tagged:
                self.closed_unopened = True
                self.take_back()
            self._inside = False
        else:
            # In the middle of a line it may be a sentence about the tag.
            self._doubtful = bool(self._shown) and not self._shown[-1].endswith("\n")
            self._inside, self._hidden = True, [tag]
        self._tagged = True

    def _take_text(self, text: str) -> None:
        if self._inside:
            self._hidden.append(text)
            self.announce()
        else:
            self._show(text)

    def _show(self, text: str) -> None:
        if text := text if self._shown else text.lstrip():
            self._shown.append(text)
            self._backticks += text.count("`")
            self._listener.token(text)
