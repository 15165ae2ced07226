"""Which server the settings point at, and what is known of it before the first call."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from pydantic import SecretStr

from famulus_common.providers import PROVIDERS, Provider, provider_at
from famulus_common.settings import Config

# Providers echo a refused key, whole or with its middle starred out.
_KEY_LIKE = re.compile(
    r"\b(?:sk-|nvapi-|AIza)[\w*.-]{6,}|(?<=Bearer )\S{8,}|(?:(?<![\w-])[\w-]+)?\*{4,}[\w-]*"
)


@dataclass(frozen=True)
class Server:
    url: str = field(repr=False)
    key: SecretStr | None
    provider: Provider | None
    may_be_ollama: bool
    # The settings to name in advice.
    url_setting: str
    key_setting: str
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def kind(self) -> str | None:
        return self.provider.name if self.provider else None

    @property
    def address(self) -> str:
        """The URL without a password or query, fit to be shown."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def title(self) -> str:
        return self.provider.title if self.provider else "The model server"

    @property
    def root(self) -> str:
        """Where a local server keeps its own API, beside the OpenAI-compatible one."""
        return self.url.removesuffix("/v1")

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            # A placeholder key such as "x" must not eat the letters of ordinary words.
            edge = r"\b" if len(secret) < 8 else ""
            text = re.sub(edge + re.escape(secret) + edge, "[key]", text)
        return _KEY_LIKE.sub("[key]", text)


def chat_server(config: Config) -> Server | None:
    llm = config.llm
    if not (llm.llm_provider or llm.llm_base_url or llm.llm_api_key):
        return None
    url = llm.llm_base_url or PROVIDERS[llm.llm_provider or "openai"].base_url
    return _server(config, "llm", url, llm.llm_api_key, llm.llm_provider)


def background_server(config: Config, chat: Server | None) -> Server | None:
    """`chat` itself unless the settings name another server or key."""
    url, key = config.llm.llm_background_base_url, config.llm.llm_background_api_key
    if url and (chat is None or url != chat.url):
        return _server(config, "llm_background", url, key, None)
    if chat and key:
        return replace(chat, key=key, key_setting=_setting_name(config, "llm_background_api_key"))
    return chat


def _server(config: Config, prefix: str, url: str, key: SecretStr | None, named: str | None) -> Server:
    guessed = provider_at(url)
    hosted = guessed is not None and not guessed.local
    return Server(
        url=url,
        key=key,
        provider=PROVIDERS[named] if named else guessed,
        # With an address of its own, "openai" often means no more than "compatible".
        may_be_ollama=not hosted and named in (None, "ollama", "openai"),
        url_setting=_setting_name(config, f"{prefix}_base_url"),
        key_setting=_setting_name(config, f"{prefix}_api_key"),
        secrets=tuple(sorted(config.secrets(), key=len, reverse=True)),
    )


def _setting_name(config: Config, key: str) -> str:
    origin = config.origins.get(key)
    if origin is None:
        return f"FAMULUS_{key.upper()}"
    return origin.name if origin.source == "environment" else f"{origin.name} in {origin.source}"
