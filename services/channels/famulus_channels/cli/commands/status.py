import asyncio
from contextlib import suppress

from famulus_channels.cli.catalogue import new_app
from famulus_channels.cli.options import Json, in_event_loop
from famulus_channels.cli.server.connection import connected
from famulus_channels.cli.terminal.screen import screens
from famulus_channels.client.http import without_login
from famulus_channels.conversation import views
from famulus_channels.conversation.blocks import Line, Rows, Tone, facts
from famulus_channels.conversation.state import zone_named
from famulus_channels.conversation.wording import count, when
from famulus_common.contracts.health import ServiceStatus
from famulus_common.errors import FamulusError

TONES: dict[str, Tone] = {"up": "ok", "down": "failed", "disabled": "quiet"}

app = new_app()


def _remarks(service: ServiceStatus) -> str:
    remarks = [check.detail for check in service.checks if check.state != "ok"]
    if service.waiting_events:
        remarks.append(f"{count(service.waiting_events, 'event')} waiting.")
    if service.dead_letters:
        remarks.append(f"{count(service.dead_letters, 'dead letter')}.")
    return " ".join(remarks)


@app.command()
@in_event_loop
async def status(as_json: Json = False) -> None:
    """Starts nothing, and exits 1 if no server answers."""
    out, model = screens().out, None
    async with connected(start=False) as gateway:
        report, url = await gateway.status(), without_login(gateway.endpoint.url)
        with suppress(FamulusError, TimeoutError):
            model = await asyncio.wait_for(gateway.current_model(), 3)
    if as_json:
        out.json(report.model_dump(mode="json") | {"url": url, "model": model and model.model_dump()})
        return
    unfinished = f", {count(report.unfinished_turns, 'turn')} unfinished" if report.unfinished_turns else ""
    out.show(
        Line(f"Famulus {report.version} at {url}", "strong"),
        facts(
            ("Started", f"{when(report.started_at, zone_named(report.zone))} ({report.zone})"),
            ("Model", views.model_in_use(model) if model else "unknown: the agent did not answer"),
            ("Sessions", f"{report.sessions:,}{unfinished}"),
            ("Bus", report.bus),
        ),
        Line(),
        Rows([(each.name, Line(each.state, TONES[each.state]), _remarks(each)) for each in report.services]),
    )
