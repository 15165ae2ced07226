"""What facts, their changes and the people in them look like."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

from famulus_channels.conversation.blocks import Block, Excerpt, Line, Rows, facts
from famulus_channels.conversation.wording import count, day, day_and_time
from famulus_common.contracts.knowledge import Entity, Fact, Remembered, Source, WrittenFact

UNDO_IN_CHAT = "/undo {}"
UNDO_IN_SHELL = "`famulus memory undo {}`"
TRUST = {
    "stated": "stated: you said it",
    "trusted": "trusted: you entered or approved it",
    "proposed": "proposed: not recalled until you approve it",
    "rejected": "rejected: never recalled",
}
LIFETIMES = {"session": "one session", "week": "a week", "month": "a month"}
EARLIEST = datetime.min.replace(tzinfo=UTC)


def _clause(sentence: str) -> str:
    return sentence.removesuffix(".")


def _start_was_given(fact: Fact) -> bool:
    """Otherwise it starts when it was said, and may well have held before."""
    return all(said.at != fact.valid_from for said in fact.sources)


def period(fact: Fact, zone: tzinfo) -> str:
    start, end = fact.valid_from, fact.valid_to
    if start and end:
        first, last = day(start, zone), day(end, zone)
        return f"on {first}" if first == last else f"{first} to {last}"
    if start and not _start_was_given(fact):
        return f"as of {day(start, zone)}"
    if start:
        return f"{'from' if start > datetime.now(UTC) else 'since'} {day(start, zone)}"
    return f"until {day(end, zone)}" if end else ""


def _has_ended(fact: Fact) -> bool:
    return fact.valid_to is not None and fact.valid_to <= datetime.now(UTC)


def fact_list(listed: Sequence[Fact], zone: tzinfo) -> Rows:
    width = max(len(fact.id) for fact in listed)
    rows = [
        (
            Line(fact.id.rjust(width), "strong"),
            Line(_clause(fact.text), "quiet" if _has_ended(fact) else "plain"),
            Line(period(fact, zone), "quiet"),
        )
        for fact in listed
    ]
    return Rows(rows, main=1)


def _source(said: Source, zone: tzinfo) -> Block:
    if not said.quote:
        return Line(f"You entered it on {day_and_time(said.at, zone)}.", "quiet")
    return Excerpt(f"You {'said' if said.message else 'entered'}, {day_and_time(said.at, zone)}", said.quote)


def fact_in_full(fact: Fact, zone: tzinfo) -> list[Block]:
    retired = day_and_time(fact.retired_at, zone) if fact.retired_at else None
    held = "never: it was a mistake" if fact.retracted else period(fact, zone)
    details = facts(
        ("When", held),
        ("Replaced", fact.replaced),
        ("Trust", TRUST[fact.trust]),
        ("Doubt", fact.doubt),
        ("Confidence", f"{fact.confidence:.0%}"),
        ("Kept for", LIFETIMES.get(fact.lifetime)),
        ("Tags", ", ".join(fact.tags)),
        ("Stored as", f"{fact.subject}, {fact.predicate}, {fact.object}"),
        ("Learnt", day_and_time(fact.learnt_at, zone)),
        ("Retracted" if fact.retracted else "Retired", retired),
    )
    blocks: list[Block] = [Line(f"Fact {fact.id}: {_clause(fact.text)}", "strong"), details]
    for said in fact.sources:
        blocks += [Line(), _source(said, zone)]
    return blocks


def _dated(fact: Fact, zone: tzinfo) -> str:
    held = period(fact, zone)
    return f"{_clause(fact.text)}{f' ({held})' if held else ''}."


def written(fact: WrittenFact, zone: tzinfo, undo: str, verb: str = "") -> list[Block]:
    lead = verb or ("Already known as" if fact.decision == "no_change" else "Kept as")
    return [Line(f"{lead} fact {fact.id}: {_dated(fact, zone)}"), *changes(fact, undo)]


def changes(fact: WrittenFact, undo: str) -> list[Block]:
    return [Line(f"{change.text} Undo with {undo.format(change.id)}.", "quiet") for change in fact.changes]


def remembered(kept: Remembered, zone: tzinfo, undo: str) -> list[Block]:
    blocks = [block for fact in kept.facts for block in written(fact, zone, undo)]
    if kept.note:
        blocks.append(Line(f"Kept as a note: {kept.note.text}"))
    return blocks


def undone(restored: Sequence[Fact], zone: tzinfo) -> list[Block]:
    lines = [Line(f"Fact {fact.id} holds again: {_dated(fact, zone)}") for fact in restored]
    return [Line("Undone."), *lines]


def timeline(history: Sequence[Fact], zone: tzinfo) -> Rows:
    """A row for each beginning, and for each end that the next beginning does not tell of."""
    taken_over = {(fact.subject, fact.predicate, fact.replaced, fact.valid_from) for fact in history}
    events: list[tuple[datetime, str, Fact, Line]] = []
    for fact in history:
        text = _clause(fact.text)
        began = Line(f"{text}, no longer {fact.replaced}" if fact.replaced else text)
        events.append((*_beginning(fact, zone), fact, began))
        if fact.valid_to and (fact.subject, fact.predicate, fact.object, fact.valid_to) not in taken_over:
            ended = Line(f"{'Ended' if _has_ended(fact) else 'Ends'}: {text}", "quiet")
            events.append((fact.valid_to, day(fact.valid_to, zone), fact, ended))
    events.sort(key=lambda event: event[0])
    date_width, id_width = max(len(event[1]) for event in events), max(len(fact.id) for fact in history)
    return Rows(
        [
            (Line(date.rjust(date_width), "quiet"), Line(fact.id.rjust(id_width), "strong"), what)
            for _, date, fact, what in events
        ]
    )


def _beginning(fact: Fact, zone: tzinfo) -> tuple[datetime, str]:
    if fact.valid_from is None:
        return EARLIEST, "earlier"
    return fact.valid_from, f"{'' if _start_was_given(fact) else 'by '}{day(fact.valid_from, zone)}"


def about_entity(entity: Entity) -> str:
    kind = [] if entity.kind == "person" else [entity.kind]
    aliases = [f"also called {alias}" for alias in entity.aliases]
    return ", ".join([*kind, *entity.relations, *aliases, count(entity.facts, "fact")])


def entity_list(entities: Sequence[Entity]) -> Rows:
    width = max(len(entity.id) for entity in entities) + 1
    return Rows(
        [
            (Line(f"#{entity.id}".rjust(width), "strong"), entity.name, Line(about_entity(entity), "quiet"))
            for entity in entities
        ]
    )
