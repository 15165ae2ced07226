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


def setting_key(name: str) -> str:
    """`FAMULUS_LLM_MODEL`, `llm.model` and `llm-model` all mean `llm_model`."""
    key = name.lower().replace(".", "_").replace("-", "_").removeprefix("famulus_")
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


def read_config_file(home: Path) -> dict[str, Any]:
    path = config_path(home)
    if not path.is_file():
        return {}
    try:
        table = tomllib.loads(read_text(path))
        return {setting_key(name): value for name, value in _flatten(table) if value != ""}
    except tomllib.TOMLDecodeError as error:
        raise BadSetting(f"{path} is not valid TOML: {error}.", 'Write text as name = "value".') from None
    except BadSetting as error:
        raise BadSetting(f"In {path}: {error.problem}", error.fix) from None


def update_config_file(home: Path, changes: Mapping[str, str | int | float | None]) -> None:
    """Set keys, or remove those given as None. The owner's comments and other lines are kept."""
    import tomlkit

    path = config_path(home)
    read_config_file(home)
    document = tomlkit.parse(read_text(path) if path.is_file() else "")
    for key, value in changes.items():
        table: Any = document
        leaf = key
        for name, _ in list(_flatten(document)):
            if setting_key(name) == key:
                *parents, leaf = name.split(".")
                for parent in parents:
                    table = table[parent]
        if value is None:
            table.pop(leaf, None)
        else:
            table[leaf] = value
    make_private(home)
    write_private(path, tomlkit.dumps(document))
