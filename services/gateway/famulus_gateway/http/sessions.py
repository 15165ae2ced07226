"""Routes for stored sessions and the owner's preferences."""

from typing import Annotated

from fastapi import APIRouter, Query

from famulus_common.contracts.chat import (
    History,
    Preferences,
    Session,
    SessionChange,
    Sessions,
    SessionSummary,
)
from famulus_common.database import Database
from famulus_gateway.store import preferences, sessions


def add_session_routes(router: APIRouter, database: Database) -> None:
    @router.get("/sessions")
    async def list_sessions(
        search: Annotated[
            str | None, Query(max_length=1000, description="Words that must all occur.")
        ] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    ) -> Sessions:
        """Sessions, the most recently used first."""
        return Sessions(sessions=await database.read(sessions.newest, search, limit, offset))

    @router.get("/sessions/{id}")
    async def get_session(id: str) -> Session:
        """A session with its messages."""
        return await database.read(sessions.transcript, id)

    @router.patch("/sessions/{id}")
    async def change_session(id: str, body: SessionChange) -> SessionSummary:
        """Change a session's title, model or system prompt."""
        await database.write(sessions.change, id, body)
        return await database.read(sessions.summary, id)

    @router.get("/history")
    async def history(limit: Annotated[int, Query(ge=1, le=10_000)] = 200) -> History:
        """The owner's latest chat messages in all sessions, newest first."""
        return History(messages=await database.read(sessions.latest_messages, limit))

    @router.get("/preferences")
    async def get_preferences() -> Preferences:
        """The owner's preferences."""
        return await database.read(preferences.read)

    @router.patch("/preferences")
    async def change_preferences(body: Preferences) -> Preferences:
        """Change the preferences that are sent, and no others."""
        return await database.write(preferences.change, body)
