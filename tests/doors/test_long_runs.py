"""Text that repeats one piece a million times, as a paste, a mail or a model stuck in a loop can.

A pattern that reads such a run again from each of its characters needs hours, and holds up every service
meanwhile. These tests then end at the suite's timeout.
"""

from email import message_from_bytes

import pytest

from famulus_agent.llm.server import Server
from famulus_common import citations
from famulus_common.charsets import with_plain_line_ends
from famulus_connectors.accounts.mail.reading import body
from famulus_memory.judging.figures import figures
from famulus_memory.questions import citing
from famulus_vault.reading.decoding import decode
from famulus_vault.searching.pointing import pointed_at

RUN = 1_000_000


@pytest.mark.parametrize(
    ("written", "plain"),
    [("a\r\nb", "a\nb"), ("a\rb", "a\nb"), ("a\r\r\nb", "a\nb"), ("a\r\rb\r\r\r\n\r\nc", "a\n\nb\n\nc")],
)
def test_line_ends(written, plain):
    assert with_plain_line_ends(written) == plain


def test_carriage_returns_in_a_mail_or_a_file():
    text = b"Dear" + b"\r" * RUN + b"Sir"
    mail = message_from_bytes(b"Content-Type: text/plain\r\n\r\n" + text)
    assert body(mail).split() == decode(text).split() == ["Dear", "Sir"]


@pytest.mark.parametrize("blank", [" ", "\t"])
def test_blanks_in_a_reply(blank):
    start = f"The rent{blank * RUN}is due"
    checked = citations.check_citations(f"{start}  [Lease p.1] soon  [Lease p.9].", ["[Lease p.1]"])
    assert checked.text == f"{start}  [Lease p.1] soon."
    assert citing.check_citations(f"{start}  [7].", {}).text == f"{start}."


def test_open_brackets_in_a_reply():
    assert figures(f"It costs {'[' * RUN} 1200 [page 3") == ["1200", "3"]


def test_one_long_word_in_a_providers_error():
    server = Server("http://127.0.0.1:9/v1", None, None, False, "URL", "KEY", secrets=())
    assert server.redact(f"{'a' * RUN} ab****cd****ef") == f"{'a' * RUN} [key][key]"


def test_a_transcript_without_punctuation():
    runs = pointed_at("my lease " * (RUN // 9))
    assert runs == pointed_at("my lease") * (RUN // 9)
