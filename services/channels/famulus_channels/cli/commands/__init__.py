"""One module per command, each with a Typer `app`. `cli.catalogue` lists them."""
