"""From settings to a gateway that answers."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from famulus_channels.cli.server import process
from famulus_channels.cli.server.record import StartRecord, has_model, read_record, remove_history_file
from famulus_channels.cli.terminal.live import waiting
from famulus_channels.cli.terminal.screen import screens
from famulus_channels.client.gateway import Endpoint, Gateway
from famulus_channels.client.http import Unreachable, is_loopback, is_ready, who_listens, without_login
from famulus_common.errors import BadSetting
from famulus_common.home import read_text, token_path
from famulus_common.settings import Config, load_config


def settings() -> Config:
    try:
        return load_config()
    except BadSetting as error:
        if error.fix or " in config.toml " not in error.problem:
            raise
        key = error.problem.split()[0]
        raise BadSetting(error.problem, f"Mend it with `famulus config set {key} VALUE`.") from None


def running_record(config: Config) -> StartRecord | None:
    """Of the embedded server that this shell talks to, if one runs."""
    pid = None if config.core.url else process.server_pid(config.core.home)
    return read_record(config.core.home, pid) if pid else None


def _token(config: Config, url: str, *, own: bool) -> str:
    path = token_path(config.core.home)
    if config.core.token:
        return config.core.token.get_secret_value()
    # This home's token stays on this machine.
    if (own or is_loopback(url)) and path.is_file():
        token = read_text(path).strip()
        if token and token.isascii() and token.isprintable():
            return token
    raise BadSetting(
        f"The server at {without_login(url)} needs a token.",
        "Set FAMULUS_TOKEN to the one it was started with, or to the text of gateway/token in its home.",
    )


async def locate(config: Config) -> Endpoint:
    """A server that is running now, and is known to be Famulus."""
    core = config.core
    own_url = process.server_url(core.home)
    url = core.url or own_url or core.gateway_url
    own, direct, shown = url == own_url, not core.url or url == own_url, without_login(url)
    # Without a token of its own, a client has no business with a server on another home.
    listener = await who_listens(url, direct=direct) if core.url or own or core.token else "nobody"
    if listener == "famulus":
        return Endpoint(url, _token(config, url, own=own), direct)
    if core.url and listener == "stranger":
        raise BadSetting(f"What answers at {shown} is not Famulus.", "Check FAMULUS_URL.")
    if core.url:
        raise Unreachable(f"No server answers at {shown}.", "Start it there, or check FAMULUS_URL.")
    if pid := process.server_pid(core.home):
        raise Unreachable(f"The server (process {pid}) does not answer.", "See `famulus logs`.")
    raise Unreachable("The server is not running.", "`famulus` or `famulus up` starts it.")


async def locate_or_start(config: Config) -> Endpoint:
    if config.core.url:
        return await locate(config)
    try:
        endpoint = await locate(config)
        # A gateway that runs apart from its agent is of use before it is ready.
        if running_record(config) is None or await is_ready(endpoint.url):
            return endpoint
    except Unreachable:
        pass
    async with waiting(screens().err, "Starting Famulus"), process.sole_starter(config.core.home):
        await process.start(config.core.home)
    return await locate(config)


async def restart(config: Config, stale: StartRecord) -> None:
    """Give a background server this shell's settings."""
    home, err = config.core.home, screens().err
    async with waiting(err, "Restarting Famulus"), process.sole_starter(home):
        pid = process.server_pid(home)
        # Another client may have done it in the meantime.
        if pid and read_record(home, pid) == stale:
            await process.stop(home, pid)
        await process.start(home)
    if lost := [name for key, name in stale.from_shell.items() if key not in config.origins]:
        err.warn(f"The server no longer has {', '.join(lost)}, which another shell had started it with.")


async def apply_settings(config: Config) -> str:
    """Bring a running server in line with a changed config.toml. Returns what the owner should know."""
    record = running_record(config)
    if config.core.url:
        return f"The server at {without_login(config.core.url)} has its own settings, which are unchanged."
    if record and record.background:
        await restart(config, record)
        return "The server was restarted to use it."
    if pid := process.server_pid(config.core.home):
        return f"Restart the server (process {pid}) for this to take effect."
    return ""


async def _reconcile(config: Config) -> None:
    record = running_record(config)
    differing = record.differences(config) if record else []
    if record and record.background and has_model(config) and not record.has_model:
        await restart(config, record)
    elif record and differing:
        fix = "Run `famulus down`, and the next command starts it afresh."
        screens().err.warn(
            f"The running server was started with other settings ({', '.join(differing)}) and still uses "
            f"those. {fix if record.background else 'Restart it to change them.'}"
        )


@asynccontextmanager
async def connected(*, start: bool = True, config: Config | None = None) -> AsyncIterator[Gateway]:
    config = config or settings()
    remove_history_file(config.core.home)
    if start:
        await _reconcile(config)
    endpoint = await (locate_or_start(config) if start else locate(config))
    async with aclosing(Gateway(endpoint, partial(locate, config))) as gateway:
        yield gateway
