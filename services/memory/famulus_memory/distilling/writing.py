"""Turns the checked claims of one message into statements, in one transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Literal

from famulus_common.contracts.knowledge import Trust, WrittenFact
from famulus_common.database import Connection
from famulus_memory.distilling.evidence import Claim
from famulus_memory.distilling.subjects import OWNER
from famulus_memory.knowledge import entities, predicates, resolution
from famulus_memory.knowledge.decisions import Decider
from famulus_memory.knowledge.ledger import Statement
from famulus_memory.knowledge.resolution import Mention

Approval = Literal["doubtful", "sensitive", "all"]


@dataclass(frozen=True)
class Origin:
    message: int | None
    # In the zone where it was said.
    said_at: datetime
    # The owner asked for it to be remembered.
    trusted: bool
    approval: Approval

    def trust(self, doubt: str | None, sensitive: bool) -> tuple[Trust, str | None]:
        if doubt is None and not self.trusted:
            if self.approval == "all":
                doubt = "Everything waits for approval."
            elif self.approval == "sensitive" and sensitive:
                doubt = "It is sensitive."
        if doubt:
            return "proposed", doubt
        return "trusted" if self.trusted else "stated", None


def arranged(claims: Sequence[Claim]) -> list[Claim]:
    """Each once, with the relations that they imply. Those go first: they tell namesakes apart."""
    implied = [_relation(claim, claim.subject.role) for claim in claims if claim.subject.role]
    distinct: dict[tuple[str, str, str], Claim] = {}
    # Of two that say the same, the one that is believed stays.
    for claim in sorted([*claims, *implied], key=lambda claim: claim.doubt is not None):
        distinct.setdefault((claim.subject.name, claim.predicate, entities.value_key(claim.value)), claim)
    return sorted(_without_rivals(list(distinct.values())), key=_writing_order)


def _relation(claim: Claim, role: str) -> Claim:
    """Who Edda is, for "my sister Edda works there"."""
    return replace(
        claim,
        subject=OWNER,
        predicate=role,
        value=claim.subject.name,
        kind="is",
        since=None,
        wrong=None,
        tags=[tag for tag in claim.tags if tag == "sensitive"],
        lifetime="permanent",
        doubt=None,
        by_tense=False,
    )


def _without_rivals(claims: list[Claim]) -> Iterator[Claim]:
    """There is no move from the one to the other in "I live in Ghent in Belgium"."""
    taken = set()
    for claim in claims:
        slot = (claim.subject.name, claim.predicate, claim.since)
        if claim.kind == "ended" or claim.doubt or not predicates.is_single(claim.predicate):
            yield claim
        elif slot in taken:
            yield replace(claim, doubt="The same message gives another value.")
        else:
            taken.add(slot)
            yield claim


def _writing_order(claim: Claim) -> tuple[bool, bool]:
    return claim.predicate not in predicates.ROLES, claim.subject != OWNER


def named_by(claims: Sequence[Claim]) -> list[Mention]:
    objects = (resolution.object_mention(claim.predicate, claim.value, claim.value_kind) for claim in claims)
    return [*(claim.subject for claim in claims), *filter(None, objects)]


def write_claims(
    decider: Decider, claims: Sequence[Claim], origin: Origin, chosen: Mapping[Mention, int], *, told: bool
) -> list[WrittenFact]:
    db = decider.db
    # Within one message a name means one entity, unless it comes with two roles.
    seen: dict[tuple[str, str | None], int] = {}
    written = []

    def resolve(mention: Mention) -> tuple[int, bool]:
        """And whether that was a guess."""
        key = entities.name_key(mention.name)
        if entity := seen.get((key, mention.role)):
            return entity, False
        choice = chosen.get(mention)
        if choice and not db.execute("SELECT 1 FROM entity WHERE id = ?", (choice,)).fetchone():
            choice = None
        guessed = not choice and len(resolution.candidates(db, mention)) > 1
        entity = resolution.resolve(db, mention, choice)
        if not guessed:
            seen[key, mention.role] = seen[key, None] = entity
        return entity, guessed

    for claim in claims:
        subject, guessed = resolve(claim.subject)
        named = resolution.object_mention(claim.predicate, claim.value, claim.value_kind)
        if named and named.nameless and resolution.candidates(db, replace(named, holder=subject)):
            continue
        doubt = claim.doubt or (f"More than one could be {claim.subject.name}." if guessed else None)
        trust, doubt = origin.trust(doubt, "sensitive" in claim.tags)
        since = datetime.combine(claim.since, time(), origin.said_at.tzinfo) if claim.since else None
        statement = Statement(
            subject=subject,
            predicate=claim.predicate,
            object=named.name if named else claim.value,
            object_entity=resolve(replace(named, holder=subject))[0] if named else None,
            said_at=origin.said_at.timestamp(),
            quote=claim.sentence,
            trust=trust,
            kind=claim.kind,
            since=since.timestamp() if since else None,
            wrong=claim.wrong,
            message=origin.message,
            doubt=doubt,
            confidence=claim.confidence,
            tags=claim.tags,
            lifetime=claim.lifetime,
        )
        if claim.kind == "ended":
            ends_a_fact = decider.holds(statement)
            if claim.by_tense and ends_a_fact:
                statement = replace(statement, trust="proposed", doubt="Only the tense says that it is over.")
            elif claim.doubt and not ends_a_fact:
                continue
        if not _already_written(db, statement):
            written.append(decider.state(statement, told=told))
    if claims:
        entities.drop_unused(db)
    return [fact for fact in written if fact]


def note_mentions(db: Connection, message: int, text: str) -> bool:
    named = entities.named_in(db, text)
    db.executemany("INSERT OR IGNORE INTO mention VALUES (?, ?)", [(message, entity) for entity in named])
    return bool(named)


def _already_written(db: Connection, statement: Statement) -> bool:
    query = "SELECT 1 FROM statement WHERE message = ? AND subject = ? AND predicate = ? AND object = ?"
    values = (statement.message, statement.subject, statement.predicate, statement.object)
    return db.execute(query, values).fetchone() is not None
