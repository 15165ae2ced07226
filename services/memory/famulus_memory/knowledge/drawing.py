"""The graph over all time, for a client to draw."""

from zoneinfo import ZoneInfo

from famulus_common.contracts.graph import GetGraph, Graph, Link
from famulus_common.database import Connection
from famulus_memory.knowledge import entities, facts


def graph(db: Connection, request: GetGraph, zone: ZoneInfo) -> Graph:
    centre = entities.the_one(db, request.entity) if request.entity else None
    rows = db.execute(
        f"SELECT * FROM fact WHERE {facts.BELIEVED} AND (?1 IS NULL OR ?1 IN (subject, object_entity))"
        " ORDER BY salience DESC, id DESC LIMIT ?2",
        (centre, request.limit + 1),
    ).fetchall()
    kept = sorted(rows[: request.limit], key=lambda row: (row["valid_from"] or row["learnt_at"], row["id"]))
    ends = {centre, *(row[end] for row in kept for end in ("subject", "object_entity"))}
    return Graph(
        facts=[
            Link(**dict(fact), subject_id=row["subject"], object_id=row["object_entity"])
            for row, fact in zip(kept, facts.views(db, kept, zone), strict=True)
        ],
        entities=[entities.view(db, end) for end in sorted(filter(None, ends))],
        entity=str(centre) if centre else None,
        more=len(rows) > request.limit,
    )
