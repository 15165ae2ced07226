import json
from typing import Annotated

import typer

from famulus_channels.cli.catalogue import new_app
from famulus_common.version import VERSION

app = new_app()


# Has its own --json, as importing `cli.options` would make it slow.
@app.command()
def version(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    print(json.dumps({"version": VERSION}) if as_json else f"famulus {VERSION}", flush=True)
