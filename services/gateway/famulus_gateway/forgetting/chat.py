"""Answers the turns that ask to forget and that confirm it, which no agent or model sees."""

import structlog

from famulus_common.contracts.forgetting import Forgotten
from famulus_common.contracts.turns import Outcome, Remark
from famulus_common.database import Database
from famulus_common.errors import FamulusError
from famulus_gateway.forgetting.jobs import Forgetting
from famulus_gateway.forgetting.phrasing import subject_to_forget
from famulus_gateway.forgetting.wording import preview_reply, receipt_reply
from famulus_gateway.store import forgets, turns
from famulus_gateway.turns import Turns

NOTHING_TO_CONFIRM = "That request no longer stands, so nothing was erased. Ask again to see what would go."
BROKEN = "Forgetting failed; `famulus logs` shows where."

log = structlog.get_logger()


class ChatForgetting:
    def __init__(self, database: Database, turns: Turns, forgetting: Forgetting) -> None:
        self._database = database
        self._turns = turns
        self._forgetting = forgetting

    async def answer_next(self) -> None:
        await self._turns.answer_command(self._outcome)

    async def _outcome(self, row: turns.Row) -> Outcome:
        try:
            if row["command"] == turns.PREVIEW:
                return await self._preview(row)
            return await self._confirm(row)
        except FamulusError as error:
            return Outcome(status="failed", error=error.code, remarks=[Remark(text=str(error))])
        except Exception:
            log.exception("forgetting failed", turn=row["id"])
            return Outcome(status="failed", error="internal", remarks=[Remark(text=BROKEN)])

    async def _preview(self, row: turns.Row) -> Outcome:
        preview = await self._forgetting.preview(subject_to_forget(row["message"]) or "")
        return _replied(preview_reply(preview), preview)

    async def _confirm(self, row: turns.Row) -> Outcome:
        # After a crash the job may have begun, and erased the request that named its subject.
        if job := await self._database.read(forgets.begun_by, row["id"]):
            receipt = await self._forgetting.receipt(job)
        else:
            request = await self._database.read(turns.latest, row["session"], before=row["number"])
            subject = request and request["status"] == "done" and subject_to_forget(request["message"])
            if not subject:
                return Outcome(status="done", reply=NOTHING_TO_CONFIRM, author="memory")
            receipt = await self._forgetting.erase(subject, confirmed_by=row["id"])
        return _replied(receipt_reply(receipt), receipt)


def _replied(reply: str, result: Forgotten) -> Outcome:
    return Outcome(status="done", reply="\n\n".join([reply, *result.notices]), author="memory")
