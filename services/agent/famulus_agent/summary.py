"""The rolling summary that stands for the middle of a long session."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import structlog
from pydantic import BaseModel, Field

from famulus_agent.fitting import clip, clip_turn, turn_tokens
from famulus_agent.llm import ModelClient, ModelError, count_tokens
from famulus_common.contracts.models import Spend
from famulus_common.contracts.turns import PastTurn

INSTRUCTION = (
    "You keep the running summary of a conversation between a user and an assistant. Rewrite the summary "
    "so that it also covers the new turns. Keep names, numbers, dates, decisions and open questions; add "
    'nothing that was not said. Use at most {words} words. Answer with JSON: {{"summary": "..."}}'
)
# Framing of the request, and room for the client to spell out the JSON schema.
FRAME_TOKENS = 200
FEWEST_TURN_TOKENS = 60
MOST_CALLS = 4

log = structlog.get_logger()


class _Answer(BaseModel):
    summary: str = Field(min_length=1)


@dataclass(frozen=True)
class Rolled:
    text: str
    spent: list[Spend]
    # False for a stopgap that a working model should replace.
    lasting: bool


async def roll(
    models: ModelClient, model: str, earlier: str, turns: Sequence[PastTurn], tokens: int
) -> Rolled:
    limit = await models.background_limit(model)
    tokens = min(tokens, limit // 8)
    instruction = INSTRUCTION.format(words=tokens // 2)
    room = limit - count_tokens(instruction) - 3 * tokens - FRAME_TOKENS
    text = clip(earlier, tokens)
    spent: list[Spend] = []
    if room < FEWEST_TURN_TOKENS:
        return Rolled(digest(text, turns, tokens), spent, lasting=True)
    batches = await asyncio.to_thread(_batches, turns, room)
    for position, batch in enumerate(batches):
        said = "\n".join(f"User: {turn.message}\nAssistant: {turn.reply}" for turn in batch)
        messages = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": f"Summary so far:\n{text or '(none)'}\n\nNew turns:\n{said}"},
        ]
        try:
            answer, completion = await models.ask_json(model, messages, _Answer, max_tokens=2 * tokens)
        except ModelError as error:
            log.warning("the model wrote no summary", code=error.code)
            rest = [turn for later in batches[position:] for turn in later]
            return Rolled(digest(text, rest, tokens), spent, lasting=error.code == "model.bad_output")
        text = clip(answer.summary.strip(), tokens)
        spent.append(Spend(purpose="summary", model=completion.model, **dict(completion.usage)))
    return Rolled(text, spent, lasting=True)


def digest(earlier: str, turns: Sequence[PastTurn], tokens: int) -> str:
    """With no usable model, the opening of each thing the owner said."""
    lines = [f"User said: {' '.join(turn.message[:160].split())}" for turn in turns]
    return clip("\n".join([clip(earlier, tokens // 2), *lines]).strip(), tokens)


def _batches(turns: Sequence[PastTurn], room: int) -> list[list[PastTurn]]:
    share = min(room, max(room * (MOST_CALLS - 1) // len(turns), FEWEST_TURN_TOKENS))
    batches: list[list[PastTurn]] = []
    left = 0
    for turn in (clip_turn(turn, share) for turn in turns):
        if turn_tokens(turn) > left:
            batches.append([])
            left = room
        batches[-1].append(turn)
        left -= turn_tokens(turn)
    return batches[-MOST_CALLS:]
