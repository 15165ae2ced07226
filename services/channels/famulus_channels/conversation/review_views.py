"""What waits for the owner's word, and how distilling is getting on."""

from datetime import tzinfo

from famulus_channels.conversation.blocks import Block, Excerpt, Line, Rows
from famulus_channels.conversation.fact_views import period
from famulus_channels.conversation.wording import count, day_and_time, shortened
from famulus_common.contracts.knowledge import Fact, Note, Review

# Notes are numbered apart from facts, so the owner tells them by this.
NOTE_PREFIX = "n"
LISTED_PARKED = 10
NOTHING_PROPOSED = "Nothing waits for your approval."


def reference(item: Fact | Note) -> str:
    return item.id if isinstance(item, Fact) else f"{NOTE_PREFIX}{item.id}"


def proposal(item: Fact | Note, zone: tzinfo) -> list[Block]:
    if isinstance(item, Note):
        return [Excerpt(f"Note {reference(item)}, {day_and_time(item.at, zone)}", item.text)]
    held = period(item, zone)
    heading = f"Fact {item.id}: {item.text.removesuffix('.')}{f' ({held})' if held else ''}"
    quotes = [
        f'"{shortened(said.quote, 400)}", {day_and_time(said.at, zone)}'
        for said in item.sources
        if said.quote
    ]
    return [Excerpt(heading, "\n".join(quotes), [item.doubt] if item.doubt else [])]


def proposals(review: Review, zone: tzinfo) -> list[Block]:
    items: list[Fact | Note] = [*review.facts, *review.notes]
    if not items:
        return [Line(NOTHING_PROPOSED)]
    blocks = [block for item in items for block in (*proposal(item, zone), Line())]
    return [*blocks, Line("Decide with `famulus memory review --approve ID` or `--reject ID`.", "quiet")]


def background(review: Review, zone: tzinfo) -> list[Block]:
    """Each part that has something to say, after an empty line."""
    blocks: list[Block] = []
    if review.changes:
        blocks += [
            Line(),
            Line("Latest changes", "strong"),
            Rows([(Line(change.id, "strong"), change.text) for change in review.changes]),
            Line("`famulus memory undo ID` takes one back.", "quiet"),
        ]
    for parked in review.parked[:LISTED_PARKED]:
        heading = f"Parked, {day_and_time(parked.at, zone)}"
        blocks += [Line(), Excerpt(heading, shortened(parked.text, 200), [parked.reason])]
    if review.parked:
        retry = "`famulus memory review --retry` tries again."
        summary = f"No facts were learnt from {count(len(review.parked), 'parked message')}. {retry}"
        blocks += [Line(), Line(summary, "quiet")]
    if review.waiting or review.paused:
        blocks.append(Line())
    if review.waiting:
        blocks.append(Line(f"Yet to be distilled: {count(review.waiting, 'message')}."))
    if review.paused:
        blocks.append(Line(f"Distilling is paused. {review.paused}", "warning"))
    return blocks
