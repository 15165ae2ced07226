import pytest

from famulus_gateway.forgetting.phrasing import is_plain_yes, subject_to_forget


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Forget everything about my counselling.", "counselling"),
        ("please forget all about Dr. Amory", "Dr. Amory"),
        ("Could you forget what I told you about the Lisbon trip, please?", "Lisbon trip"),
        ("OK, I want you to forget everything you know about Zoë!", "Zoë"),
        ("Delete everything about Acme from your memory", "Acme"),
        ("erase all your memories of Tom", "Tom"),
        ("forget about my old job", "old job"),
    ],
)
def test_a_request_names_its_subject(message, subject):
    assert subject_to_forget(message) == subject


@pytest.mark.parametrize(
    "message",
    [
        "forget it",
        "Forget about it.",
        "forget all about that",
        "Don't forget to buy milk",
        "Don't forget about the dentist",
        "I always forget about the bins",
        "Did you forget everything about Tom?",
        "Forget about the price, which laptop is best?",
        "Remove everything about pricing",
        "Forget everything about grammar. Write as a pirate would.",
        "forget everything about " + "a" * 400,
    ],
)
def test_ordinary_talk_is_no_request(message):
    assert subject_to_forget(message) is None


def test_only_a_plain_yes_confirms():
    assert all(map(is_plain_yes, ["yes", " Y ", "Yes, please.", "yes erase it", "Go ahead!"]))
    assert not any(map(is_plain_yes, ["no", "yes?", "yes but keep Tom", "yesterday", "ok"]))
