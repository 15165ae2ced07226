"""The tables of what is distilled. Statements are the record; facts are worked out from them."""

from famulus_common.database import Migration

MIGRATION = Migration(
    "knowledge_0001",
    """
    CREATE TABLE entity (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, kind TEXT NOT NULL);
    INSERT INTO entity (name, kind) VALUES ('me', 'person');

    CREATE TABLE alias (
        key TEXT NOT NULL,
        entity INTEGER NOT NULL REFERENCES entity ON DELETE CASCADE,
        name TEXT NOT NULL,
        PRIMARY KEY (key, entity)
    );
    CREATE INDEX alias_entity ON alias (entity);

    CREATE TABLE mention (
        message INTEGER NOT NULL REFERENCES message ON DELETE CASCADE,
        entity INTEGER NOT NULL REFERENCES entity ON DELETE CASCADE,
        PRIMARY KEY (message, entity)
    );
    CREATE INDEX mention_entity ON mention (entity);

    CREATE TABLE statement (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        subject INTEGER NOT NULL REFERENCES entity,
        predicate TEXT NOT NULL,
        object TEXT NOT NULL,
        object_entity INTEGER REFERENCES entity,
        kind TEXT NOT NULL CHECK (kind IN ('is', 'ended', 'correction')),
        -- The date that it gives, and whether it also speaks of the time that it was said.
        since REAL,
        ongoing INTEGER NOT NULL,
        -- In a correction: the value that it names as the mistake.
        wrong TEXT,
        said_at REAL NOT NULL,
        message INTEGER REFERENCES message ON DELETE SET NULL,
        quote TEXT NOT NULL,
        trust TEXT NOT NULL,
        doubt TEXT,
        confidence REAL NOT NULL,
        tags TEXT NOT NULL,
        lifetime TEXT NOT NULL,
        -- The statement with which the owner edited this one away.
        struck_by INTEGER REFERENCES statement ON DELETE SET NULL,
        fact INTEGER
    );
    CREATE INDEX statement_slot ON statement (subject, predicate);
    CREATE INDEX statement_object ON statement (object_entity);
    CREATE INDEX statement_message ON statement (message);
    CREATE INDEX statement_struck ON statement (struck_by);
    CREATE INDEX statement_fact ON statement (fact);

    CREATE TABLE fact (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        subject INTEGER NOT NULL,
        predicate TEXT NOT NULL,
        object TEXT NOT NULL,
        object_entity INTEGER,
        valid_from REAL,
        valid_to REAL,
        learnt_at REAL NOT NULL,
        retired_at REAL,
        retracted INTEGER NOT NULL,
        replaced TEXT,
        trust TEXT NOT NULL,
        doubt TEXT,
        confidence REAL NOT NULL,
        tags TEXT NOT NULL,
        lifetime TEXT NOT NULL,
        -- Fades with time. Being said again or recalled renews it, at the next consolidation.
        salience REAL NOT NULL DEFAULT 1,
        salience_at REAL NOT NULL,
        renewals INTEGER NOT NULL DEFAULT 0,
        recalls INTEGER NOT NULL DEFAULT 0,
        card INTEGER
    );
    CREATE INDEX fact_slot ON fact (subject, predicate);
    CREATE INDEX fact_object ON fact (object_entity);

    CREATE TABLE change (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        statement INTEGER NOT NULL REFERENCES statement ON DELETE CASCADE,
        fact INTEGER NOT NULL REFERENCES fact ON DELETE CASCADE,
        text TEXT NOT NULL,
        at REAL NOT NULL,
        told INTEGER NOT NULL
    );
    CREATE INDEX change_statement ON change (statement);
    CREATE INDEX change_fact ON change (fact);

    CREATE TABLE note (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        keywords TEXT NOT NULL,
        at REAL NOT NULL,
        refreshed_at REAL NOT NULL,
        trust TEXT NOT NULL,
        message INTEGER REFERENCES message ON DELETE SET NULL,
        card INTEGER
    );
    CREATE INDEX note_message ON note (message);

    CREATE TABLE link (
        note INTEGER NOT NULL REFERENCES note ON DELETE CASCADE,
        other INTEGER NOT NULL REFERENCES note ON DELETE CASCADE,
        strength REAL NOT NULL,
        PRIMARY KEY (note, other)
    );
    CREATE INDEX link_other ON link (other);

    CREATE TABLE summary (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        text TEXT NOT NULL,
        at REAL NOT NULL,
        card INTEGER
    );
    CREATE TABLE summary_source (
        summary INTEGER NOT NULL REFERENCES summary ON DELETE CASCADE,
        fact INTEGER NOT NULL,
        PRIMARY KEY (fact, summary)
    );

    -- Messages yet to be distilled. One with a reason is parked.
    CREATE TABLE job (
        message INTEGER PRIMARY KEY REFERENCES message ON DELETE CASCADE,
        trusted INTEGER NOT NULL,
        failures INTEGER NOT NULL DEFAULT 0,
        parked TEXT
    );

    CREATE TABLE upkeep (consolidated_at REAL NOT NULL, due INTEGER NOT NULL);
    INSERT INTO upkeep VALUES (strftime('%s', 'now'), 0);
    """,
)
