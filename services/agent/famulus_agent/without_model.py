"""What Famulus answers with no model: its memories, quoted and dated, and nothing of its own."""

from zoneinfo import ZoneInfo

from famulus_common.contracts.memory import ASSISTANT, OWNER, Hit, TurnContext
from famulus_search.sentences import asks, states

NO_MODEL = (
    "No model is set up, so Famulus stores what you say and answers by quoting it back. "
    "Run `famulus setup` to add one."
)
MOST_QUOTES = 5
QUOTE_CHARS = 400


def quote_memories(message: str, recalled: TurnContext | None, zone: ZoneInfo) -> str:
    question = asks(message)
    if recalled is None:
        return "Your message is saved in this session. Memory cannot be searched at the moment."
    if recalled.recent:
        return _listed("The last things said:", recalled.hits, zone) if recalled.hits else "No recent turns."
    # An earlier question is a fine match and no answer.
    hits = [hit for hit in recalled.hits if states(hit.text)]
    hits = ([hit for hit in hits if hit.speaker != ASSISTANT] or hits)[:MOST_QUOTES]
    if not hits:
        return "Nothing in memory matches that." if question else "Stored."
    return _listed("From memory:" if question else "Stored. Related, from memory:", hits, zone)


def _listed(heading: str, hits: list[Hit], zone: ZoneInfo) -> str:
    lines = [heading, ""]
    for hit in hits:
        text = " ".join(hit.text.split())
        quote = text if len(text) <= QUOTE_CHARS else f"{text[:QUOTE_CHARS]}..."
        speaker = {OWNER: "you", ASSISTANT: "the assistant"}.get(hit.speaker, hit.speaker)
        lines.append(f'- {hit.at.astimezone(zone):%Y-%m-%d %H:%M}, {speaker} said: "{quote}"')
    return "\n".join(lines)
