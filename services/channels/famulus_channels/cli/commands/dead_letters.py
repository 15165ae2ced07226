from typing import Annotated

import typer

from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.options import Json, in_event_loop
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal.screen import screens
from famulus_channels.conversation.blocks import Excerpt
from famulus_channels.conversation.state import server_zone
from famulus_channels.conversation.wording import count, when
from famulus_common.errors import NotFound

app = new_app()


@app.command()
@in_event_loop
async def dead_letters(
    retry: Annotated[str | None, typer.Option(metavar="ID", help="Deliver this one again.")] = None,
    as_json: Json = False,
) -> None:
    """A dead letter is an event that a service kept failing to handle."""
    screen = screens()
    async with connected() as gateway:
        listing = await gateway.dead_letters()
        letters = {letter.id: letter for letter in listing.dead_letters}
        if retry is not None:
            if retry not in letters:
                raise NotFound(f"There is no dead letter {retry}.", "`famulus dead-letters` lists them.")
            await gateway.retry_dead_letter(letters[retry].service, retry)
            if as_json:
                screen.out.json({"retried": retry})
            else:
                screen.out.say(f"{retry} is being delivered again.")
        elif as_json:
            screen.out.json(listing)
        elif letters:
            zone = await server_zone(gateway)
            for name, letter in letters.items():
                history = f"{count(letter.failures, 'failure')}, {when(letter.at, zone)}"
                screen.out.show(
                    Excerpt(name, letter.error, f"{letter.event} for {letter.consumer}, {history}")
                )
        else:
            screen.err.say("There are no dead letters.")
