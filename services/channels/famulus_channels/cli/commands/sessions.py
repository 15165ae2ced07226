from typing import Annotated

import typer

from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.exits import WrongUsage
from famulus_channels.cli.options import Json, in_event_loop
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal.screen import screens
from famulus_channels.conversation import views
from famulus_channels.conversation.state import server_zone

app = new_app()


@app.command()
@in_event_loop
async def sessions(
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Those that have these words.")] = None,
    show: Annotated[int | None, typer.Option(metavar="N", help="Print session number N.")] = None,
    limit: Annotated[int, typer.Option(metavar="COUNT", min=1, max=1000, help="The most to list.")] = 20,
    as_json: Json = False,
) -> None:
    """The newest come first. `famulus chat --resume N` carries one on."""
    if search is not None and show is not None:
        raise WrongUsage("Give --search or --show, not both.")
    screen = screens()
    async with connected() as gateway:
        screen.out.wants_emoji = (await gateway.preferences()).emoji
        if show is not None:
            session = await gateway.session(str(show))
            if as_json:
                screen.out.json(session)
            else:
                heading = views.session_heading(session, await server_zone(gateway))
                screen.out.show(*heading, *views.transcript(session.messages))
            return
        found = await gateway.sessions(search=search, limit=limit)
        if as_json:
            screen.out.json(found)
        elif found.sessions:
            screen.out.show(views.session_list(found.sessions, await server_zone(gateway)))
        else:
            screen.err.say("No session matches." if search else "No sessions yet.")
