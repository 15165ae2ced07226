import sys
from typing import Annotated

import typer

from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.exits import INTERRUPTED, WrongUsage
from famulus_channels.cli.options import Json, Model, System, in_event_loop
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal import stdin
from famulus_channels.cli.terminal.screen import Screen, screens
from famulus_channels.cli.turn import TurnRunner

# A parent program may leave a pipe open with no intent of writing to it.
PIPE_SECONDS = 1.0

app = new_app()


def _message(words: list[str], err: Screen) -> str:
    dash = "-" in words[:1] + words[-1:]
    text = " ".join(word for word in words if not (dash and word == "-"))
    piped = ""
    if dash or (not sys.stdin.isatty() and (not words or stdin.has_input(PIPE_SECONDS))):
        piped = stdin.read_all().rstrip().lstrip("\n")
    elif text and not sys.stdin.isatty():
        err.hint("Nothing came on stdin, so it was left out. End the command with - to wait for it.")
    message = "\n\n".join(part for part in (text, piped) if part.strip())
    if not message:
        raise WrongUsage("The message is empty.", 'Try `famulus ask "your question"`, or pipe text in.')
    return message


@app.command()
@in_event_loop
async def ask(
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT", hidden=True)] = None,
    model: Model = None,
    system: System = None,
    as_json: Json = False,
) -> None:
    """One turn in a new session. Text that is piped in is added after TEXT; a final - waits for it."""
    screen = screens()
    message = _message(words or [], screen.err)
    async with connected() as gateway:
        preferences = await gateway.preferences()
        screen.out.wants_emoji = screen.err.wants_emoji = preferences.emoji
        runner = TurnRunner(gateway, screen, stream=preferences.stream, print_reply=not as_json)
        turn = await runner.run(gateway.chat(message, model=model, system=system))
    if as_json:
        screen.out.json(turn)
    if turn.status != "done":
        raise typer.Exit(INTERRUPTED if runner.interrupted else 1)
