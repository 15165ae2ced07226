from typing import Annotated

import typer

from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.options import Json, in_event_loop
from famulus_channels.cli.output import report
from famulus_channels.cli.server.connection import connected
from famulus_channels.conversation.blocks import Block, Line, Rows, Tone
from famulus_common.contracts.background import UsageReport

app = new_app()


def _table(used: UsageReport) -> Rows:
    figures = [(each.calls, each.prompt_tokens, each.completion_tokens) for each in used.purposes]
    rows: list[tuple[Tone, str, list[str]]] = [("quiet", "", ["Calls", "In", "Out"])]
    for each, numbers in zip(used.purposes, figures, strict=True):
        rows.append(("plain", each.purpose, [f"{number:,}" for number in numbers]))
    rows.append(("strong", "total", [f"{sum(column):,}" for column in zip(*figures, strict=True)]))
    widths = [max(map(len, column)) for column in zip(*(cells for *_, cells in rows), strict=True)]
    return Rows(
        [[Line(text, tone) for text in (name, *map(str.rjust, cells, widths))] for tone, name, cells in rows],
        main=0,
    )


def _view(used: UsageReport) -> list[Block]:
    span = "today" if used.days == 1 else f"in the last {used.days:,} days"
    blocks: list[Block] = [Line(f"No tokens were used {span}.")]
    if used.purposes:
        blocks = [Line(f"Tokens used {span}", "strong"), Line(), _table(used), Line()]
    blocks.append(Line(f"Background work today: {used.background_today:,} of {used.daily_cap:,} tokens."))
    if used.background_today >= used.daily_cap:
        blocks.append(Line("The cap is reached, so background work waits. Chat goes on.", "warning"))
    return blocks


@app.command()
@in_event_loop
async def usage(
    days: Annotated[int, typer.Option(metavar="COUNT", min=1, max=3660, help="How far back to count.")] = 30,
    as_json: Json = False,
) -> None:
    """Background work, such as learning facts, has a daily cap. Chat has none."""
    async with connected() as gateway:
        used = await gateway.usage(days)
        await report(gateway, used, as_json, lambda _: _view(used))
