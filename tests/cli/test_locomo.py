import json

import pytest

from cli.labelled import question, sample, saved, turn
from famulus_channels.evaluation.locomo import read_locomo
from famulus_common.errors import Invalid


@pytest.fixture
def file(tmp_path):
    return tmp_path / "talks.json"


def test_sessions_captions_and_slipped_labels_are_read(file):
    data = read_locomo(saved(file, [sample()]))
    (talk,) = data.conversations
    assert [(one.id, one.thread, one.at.isoformat(), one.text) for one in talk.messages] == [
        ("D1:1", "session_1", "2024-03-02T13:05:00", "Meet Pip! a grey parrot"),
        ("D2:1", "session_2", "2024-04-09T00:30:00", "I row on the canal at dawn."),
        ("D10:1", "session_10", "2024-06-01T08:00:00", "Pottery is my other hobby."),
    ]
    assert [(one.category, list(one.evidence)) for one in talk.questions] == [
        ("single-hop", ["D1:1"]),
        ("multi-hop", ["D10:1", "D2:1"]),
        ("temporal", ["D2:1"]),
    ]
    assert data.unlabelled == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_the_encoding_changes_nothing(file, encoding):
    expected = read_locomo(saved(file, [sample()]))
    assert read_locomo(saved(file, sample(), encoding)) == expected


def test_half_an_emoji_is_replaced(file):
    file.write_text(json.dumps(sample()).replace("Pip!", r"Pip \ud83e"))
    assert read_locomo(file).conversations[0].messages[0].text == "Meet Pip \ufffd a grey parrot"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "it is empty"),
        (b'[\n{"qa": [}', "not JSON at line 2, column 9"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "no question of categories 1 to 4"),
        (b"[3]", "conversation 1 must be an object"),
        (b'{"data": []}', "conversation 1 has no `conversation`"),
        (b'{"conversation": {}, "qa": []}', "has no sessions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_refused(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(Invalid, match=cause):
        read_locomo(file)


@pytest.mark.parametrize(
    ("conversation", "qa", "cause"),
    [
        ({"session_2_date_time": None}, [], "conversation 2 has no `session_2_date_time`"),
        ({"session_2_date_time": "1/2/2024"}, [], "`session_2_date_time` is '1/2/2024', not a time like"),
        ({"session_2": "hello"}, [], "`session_2` must be a list"),
        ({"session_2": [turn("D2:1", "Ivo", None)]}, [], "session_2, message 1, `text` must be text"),
        ({"session_2": [turn("D2:1", " ", "Hi")]}, [], r"`speaker` is not usable \(must not be empty"),
        ({"session_2": [turn("D1:1", "Ivo", "Hi")]}, [], "has the id D1:1 of an earlier message"),
        ({}, [question("Why?", 9, "D1:1")], "question 1, `category` must be from 1 to 5"),
        ({}, [{"question": "Why?", "category": 1}], "question 1 has no `evidence`"),
    ],
)
def test_a_fault_is_named_with_its_place(file, conversation, qa, cause):
    faulty = {"conversation": sample()["conversation"] | conversation, "qa": qa}
    with pytest.raises(Invalid, match=cause):
        read_locomo(saved(file, [sample(), faulty]))
