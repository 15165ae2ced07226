"""A received mail as text, however it was encoded."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime

from famulus_common.charsets import decoded, with_plain_line_ends
from famulus_connectors.accounts.connector import one_line
from famulus_connectors.accounts.mail.markup import html_text

# A plain part this short, beside an HTML one, may only say "open this in a browser".
STUB_CHARS = 200
_WORD = r"=\?[^?\s]+\?[bqBQ]\?[^?]*\?="
# A letter's bytes may be split between two words.
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*")
_META_CHARSET = re.compile(rb"<meta[^<>]+charset=[\"']?([\w-]+)", re.IGNORECASE)
# Labels that mail programs write, and Python does not know.
_CHARSETS = {"windows-874": "cp874", "iso-8859-8-i": "iso-8859-8", "x-gbk": "gbk", "x-sjis": "cp932"}
_EVENT_LINE = re.compile(r"^(?:SUMMARY|DTSTART|DTEND|RRULE|LOCATION|STATUS)[;:].*", re.MULTILINE)


def header(message: Message, name: str, most: int | None = 500) -> str:
    """As free text, since a malformed one is still worth showing."""
    return one_line(", ".join(map(_words_decoded, _unfolded(message, name))), most)


def addresses_in(message: Message, name: str) -> list[str]:
    """Names stay encoded, so that none can pass for an address."""
    return [found for value in _unfolded(message, name) for _, found in getaddresses([value]) if "@" in found]


def moment(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        at = parsedate_to_datetime(text)
        if 1970 <= at.year < 2200:
            return at if at.tzinfo else at.replace(tzinfo=UTC)
    return None


def body(part: Message) -> str:
    kind = part.get_content_type()
    if not part.is_multipart():
        return "" if _file_name(part) or not kind.startswith("text/") else _text(part, kind)
    inner = [one for one in part.get_payload() if isinstance(one, Message)]
    if kind == "message/rfc822":
        return "\n\n".join(map(_enclosed, inner))
    texts = [(one.get_content_type(), body(one)) for one in inner]
    if kind == "multipart/alternative":
        versions = [text for inner_kind, text in texts if inner_kind != "text/calendar"] or [""]
        plain, rich = versions[0], max(versions, key=len)
        best = rich if len(plain) < STUB_CHARS and len(rich) > 3 * len(plain) else plain
        texts = [(kind, best), *(one for one in texts if one[0] == "text/calendar")]
    return "\n\n".join(text for _, text in texts if text)


def attachments(message: Message) -> list[str]:
    return [name for part in message.walk() if (name := _file_name(part))]


def _enclosed(message: Message) -> str:
    fields = [(name, header(message, name)) for name in ("From", "To", "Date", "Subject")]
    lines = [f"{name}: {value}" for name, value in fields if value]
    return "\n".join(["[An enclosed mail]", *lines, "", body(message)])


def _text(part: Message, kind: str) -> str:
    data, charset = part.get_payload(decode=True), _charset(part)
    if not isinstance(data, bytes):
        return ""
    if kind == "text/html" and not charset and (meta := _META_CHARSET.search(data[:4096])):
        charset = meta[1].decode()
    text = with_plain_line_ends(_decoded(data, charset))
    if kind == "text/calendar":
        # Outlook says nowhere else when the meeting is.
        event = re.sub(r"\n[ \t]", "", text).partition("BEGIN:VEVENT")[2]
        return "\n".join(["[A calendar event]", *_EVENT_LINE.findall(re.split("\n(?:BEGIN|END):", event)[0])])
    return html_text(text) if kind == "text/html" else text.strip()


def _file_name(part: Message) -> str:
    readable = Message()
    for name in ("Content-Disposition", "Content-Type"):
        for value in _unfolded(part, name)[:1]:
            readable[name] = value
    try:
        return one_line(_words_decoded(readable.get_filename("")), 100)
    except (TypeError, ValueError):
        return "(unreadable name)"


def _charset(part: Message) -> str | None:
    with suppress(TypeError, ValueError):
        return part.get_content_charset()
    return None


def _unfolded(message: Message, name: str) -> list[str]:
    values = [value for key, value in message.raw_items() if key.lower() == name.lower()]
    lines = [re.sub(r"[\r\n]", "", value) for value in values]
    # Letters that were not encoded are mostly in the body's charset.
    return [
        line
        if line.isascii() and "\x1b" not in line
        else _decoded(line.encode(errors="surrogateescape"), _charset(message))
        for line in lines
    ]


def _words_decoded(text: str) -> str:
    def words(found: re.Match[str]) -> str:
        try:
            parts = decode_header(found[0])
        except (MessageError, ValueError):
            return found[0]
        return "".join(_decoded(data, label) if isinstance(data, bytes) else data for data, label in parts)

    return _ENCODED_WORDS.sub(words, text)


def _decoded(data: bytes, charset: str | None) -> str:
    # After a star comes the language.
    label = (charset or "").lower().partition("*")[0]
    # These two are made of ASCII, and so would pass for UTF-8.
    if label in ("utf-7", "iso-2022-jp") and data.isascii():
        text = data.decode("utf-7" if label == "utf-7" else "iso2022_jp_ext", "replace")
    else:
        text = decoded(data, _CHARSETS.get(label, label))
    return text.encode(errors="replace").decode()
