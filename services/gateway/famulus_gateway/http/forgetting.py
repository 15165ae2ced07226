"""The route that forgets."""

from fastapi import APIRouter, Response

from famulus_common.contracts.forgetting import ForgetRequest, Forgotten
from famulus_gateway.forgetting.jobs import Forgetting

WAITING = {"model": Forgotten, "description": "Erased, except in the services named in `waiting_for`."}


def add_forget_route(router: APIRouter, forgetting: Forgetting) -> None:
    @router.post("/memory/forget", responses={202: WAITING})
    async def forget(body: ForgetRequest, response: Response) -> Forgotten:
        """Show what would be erased or, with `confirm`, erase every sentence about it from every service."""
        if not body.confirm:
            return await forgetting.preview(body.about)
        receipt = await forgetting.erase(body.about)
        if receipt.waiting_for:
            response.status_code = 202
        return receipt
