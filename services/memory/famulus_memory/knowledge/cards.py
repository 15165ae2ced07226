"""A card is the searchable text of a fact, note or summary: a passage with no message."""

from famulus_common.database import Connection
from famulus_memory.record import CARDS


def replace_card(db: Connection, card: int | None, text: str | None) -> int | None:
    """The card that now has this text; none for no text."""
    if card is not None:
        if db.execute("SELECT 1 FROM passage WHERE id = ? AND card = ?", (card, text)).fetchone():
            return card
        db.execute("INSERT INTO removal (space, passage) VALUES (?, ?)", (CARDS, card))
        db.execute("DELETE FROM passage WHERE id = ?", (card,))
    if text is None:
        return None
    return db.execute("INSERT INTO passage (start, stop, card) VALUES (0, ?, ?)", (len(text), text)).lastrowid


def delete_carded(db: Connection, table: str, condition: str, *values: object) -> int:
    gone = db.execute(f"DELETE FROM {table} WHERE {condition} RETURNING card", values).fetchall()
    for (card,) in gone:
        replace_card(db, card, None)
    return len(gone)
