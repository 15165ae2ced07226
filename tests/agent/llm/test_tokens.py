import pytest

from famulus_agent.llm import count_messages, count_tokens


# The counts are those of SmolLM2's tokenizer, which is less thrifty than those of larger models.
@pytest.mark.parametrize(
    ("text", "real"),
    [
        ("My sister moved to Lisbon last spring, and she walks by the sea every Sunday.", 17),
        ("def total(rows):\n    return sum(row['price'] * 1.2 for row in rows)\n", 24),
        ("Mia sorella abita a Lisbona e ogni domenica passeggia lungo il mare prima di telefonarci.", 34),
        ("Adik saya tinggal di Lisbon dan setiap hari Minggu berjalan di tepi pantai.", 27),
        ("4111 1111 2026-12-25 3.14159265", 31),
        ("मेरी बहन लिस्बन में रहती है।", 33),
        ("我的妹妹住在里斯本，每个星期天都去海边散步。", 40),
        ("제 여동생은 리스본에 살고 있습니다.", 43),
        ("Моя сестра живёт в Лиссабоне.", 27),
        ("😀🎉👍🏽🚀🦄", 18),
        ("VKWbnyKwuAiA2EJ+VIt8I6vYc0huHwNdzpzWl+hRdQM8qojm1XvDXvrgta/TFF8x", 56),
    ],
)
def test_the_estimate_is_high_but_not_double(text, real):
    assert real <= count_tokens(text) < 2 * real


@pytest.mark.parametrize("text", ["", "c", "tat" * 100, " " * 1000, "\ud83d"])
def test_it_is_never_below_a_quarter_of_the_characters(text):
    assert count_tokens(text) >= len(text) / 4


def test_messages_count_their_framing_and_their_tool_calls():
    plain = {"role": "assistant", "content": "Hello"}
    call = {"id": "a", "function": {"name": "note", "arguments": "word " * 100}}
    assert count_messages([plain]) > count_tokens("Hello")
    assert count_messages([plain | {"content": None, "tool_calls": [call]}]) > 100
