"""Settings: read once at start from the environment, `.env` and `config.toml`, then passed in."""

from famulus_common.settings.groups import CoreSettings, LlmSettings, MemorySettings
from famulus_common.settings.loading import Config, load_config

__all__ = ["Config", "CoreSettings", "LlmSettings", "MemorySettings", "load_config"]
