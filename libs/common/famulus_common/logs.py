"""JSON logs, a file per service. Lines carry the turn id, and never a key or the owner's words."""

import json
import logging
import sqlite3
import sys
import traceback
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from famulus_common.errors import FamulusError

FILE_BYTES = 5_000_000
# Shorter ones are placeholders such as "none", which would garble every line that has the word.
SHORTEST_SECRET = 6

_secrets: set[str] = set()


def hide(secrets: Iterable[str]) -> None:
    _secrets.update(secret for secret in secrets if len(secret) >= SHORTEST_SECRET)


def describe(error: BaseException) -> str:
    """The text of most errors can quote their input, so only kinds known not to are spelt out."""
    if isinstance(error, FamulusError | OSError | sqlite3.Error):
        return f"{type(error).__name__}: {error}"
    return type(error).__name__


def current_turn() -> str | None:
    return structlog.contextvars.get_contextvars().get("turn")


def _describe_exception(_logger: object, _method: str, line: EventDict) -> EventDict:
    info = line.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        line["error"] = describe(error)
        line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return line


def _redact(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _redact(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redact(item) for item in value]
    if value is None or isinstance(value, bool | int | float):
        return value
    text = str(value)
    # The longest first, as one secret may hold another.
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


class _ServiceFiles(logging.Handler):
    """Writes each line to the file of the service it came from, and to stderr if asked."""

    def __init__(self, paths: Mapping[str, Path], console: bool) -> None:
        super().__init__()
        for path in paths.values():
            path.touch(mode=0o600)
        self._files = {
            service: RotatingFileHandler(path, maxBytes=FILE_BYTES, backupCount=1, encoding="utf-8")
            for service, path in paths.items()
        }
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        service = structlog.contextvars.get_contextvars().get("service", "")
        line = self.format(record)
        file = self._files.get(service) or next(iter(self._files.values()))
        file.emit(logging.makeLogRecord({"msg": line}))
        if self._console:
            with suppress(OSError):
                print(line, file=sys.stderr, flush=True)


def configure_logging(paths: Mapping[str, Path], level: str, *, console: bool) -> None:
    stamps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%dT%H:%M:%S.%fZ", key="at"),
        _describe_exception,
    ]
    handler = _ServiceFiles(paths, console)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                lambda _logger, _method, line: json.dumps(_redact(line)),
            ],
        )
    )
    # Below a warning, libraries log addresses and request bodies.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    own = logging.getLogger("famulus")
    own.setLevel(level.upper())
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_names: own,
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )


def read_log(
    path: Path, limit: int, turn: str | None = None, after: str | None = None
) -> list[dict[str, Any]]:
    """The newest lines that match, oldest first."""
    found: deque[dict[str, Any]] = deque(maxlen=limit)
    for file in (path.with_name(f"{path.name}.1"), path):
        with suppress(FileNotFoundError):
            texts = file.read_text(encoding="utf-8", errors="replace").splitlines()
            for text in [text for text in texts if (turn or "") in text][-limit:]:
                # A crash can leave half a line.
                with suppress(ValueError):
                    line = json.loads(text)
                    if line["at"] > (after or "") and turn in (None, line.get("turn")):
                        found.append(line)
    return list(found)
