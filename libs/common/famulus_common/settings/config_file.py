"""`config.toml` in the home folder."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from famulus_common.errors import BadSetting
from famulus_common.home import make_private, read_text, write_private
from famulus_common.settings.groups import GROUPS

KEYS = [key for group in GROUPS for key in group.model_fields if key != "home"]


def config_path(home: Path) -> Path:
    return home / "config.toml"


def _plain(name: str) -> str:
    return name.lower().replace(".", "_").replace("-", "_").removeprefix("famulus_")


def setting_key(name: str) -> str:
    """`FAMULUS_LLM_MODEL`, `llm.model` and `llm-model` all mean `llm_model`."""
    key = _plain(name)
    if key == "home":
        raise BadSetting("config.toml lives in the home folder and cannot move it.", "Set FAMULUS_HOME.")
    if key not in KEYS:
        close = difflib.get_close_matches(key, KEYS, n=1)
        fix = f"Did you mean {close[0]}?" if close else "docs/settings.md lists the settings."
        raise BadSetting(f"{name} is not a setting.", fix)
    return key


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _entries(path: Path) -> dict[str, Any]:
    try:
        return dict(_flatten(tomllib.loads(read_text(path)))) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise BadSetting(f"{path} is not valid TOML: {error}.", 'Write text as name = "value".') from None


def read_config_file(home: Path) -> dict[str, Any]:
    path = config_path(home)
    entries = _entries(path)
    try:
        return {setting_key(name): value for name, value in entries.items() if value != ""}
    except BadSetting as error:
        raise BadSetting(f"In {path}: {error.problem}", error.fix) from None


def update_config_file(home: Path, changes: Mapping[str, str | int | float | None]) -> None:
    """Set keys, or remove those given as None. The owner's comments and other lines are kept.

    A key to remove may be a misspelt one, if the file has it.
    """
    import tomlkit

    path = config_path(home)
    written = {_plain(name): name for name in _entries(path)}
    document = tomlkit.parse(read_text(path) if path.is_file() else "")
    for key, value in changes.items():
        name = written.get(_plain(key)) or setting_key(key)
        *parents, leaf = [name] if name in document else name.split(".")
        table: Any = document
        for parent in parents:
            table = table[parent]
        if value is None:
            table.pop(leaf, None)
        else:
            table[leaf] = value
    make_private(home)
    write_private(path, tomlkit.dumps(document))
