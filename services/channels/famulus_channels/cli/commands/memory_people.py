"""`famulus memory people`, `merge` and `split`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import typer

from famulus_channels.cli.options import Json, entity_reference, in_event_loop
from famulus_channels.cli.output import report
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal.screen import screens
from famulus_channels.conversation.blocks import Line
from famulus_channels.conversation.fact_views import about_entity, entity_list
from famulus_common.contracts.knowledge import Entity, ListEntities, MergeEntities, SplitEntity
from famulus_common.errors import FamulusError

Who = Annotated[str, typer.Argument(metavar="NAME", help="A name, or a number from `famulus memory people`.")]


@asynccontextmanager
async def _namesakes_by_number() -> AsyncIterator[None]:
    """The server asks for `#ID`, which a shell would take for a comment."""
    try:
        yield
    except FamulusError as error:
        if error.code != "ambiguous":
            raise
        raise FamulusError(error.problem, "Give its number, without the #, in place of the name.") from None


def _outcome(lead: str, entity: Entity) -> list[Line]:
    return [Line(f"{lead} #{entity.id}, {entity.name}: {about_entity(entity)}.")]


@in_event_loop
async def people(
    everything: Annotated[bool, typer.Option("--all", help="Also pets, places and things.")] = False,
    as_json: Json = False,
) -> None:
    """List who the facts are about."""
    async with connected() as gateway:
        found = await gateway.perform(ListEntities, kind=None if everything else "person")
        if found.entities or as_json:
            await report(gateway, found, as_json, lambda _: [entity_list(found.entities)])
        else:
            screens().err.say(f"No fact names {'anyone or anything' if everything else 'a person'} yet.")


@in_event_loop
async def merge(
    name: Who,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The one that stays.")],
    as_json: Json = False,
) -> None:
    """Make two people or things one."""
    async with connected() as gateway, _namesakes_by_number():
        entity = await gateway.perform(
            MergeEntities, entity=entity_reference(name), into=entity_reference(into)
        )
        await report(gateway, entity, as_json, lambda _: _outcome("Merged into", entity))


@in_event_loop
async def split(
    name: Who,
    facts: Annotated[list[str], typer.Argument(metavar="ID...", help="The facts about someone else.")],
    new_name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What that one is called, if not the same.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Move facts to a namesake."""
    async with connected() as gateway, _namesakes_by_number():
        entity = await gateway.perform(
            SplitEntity, entity=entity_reference(name), facts=facts, new_name=new_name
        )
        await report(gateway, entity, as_json, lambda _: _outcome("Split off as", entity))
