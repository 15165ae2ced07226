"""Reads conversations and labelled questions in the format of LoCoMo (Maharana et al., 2024)."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from famulus_common.contracts.base import Message
from famulus_common.contracts.memory import Name, NewMessage, Query
from famulus_common.errors import Invalid
from famulus_common.home import decode_text

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# Questions that the conversation does not answer, so there is nothing to find.
ADVERSARIAL = 5

# Loose, because the published labels have slips such as "D:11:26" and "D8:6; D9:17".
_MESSAGE_ID = re.compile(r"D:?(\d{1,9}):(\d{1,9})")
_SESSION = re.compile(r"session_(\d{1,9})")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
# None that could be read two ways, as 1/6/2024 can.
_TIME_FORMATS = [
    layout.format(day=day, time=time)
    for layout in ("{time} on {day}", "{day} {time}", "{day}")
    for day in ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%Y/%m/%d")
    for time in ("%I:%M %p", "%H:%M")
]
_EXPECTED = {
    "model_type": "an object",
    "dict_type": "an object",
    "list_type": "a list",
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
}


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    # The text of each evidence message, by its id.
    evidence: Mapping[str, str]


@dataclass(frozen=True)
class Conversation:
    messages: list[NewMessage]
    questions: list[Question]


@dataclass(frozen=True)
class DataSet:
    name: str
    conversations: list[Conversation]
    # Questions that were left out, as their evidence names no message.
    unlabelled: int

    @property
    def fingerprint(self) -> str:
        """The same for the same content, whatever the file's name, layout or encoding."""
        content = [
            (
                [(one.id, one.thread, one.speaker, one.at.isoformat(), one.text) for one in talk.messages],
                [(one.text, one.category, sorted(one.evidence)) for one in talk.questions],
            )
            for talk in self.conversations
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _mended(text: object) -> object:
    """JSON can spell half of an emoji, which nothing can store."""
    return _HALF_A_CHARACTER.sub("\ufffd", text) if isinstance(text, str) else text


def _listed(evidence: object) -> object:
    return [evidence] if isinstance(evidence, str) else evidence or []


class _Turn(Message):
    dia_id: Name
    speaker: Name
    text: Annotated[str, BeforeValidator(_mended)]
    blip_caption: Annotated[str | None, BeforeValidator(_mended)] = None


class _Categorised(Message):
    category: int


class _Labelled(Message):
    question: Annotated[Query, BeforeValidator(_mended)]
    evidence: Annotated[list[str], BeforeValidator(_listed)]


class _Sample(Message):
    conversation: dict[str, Any]
    qa: list[Any]


class _Malformed(Exception):
    """Says where in the file, and what is wrong there."""


def read_locomo(path: Path) -> DataSet:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    try:
        return _data_set(str(_mended(path.name)), _document(data))
    except _Malformed as error:
        raise Invalid(f"{path} is not a usable LoCoMo file: {error}.") from None


def _document(data: bytes) -> object:
    encoding = json.detect_encoding(data)
    text = decode_text(data) if encoding.startswith("utf-8") else data.decode(encoding, errors="replace")
    if not text.strip():
        raise _Malformed("it is empty")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _Malformed(f"it is not JSON at line {error.lineno}, column {error.colno} ({cause})") from None
    except (RecursionError, ValueError):
        raise _Malformed("its JSON is nested too deeply, or has a number that is too long") from None


def _data_set(name: str, document: object) -> DataSet:
    conversations, unlabelled = [], 0
    for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
        place = f"conversation {number}"
        sample = _checked(_Sample, entry, place)
        messages = _messages(sample.conversation, place)
        questions = list(_questions(sample.qa, {message.id: message.text for message in messages}, place))
        labelled = [question for question in questions if question.evidence]
        unlabelled += len(questions) - len(labelled)
        if labelled:
            conversations.append(Conversation(messages, labelled))
    if not conversations:
        raise _Malformed("it has no question of categories 1 to 4 whose evidence names a message")
    return DataSet(name, conversations, unlabelled)


def _messages(conversation: Mapping[str, Any], place: str) -> list[NewMessage]:
    sessions = sorted((int(found[1]), key) for key in conversation if (found := _SESSION.fullmatch(key)))
    if not sessions:
        raise _Malformed(f"{place} has no sessions, such as `session_1`")
    messages: dict[str, NewMessage] = {}
    for _, session in sessions:
        if not isinstance(turns := conversation[session], list):
            raise _Malformed(f"in {place}, `{session}` must be a list")
        for number, entry in enumerate(turns, 1):
            here = f"{place}, {session}, message {number}"
            turn = _checked(_Turn, entry, here)
            fields = {
                "id": _own_id(turn.dia_id),
                "thread": session,
                "speaker": turn.speaker.strip(),
                "text": f"{turn.text} {turn.blip_caption}" if turn.blip_caption else turn.text,
                "at": _time(conversation, f"{session}_date_time", place),
            }
            message = _checked(NewMessage, fields, here)
            if messages.setdefault(message.id, message) is not message:
                raise _Malformed(f"{here} has the id {turn.dia_id} of an earlier message")
    return list(messages.values())


def _time(conversation: Mapping[str, Any], key: str, place: str) -> datetime:
    """With no offset, the server reads it in its own zone, as it does the dates in questions."""
    if (written := conversation.get(key)) is None:
        raise _Malformed(f"{place} has no `{key}`")
    with suppress(ValueError):
        return datetime.fromisoformat(str(written).strip())
    for form in _TIME_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(" ".join(str(written).replace(",", " ").split()), form)  # noqa: DTZ007
    raise _Malformed(
        f"in {place}, `{key}` is {written!r:.60}, not a time like '9:05 am on 2 March, 2024' or"
        " '2024-03-02T09:05'"
    )


def _questions(entries: list[Any], texts: Mapping[str, str], place: str) -> Iterator[Question]:
    for number, entry in enumerate(entries, 1):
        here = f"{place}, question {number}"
        if (category := _checked(_Categorised, entry, here).category) == ADVERSARIAL:
            continue
        if category not in CATEGORIES:
            raise _Malformed(f"in {here}, `category` must be from 1 to 5")
        labelled = _checked(_Labelled, entry, here)
        named = [name for label in labelled.evidence for name in _ids(label)]
        evidence = {name: texts[name] for name in named if texts.get(name, "").strip()}
        yield Question(labelled.question, CATEGORIES[category], evidence)


def _ids(label: str) -> list[str]:
    return [f"D{int(session)}:{int(turn)}" for session, turn in _MESSAGE_ID.findall(label)] or [label.strip()]


def _own_id(written: str) -> str:
    return _ids(written)[0] if _MESSAGE_ID.fullmatch(written.strip()) else written.strip()


Shape = TypeVar("Shape", bound=BaseModel)


def _checked(shape: type[Shape], entry: object, place: str) -> Shape:
    try:
        return shape.model_validate(entry)
    except ValidationError as failure:
        error = failure.errors()[0]
    if not error["loc"]:
        raise _Malformed(f"{place} must be an object")
    field = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        raise _Malformed(f"{place} has no `{field}`")
    if expected := _EXPECTED.get(error["type"]):
        raise _Malformed(f"in {place}, `{field}` must be {expected}")
    raise _Malformed(f"in {place}, `{field}` is not usable ({error['msg'].removeprefix('Value error, ')})")
