"""Presets for the model providers that Famulus knows by name."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    name: str
    title: str
    base_url: str
    # None where the server decides: the first model it lists is used.
    default_model: str | None = None
    # Where a key is made; None for a server on the owner's own machine.
    keys_at: str | None = None

    @property
    def local(self) -> bool:
        return self.keys_at is None


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider("ollama", "Ollama", "http://127.0.0.1:11434/v1"),
        Provider("lmstudio", "LM Studio", "http://127.0.0.1:1234/v1"),
        Provider("llamacpp", "llama.cpp", "http://127.0.0.1:8080/v1"),
        Provider(
            "nvidia",
            "NVIDIA NIM",
            "https://integrate.api.nvidia.com/v1",
            "openai/gpt-oss-20b",
            "https://build.nvidia.com",
        ),
        Provider(
            "openai",
            "OpenAI",
            "https://api.openai.com/v1",
            "gpt-6-luna",
            "https://platform.openai.com/api-keys",
        ),
        Provider(
            "openrouter",
            "OpenRouter",
            "https://openrouter.ai/api/v1",
            "openrouter/auto",
            "https://openrouter.ai/keys",
        ),
        Provider(
            "gemini",
            "Gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "gemini-flash-latest",
            "https://aistudio.google.com/apikey",
        ),
    )
}


def provider_at(base_url: str) -> Provider | None:
    """The preset that an address belongs to: hosted ones by host, local ones by port."""
    address = urlsplit(base_url)
    for provider in PROVIDERS.values():
        preset = urlsplit(provider.base_url)
        if (address.port == preset.port) if provider.local else (address.hostname == preset.hostname):
            return provider
    return None
