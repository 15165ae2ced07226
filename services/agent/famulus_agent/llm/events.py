"""Reads a response body as JSON events, whether it is a stream of them or a single document."""

import json
from collections.abc import Iterator

from famulus_agent.llm.failures import Failure, error_in, page_text
from famulus_agent.llm.shapes import Json

_IGNORED_LINES = (b":", b"event:", b"id:", b"retry:")


class EventReader:
    """Goes by the bytes and not by Content-Type, which servers get wrong."""

    def __init__(self) -> None:
        self.done = False
        self._partial_line = b""
        self._partial_data = b""
        self._document: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[Json]:
        # Split as bytes: a piece may end inside a character, and U+2028 in a reply ends no line.
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        for line in lines:
            if not self.done:
                yield from self._read_line(line.strip())

    def finish(self) -> Iterator[Json]:
        yield from self.feed(b"\n\n")
        if self._document and not self.done:
            yield read_document(b"\n".join(self._document))

    def _read_line(self, line: bytes) -> Iterator[Json]:
        if line.startswith(b"data:"):
            yield from self._read_data(line[5:].lstrip())
        elif line.startswith(b"error:"):
            # Older llama.cpp builds have a field of their own for errors.
            yield from self._read_data(b'{"error":%s}' % line[6:])
        elif not line and self._partial_data:
            raise Failure("broken", "part of it was not JSON")
        elif line and not line.startswith(_IGNORED_LINES):
            self._document.append(line)

    def _read_data(self, data: bytes) -> Iterator[Json]:
        if data == b"[DONE]":
            self.done = True
            return
        self._partial_data += data
        try:
            event = json.loads(self._partial_data.decode(errors="replace"))
        except ValueError:
            return  # An event may go on over further data lines.
        self._partial_data = b""
        if failure := error_in(event):
            raise failure
        if isinstance(event, dict):
            yield event


def read_document(content: bytes) -> Json:
    text = content.decode("utf-8-sig", errors="replace")
    try:
        document = json.loads(text)
    except ValueError:
        if text.startswith("{"):
            raise Failure("broken", "its JSON was incomplete") from None
        raise Failure("garbled", page_text(text)) from None
    if failure := error_in(document):
        raise failure
    return document if isinstance(document, dict) else {"data": document}
