"""Keeps the secrets of earlier turns out of what the model is sent."""

from famulus_common.contracts.turns import Grant
from famulus_common.secrets import find_secrets, masked


def without_past_secrets(grant: Grant) -> tuple[Grant, set[str]]:
    """Also gives the values, since a text that repeats one need not call it a secret."""
    texts = [text for turn in grant.history for text in (turn.message, turn.reply)]
    secrets = {secret for text in texts for secret in find_secrets(text)}
    if not secrets:
        return grant, secrets
    history = [
        turn.model_copy(
            update={"message": masked(turn.message, secrets), "reply": masked(turn.reply, secrets)}
        )
        for turn in grant.history
    ]
    return grant.model_copy(update={"history": history}), secrets
