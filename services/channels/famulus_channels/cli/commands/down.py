from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.options import in_event_loop
from famulus_channels.cli.server import process
from famulus_channels.cli.terminal.live import waiting
from famulus_channels.cli.terminal.screen import screens
from famulus_common.settings.loading import home_folder

app = new_app()


@app.command()
@in_event_loop
async def down() -> None:
    """Stops the server on this home folder, and waits until it has gone."""
    home, screen = home_folder(), screens()
    pid = process.server_pid(home)
    if pid:
        async with waiting(screen.err, "Stopping Famulus"):
            await process.stop(home, pid)
    screen.out.say("The server has stopped." if pid else "The server is not running.")
