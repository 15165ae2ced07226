"""What the owner changes while Famulus runs."""

import json

from famulus_common.contracts.chat import Preferences
from famulus_common.database import Connection


def read(db: Connection) -> Preferences:
    stored = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM preference")}
    return Preferences.model_validate(stored, extra="ignore")


def change(db: Connection, changes: Preferences) -> Preferences:
    for name, value in changes.model_dump(exclude_unset=True).items():
        db.execute("INSERT OR REPLACE INTO preference VALUES (?, ?)", (name, json.dumps(value)))
    return read(db)
