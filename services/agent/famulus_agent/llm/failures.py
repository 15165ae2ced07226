"""One shape for every way in which servers report that a request failed."""

import html
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from famulus_agent.llm.shapes import as_object, as_objects

Kind = Literal["refused", "unreachable", "silent", "broken", "garbled", "empty", "no room"]

_LONGEST_MESSAGE = 4000
_OVERFLOW = (
    r"exceed_context_size|context_length_exceeded|maximum context length|maximum model length"
    r"|exceeds? .{0,40}context (?:size|length|window)|greater than the context length"
    r"|context (?:length|size) (?:has been )?exceeded|context (?:the )?overflows|context length of only"
    r"|(?:prompt|input) (?:is )?too long|input token count.{0,30} exceeds"
)
_LIMIT = re.compile(
    r"(?:(?:context|model) (?:length|size|window)(?: is| of)?(?: only)?|n_ctx\W*|tokens allowed|tokens >"
    r"|limit of) ?\(?(\d[\d,]{2,})",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Failure(Exception):
    kind: Kind
    # The server's own words. They may quote a key or the prompt, so they stay out of the repr.
    message: str = ""
    status: int = 0
    # The error's type, code and parameter.
    labels: str = ""
    retry_after: float | None = None
    reported_limit: int | None = None

    def __repr__(self) -> str:
        return f"Failure({self.kind}, {self.status})"

    def __str__(self) -> str:
        return repr(self)

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.message} {self.labels}", re.IGNORECASE) is not None

    @property
    def overflow(self) -> bool:
        return self.status not in (401, 402, 429) and self.mentions(_OVERFLOW)

    @property
    def context_limit(self) -> int | None:
        stated = _LIMIT.search(self.message)
        return self.reported_limit or (int(stated[1].replace(",", "")) if stated else None)

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or self.mentions("insufficient_quota")

    @property
    def transient(self) -> bool:
        if self.kind != "refused":
            # A timeout is not tried again, as that would multiply a wait that was already too long.
            return self.kind in ("unreachable", "broken", "empty") and self.labels != "timeout"
        lasting = self.overflow or self.out_of_credit
        return not lasting and (self.status in (408, 429) or self.status >= 500)


def refusal(status: int, headers: Mapping[str, str], text: str) -> Failure:
    """From a response with an error status."""
    try:
        failure = _read(json.loads(text))
    except ValueError:
        failure = Failure("refused", page_text(text))
    failure.status = status
    failure.retry_after = _seconds_from_now(headers.get("retry-after", ""))
    if 300 <= status < 400:
        failure.message = headers.get("location", "").partition("?")[0]
    return failure


def error_in(body: object) -> Failure | None:
    """The error that a 200 carries, in its body or in one event of its stream."""
    top = as_object(_unlisted(body))
    for holder in (top, *as_objects(top.get("choices"))):
        if holder.get("error"):
            return _read(holder)
    if "choices" not in top and (top.get("object") == "error" or "detail" in top or "title" in top):
        return _read(top)
    return None


def page_text(page: str) -> str:
    """The title of an HTML page, else its words."""
    page = page[: 4 * _LONGEST_MESSAGE]
    title = re.search(r"<title[^<>]*>([^<]+)", page, re.IGNORECASE)
    words = title[1] if title else re.sub(r"(?is)<(script|style).*?(?:</\1>|$)|<[^<>]*>", " ", page)
    return html.unescape(words).strip()[:_LONGEST_MESSAGE]


def _unlisted(body: object) -> object:
    # Gemini wraps its errors in a list.
    return body[0] if isinstance(body, list) and body else body


def _read(body: object) -> Failure:
    body = _unlisted(body)
    top = as_object(body)
    error = as_object(top.get("error")) or top
    said = (error.get("message"), error.get("detail"), top.get("error"), error.get("title"), body)
    codes = [str(error.get(name) or "") for name in ("code", "status", "type", "param")]
    limit = error.get("n_ctx")
    return Failure(
        "refused",
        message=next(filter(None, map(_words, said)), "")[:_LONGEST_MESSAGE],
        status=next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), 500),
        labels=" ".join(codes),
        reported_limit=limit if isinstance(limit, int) else None,
    )


def _words(value: object) -> str:
    if isinstance(value, str):
        return page_text(value) if value.lstrip().startswith("<") else value
    # FastAPI's list of complaints, less the input that each one quotes.
    complaints = as_objects(as_object(value).get("detail", value))
    return "; ".join(f"{item.get('loc', '')} {item['msg']}" for item in complaints if "msg" in item)


def _seconds_from_now(retry_after: str) -> float | None:
    with suppress(ValueError):
        seconds = float(retry_after)
        return max(seconds, 0) if math.isfinite(seconds) else None
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
    return None
