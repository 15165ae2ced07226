"""What can be told about a message from its wording alone. Stored with it, so a change needs a migration."""

from enum import IntFlag

from famulus_search.sentences import is_question, sentences

LOOKED_AT_CHARS = 4000


class Trait(IntFlag):
    ASKS = 1
    STATES = 2


def traits_of(text: str) -> Trait:
    found = Trait(0)
    for sentence in sentences(text[:LOOKED_AT_CHARS]):
        found |= Trait.ASKS if is_question(sentence) else Trait.STATES
    return found
