"""Memory's record. Times are seconds since the epoch."""

from famulus_common.database import Migration
from famulus_memory import adjustments
from famulus_memory.graphs import changes
from famulus_memory.importing import schema as imports
from famulus_memory.judging import schema as judging
from famulus_memory.knowledge import schema as knowledge
from famulus_memory.lessons import schema as lessons
from famulus_memory.personas import schema as personas
from famulus_memory.profile import schema as profile
from famulus_memory.recall_evals import runs as recall_evals
from famulus_memory.reflection import schema as reflection
from famulus_memory.reply_evals import schema as reply_evals
from famulus_memory.soul import schema as soul

MIGRATIONS = [
    Migration(
        "0001_messages",
        """
        CREATE TABLE space (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);
        INSERT INTO space (name) VALUES ('main');

        CREATE TABLE message (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            space INTEGER NOT NULL REFERENCES space,
            id TEXT NOT NULL,
            thread TEXT NOT NULL,
            speaker TEXT NOT NULL,
            at REAL NOT NULL,
            -- Seconds from UTC where it was said, which "yesterday" counts from.
            utc_offset INTEGER NOT NULL,
            -- None at all for a message with no words, such as one that was forgotten.
            traits INTEGER NOT NULL,
            -- How many of its terms the messages just before it did not have.
            novelty INTEGER NOT NULL,
            text TEXT NOT NULL,
            UNIQUE (space, id)
        );
        CREATE INDEX message_space ON message (space);

        -- What the indexes hold: a stretch of a message, in characters, or the card of something distilled.
        CREATE TABLE passage (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER REFERENCES message ON DELETE CASCADE,
            start INTEGER NOT NULL,
            stop INTEGER NOT NULL,
            card TEXT
        );
        CREATE INDEX passage_message ON passage (message);

        -- Passages that the indexes must drop.
        CREATE TABLE removal (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            space INTEGER NOT NULL,
            passage INTEGER NOT NULL
        );

        CREATE TABLE state (
            -- Tells this record from any other that an index may have been made from.
            identity TEXT NOT NULL,
            -- The last exchange taken from the gateway.
            exchange INTEGER NOT NULL,
            -- Messages up to this number no longer count as recent.
            recent_floor INTEGER NOT NULL
        );
        INSERT INTO state VALUES (lower(hex(randomblob(8))), 0, 0);
        """,
    ),
    knowledge.MIGRATION,
    recall_evals.MIGRATION,
    changes.MIGRATION,
    Migration(
        "0002_outside_text",
        """
        -- Whether someone other than the owner could have written it.
        ALTER TABLE message ADD COLUMN outside INTEGER NOT NULL DEFAULT 0;
        UPDATE message SET outside = 1 WHERE speaker != 'me' AND NOT (
            space = 1 AND speaker = 'assistant' AND thread GLOB 'session:*' AND id GLOB '*:assistant'
        );

        -- The calls of memory_remember. A row outlasts its text, so that a repeat never brings that back.
        CREATE TABLE remembered (
            call TEXT PRIMARY KEY,
            message INTEGER REFERENCES message ON DELETE SET NULL,
            -- The id of the owner's message that led to it.
            prompted_by TEXT NOT NULL
        );
        CREATE INDEX remembered_message ON remembered (message);
        CREATE INDEX remembered_prompt ON remembered (prompted_by);
        """,
    ),
    personas.MIGRATION,
    imports.MIGRATION,
    adjustments.MIGRATION,
    lessons.MIGRATION,
    reply_evals.MIGRATION,
    profile.MIGRATION,
    soul.MIGRATION,
    reflection.MIGRATION,
    judging.MIGRATION,
    judging.UNANSWERED,
    personas.REQUESTS,
    changes.PREDICATES_AS_PROPERTIES,
    Migration(
        "0003_speakers",
        """
        -- Counts a space's people without reading or sorting their messages.
        CREATE INDEX message_speaker ON message (space, speaker, at) WHERE traits != 0;
        """,
    ),
]
