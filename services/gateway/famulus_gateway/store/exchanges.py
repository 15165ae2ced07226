"""Finished turns, numbered in order, as the feed that memory follows."""

from famulus_common.contracts.memory import ASSISTANT, OWNER, NewMessage, Watermark
from famulus_common.contracts.turns import Exchange, message_id, session_thread
from famulus_common.database import Connection

PAGE = 100
PAGE_CHARS = 2_000_000


def watermark(db: Connection) -> Watermark:
    return Watermark(**db.execute("SELECT record, number FROM watermark").fetchone())


def record(db: Connection, turn: str) -> Watermark:
    db.execute("UPDATE watermark SET number = number + 1")
    db.execute("UPDATE turn SET exchange = (SELECT number FROM watermark) WHERE id = ?", (turn,))
    return watermark(db)


def after(db: Connection, number: int) -> list[Exchange]:
    page, chars = [], 0
    for turn in db.execute("SELECT * FROM turn WHERE exchange > ? ORDER BY exchange LIMIT ?", (number, PAGE)):
        thread = session_thread(str(turn["session"]))
        said = [(message_id(turn["id"], "user"), OWNER, turn["message"], turn["created_at"])]
        # A reply made of quoted memories would only store them twice.
        if turn["author"] == "model":
            said.append((message_id(turn["id"], "assistant"), ASSISTANT, turn["reply"], turn["finished_at"]))
        replaced = turn["replaces"]
        page.append(
            Exchange(
                number=turn["exchange"],
                messages=[
                    NewMessage(id=id_, thread=thread, speaker=speaker, text=text, at=at)
                    for id_, speaker, text, at in said
                ],
                replaces=[message_id(replaced, "user"), message_id(replaced, "assistant")]
                if replaced
                else [],
            )
        )
        chars += len(turn["message"]) + len(turn["reply"])
        if chars > PAGE_CHARS:
            break
    return page
