"""`famulus memory review`."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Annotated

import typer

from famulus_channels.cli.exits import WrongUsage
from famulus_channels.cli.options import Json, in_event_loop
from famulus_channels.cli.output import report
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal import stdin
from famulus_channels.cli.terminal.screen import Screen, screens
from famulus_channels.client.gateway import Gateway
from famulus_channels.conversation import fact_views, review_views
from famulus_channels.conversation.blocks import Block, Line
from famulus_channels.conversation.review_views import NOTE_PREFIX
from famulus_channels.conversation.state import server_zone
from famulus_channels.conversation.wording import count
from famulus_common.contracts.base import Done
from famulus_common.contracts.knowledge import (
    Fact,
    GetReview,
    JudgeFact,
    JudgeNote,
    Note,
    RetryParked,
    WrittenFact,
)
from famulus_common.errors import FamulusError

CHOICES = ("approve", "reject", "skip", "quit")
NONE_PARKED = "No message is parked."


@in_event_loop
async def review(
    approve: Annotated[str | None, typer.Option(metavar="ID", help="Approve this fact or note.")] = None,
    reject: Annotated[str | None, typer.Option(metavar="ID", help="Reject this fact or note.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Distil the parked messages again.")] = False,
    as_json: Json = False,
) -> None:
    """Approve or reject what was learnt.

    On a terminal it asks about each proposed fact and note; in a pipe it lists them.
    """
    if (approve is not None) + (reject is not None) + retry > 1:
        raise WrongUsage("Give one of --approve, --reject and --retry.")
    out, chosen = screens().out, reject if approve is None else approve
    async with connected() as gateway:
        if retry:
            queued = await gateway.perform(RetryParked)
            said = f"Distilling {count(queued.requeued, 'message')} again, in the background."
            await report(gateway, queued, as_json, lambda _: [Line(said if queued.requeued else NONE_PARKED)])
        elif chosen is not None:
            approved = approve is not None
            judged = await _judge(gateway, chosen, approved)
            await report(gateway, judged, as_json, lambda zone: _verdict(chosen, judged, approved, zone))
        elif sys.stdin.isatty() and out.is_terminal and not as_json:
            await _at_terminal(gateway, out)
        else:
            found = await gateway.perform(GetReview)
            await report(
                gateway,
                found,
                as_json,
                lambda zone: [*review_views.proposals(found, zone), *review_views.background(found, zone)],
            )


async def _judge(gateway: Gateway, reference: str, approve: bool) -> WrittenFact | Done:
    if reference.startswith(NOTE_PREFIX):
        return await gateway.perform(JudgeNote, id=reference.removeprefix(NOTE_PREFIX), approve=approve)
    return await gateway.perform(JudgeFact, id=reference, approve=approve)


def _verdict(reference: str, judged: WrittenFact | Done, approved: bool, zone: tzinfo) -> list[Block]:
    verb = "Approved" if approved else "Rejected"
    if isinstance(judged, Done):
        return [Line(f"{verb} note {reference}.")]
    return fact_views.written(judged, zone, fact_views.UNDO_IN_SHELL, verb)


async def _at_terminal(gateway: Gateway, out: Screen) -> None:
    out.wants_emoji = (await gateway.preferences()).emoji
    found, zone = await gateway.perform(GetReview), await server_zone(gateway)
    if found.facts or found.notes:
        with suppress(EOFError):
            await _walk(gateway, out, [*found.facts, *found.notes], zone)
        found = await gateway.perform(GetReview)
        out.show(Line())
    left = len(found.facts) + len(found.notes)
    out.say(f"Left for later: {left:,}." if left else review_views.NOTHING_PROPOSED)
    out.show(*review_views.background(found, zone))


async def _walk(gateway: Gateway, out: Screen, items: Sequence[Fact | Note], zone: tzinfo) -> None:
    out.say(f"{count(len(items), 'proposal')}, not recalled until approved.")
    out.hint("Enter skips one, and q stops.")
    for position, item in enumerate(items, 1):
        out.show(Line(), *review_views.proposal(item, zone))
        choice = _choice(out, f"{position}/{len(items)} Approve, reject or skip? [a/r/S] ")
        if choice == "quit":
            return
        if choice == "skip":
            continue
        try:
            judged = await _judge(gateway, review_views.reference(item), choice == "approve")
        except FamulusError as error:
            # One that has gone in the meantime is no reason to leave the rest.
            if error.status >= 500:
                raise
            out.warn(str(error))
            continue
        out.show(Line("Approved.", "ok") if choice == "approve" else Line("Rejected.", "quiet"))
        if isinstance(judged, WrittenFact):
            out.show(*fact_views.changes(judged, fact_views.UNDO_IN_SHELL))


def _choice(out: Screen, question: str) -> str:
    while True:
        answer = stdin.ask_line(out, question).strip().lower() or "skip"
        if choice := next((each for each in CHOICES if each.startswith(answer)), None):
            return choice
        out.warn("Type a, r or s, or q to stop.")
