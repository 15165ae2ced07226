"""What a server says about its models: which there are, and how much context each has."""

import asyncio
import re
import time

from famulus_agent.llm.advice import explain
from famulus_agent.llm.endpoint import Endpoint
from famulus_agent.llm.errors import ModelError
from famulus_agent.llm.failures import Failure
from famulus_agent.llm.shapes import Json, as_object, as_objects

_LISTING_SECONDS = 15.0
# A turn waits for this, so it is short.
_PROBE_SECONDS = 2.0
_KEEP_LISTING_SECONDS = 600.0
_KEEP_PROBE_SECONDS = 60.0
# What is loaded comes before what the model could take.
_CONTEXT_FIELDS = ("loaded_context_length", "n_ctx", "max_model_len", "context_length", "context_window")
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|\btts\b|minilm|\bbge\b|moderation|dall-e", re.IGNORECASE)


class _Page:
    """One GET, with its answer or its failure kept for a while."""

    def __init__(self, endpoint: Endpoint, url: str, keep_seconds: float) -> None:
        self.failure: Failure | None = None
        self._endpoint = endpoint
        self._url = url
        self._keep_seconds = keep_seconds
        self._body: Json = {}
        self._expires = 0.0
        self._fetching = asyncio.Lock()

    def expire(self) -> None:
        self._expires = 0.0

    async def read(self, timeout: float = _PROBE_SECONDS) -> Json:
        """The last answer that came, which is empty if none ever did."""
        async with self._fetching:
            if time.monotonic() >= self._expires:
                try:
                    self._body, self.failure = await self._endpoint.get(self._url, timeout), None
                except Failure as failure:
                    self.failure = failure
                keep = _KEEP_PROBE_SECONDS if self.failure else self._keep_seconds
                self._expires = time.monotonic() + keep
        return self._body


class Catalog:
    def __init__(self, endpoint: Endpoint) -> None:
        server = self._server = endpoint.server
        self._listing = _Page(endpoint, "models", _KEEP_LISTING_SECONDS)
        self._ollama = _Page(endpoint, f"{server.root}/api/ps", _KEEP_PROBE_SECONDS)
        self._lmstudio = _Page(endpoint, f"{server.root}/api/v0/models", _KEEP_PROBE_SECONDS)
        self._llamacpp = _Page(endpoint, f"{server.root}/props", _KEEP_PROBE_SECONDS)
        self._may_be_ollama = server.may_be_ollama
        # Kept after Ollama unloads a model, since it will load it the same way again.
        self._ollama_contexts: dict[str, int] = {}
        self._used: set[str] = set()

    def forget(self) -> None:
        for page in (self._listing, self._ollama, self._lmstudio, self._llamacpp):
            page.expire()

    def note_use(self, model: str) -> None:
        """A local server loads a model on its first call, and only then knows its context."""
        if model not in self._used:
            self._used.add(model)
            self._ollama.expire()
            self._lmstudio.expire()

    async def models(self) -> list[str]:
        if self._listing.failure:
            self._listing.expire()
        listing = await self._listing.read(_LISTING_SECONDS)
        if self._listing.failure:
            raise explain(self._listing.failure, self._server)
        return [name for entry in as_objects(listing.get("data")) if (name := self._name(entry))]

    async def first_chat_model(self) -> str:
        for name in await self.models():
            if not _NOT_FOR_CHAT.search(name):
                return name
        self._listing.expire()
        get_one = "Get one with `ollama pull NAME`" if self._server.kind == "ollama" else "Load one"
        raise ModelError(
            f"{self._server.title} at {self._server.address} lists no chat model.",
            f"{get_one}, or name one in FAMULUS_LLM_MODEL.",
            code="model.not_found",
        )

    async def reported_context(self, model: str) -> int | None:
        if context := self._context_in(await self._listing.read(), model):
            return context
        if self._server.kind == "lmstudio":
            return self._context_in(await self._lmstudio.read(), model)
        if self._server.kind == "llamacpp":
            return _context(as_object((await self._llamacpp.read()).get("default_generation_settings")))
        return None

    async def ollama_context(self, model: str) -> int | None:
        """The context that Ollama loaded the model with; None for any other server."""
        if not self._may_be_ollama:
            return None
        running, failure = await self._ollama.read(), self._ollama.failure
        answered = failure is None or failure.kind == "garbled" or failure.status in (404, 405)
        if answered and "models" not in running:
            self._may_be_ollama = False
        for entry in as_objects(running.get("models")):
            if context := _context(entry):
                self._ollama_contexts[_untagged(str(entry.get("name") or entry.get("model")))] = context
        return self._ollama_contexts.get(_untagged(model))

    def _name(self, entry: Json) -> str:
        name = str(entry.get("id") or "")
        return name.removeprefix("models/") if self._server.kind == "gemini" else name

    def _context_in(self, listing: Json, model: str) -> int | None:
        for entry in as_objects(listing.get("data")):
            if _untagged(self._name(entry)) == _untagged(model):
                return _context(as_object(entry.get("meta")) | entry)
        return None


def _untagged(model: str) -> str:
    return model.lower().removesuffix(":latest")


def _context(entry: Json) -> int | None:
    sizes = (entry.get(field) for field in _CONTEXT_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)
