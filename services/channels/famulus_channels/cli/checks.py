"""How the results of checks are shown."""

from collections.abc import Iterable

from famulus_channels.cli.terminal.screen import Screen
from famulus_channels.conversation.blocks import Line, Rows
from famulus_common.contracts.health import Check


def show_checks(screen: Screen, checks: Iterable[Check]) -> None:
    rows: list[tuple[str | Line, ...]] = []
    for check in checks:
        mark = getattr(screen.glyphs, check.state) if screen.is_terminal else check.state
        rows.append((Line(mark, check.state), check.name, check.detail))
        if check.fix and check.state != "ok":
            rows.append(("", "", Line(f"Fix: {check.fix}", "strong")))
    screen.show(Rows(rows))
