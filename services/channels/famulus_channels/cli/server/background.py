"""The program that a client starts when no server runs."""

from famulus_channels.cli.exits import run_to_exit
from famulus_channels.cli.server.record import recording
from famulus_common.host import serve
from famulus_common.settings import load_config


def _serve() -> None:
    config = load_config()
    with recording(config, background=True):
        serve(config, None, console=False)


if __name__ == "__main__":
    run_to_exit(_serve)
