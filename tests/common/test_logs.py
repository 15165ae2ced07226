import json
import logging

import pytest
import structlog
from structlog.contextvars import bound_contextvars

from famulus_common.logs import configure_logging, hide, read_log


@pytest.fixture
def paths(tmp_path):
    paths = {service: tmp_path / f"{service}.jsonl" for service in ("gateway", "agent")}
    root = logging.getLogger()
    handlers = root.handlers[:]
    configure_logging(paths, "info", console=False)
    yield paths
    root.handlers = handlers
    logging.captureWarnings(False)
    structlog.reset_defaults()


@pytest.fixture
def log(paths):
    return structlog.get_logger()


def test_a_line_is_json_in_the_file_of_its_service_with_the_turn(paths, log):
    with bound_contextvars(service="agent", turn="t1"):
        log.info("claimed", attempt=2)
        log.debug("too quiet")
    (line,) = map(json.loads, paths["agent"].read_text().splitlines())
    assert line.pop("at").endswith("Z")
    assert line == {"event": "claimed", "level": "info", "service": "agent", "turn": "t1", "attempt": 2}
    assert paths["gateway"].read_text() == ""


def test_secrets_are_hidden_at_any_depth_and_in_the_lines_of_libraries(paths, log):
    secrets = ["sk-secret" + "-tail" * length for length in range(8)]
    hide([*secrets, "none"])
    log.info("none of them", nested={"keys": secrets})
    logging.getLogger("library").warning("sent %s", secrets[-1])
    logging.getLogger("library").info("POST with the owner's words")
    ours, theirs = read_log(paths["gateway"], 10)
    assert (ours["event"], ours["nested"]) == ("none of them", {"keys": ["[hidden]"] * 8})
    assert theirs["event"] == "sent [hidden]"


@pytest.mark.parametrize("logger", [structlog.get_logger, lambda: logging.getLogger("library")])
def test_an_exception_is_logged_by_kind_and_place_without_its_text(paths, logger):
    try:
        int("my diagnosis")
    except ValueError:
        logger().exception("failed")
    (line,) = read_log(paths["gateway"], 10)
    assert line["error"] == "ValueError"
    assert "test_logs.py" in line["stack"][0]
    assert "diagnosis" not in paths["gateway"].read_text()


def test_reading_filters_spans_the_rotated_file_and_skips_half_a_line(tmp_path):
    lines = [{"at": str(number), "turn": "ab" if number % 2 else "a"} for number in range(6)]
    path = tmp_path / "log.jsonl"
    (tmp_path / "log.jsonl.1").write_text("\n".join(map(json.dumps, lines[:4])))
    path.write_text("\n".join(map(json.dumps, lines[4:])) + '\n{"at": "6", "tu')
    assert read_log(path, 3) == lines[3:]
    assert read_log(path, 10, turn="a") == lines[::2]
    assert read_log(path, 10, after="3") == lines[4:]
