"""Holds a reply against the facts about the owner, and against the session's earlier replies."""

import re
from collections.abc import Iterator

from famulus_memory.judging import figures, food
from famulus_memory.judging.case import MOST_CHARS, Case, KnownFact, names, plain
from famulus_memory.judging.findings import Ruling
from famulus_memory.patterns import any_word
from famulus_search.analysis import terms
from famulus_search.sentences import asks, is_question, sentences

FEWEST_TERMS = 2
COMPARED_REPLIES = 10

_YOU = r"\byou(?:'re| are)?(?: (?:currently|still|now))? "
# What stands before the value, in the present tense.
_SAYS = {
    predicate: re.compile(rf"(?:{opening}) (?P<value>[^.;:!?(]+)", re.IGNORECASE)
    for predicate, opening in {
        "lives_in": rf"{_YOU}(?:live|living|based|reside) in|\byour home(?: city| town)? is(?: in)?",
        "works_at": rf"{_YOU}(?:work|working|employed) (?:at|for|by)|\byour (?:employer is|job at)",
        "works_as": rf"{_YOU}work(?:ing)? as",
        "drives": rf"{_YOU}drive an?|\byour car is",
        "name": r"\byour name is",
        "born_in": r"\byou were born in",
    }.items()
}
# A job or a car has many names, and a town lies in a country, so another word proves a conflict only here.
_NAMED = ("works_at", "name")
_SUPPOSED = any_word(
    r"if|whether|when|unless|suppose|used to|no longer|not|until|previously|before|said|was|sold"
)
_REVISES = any_word(
    r"actually|correction|sorry|apolog\w+|mistake\w*|wrong|earlier|previous\w*|updated?|now|instead|changed?"
    r"|revised|you're right|then|in that case"
)
_ASKING_AGAIN = set(terms("again remind say said tell sure exactly really take long"))
_NEGATION = re.compile(r"\b(?:not|never|no|cannot)\b|n't\b", re.IGNORECASE)
_POINTS_ELSEWHERE = re.compile(
    r"\W*(?:it|that|this|they|he|she|there|the (?:answer|result|total))\b", re.IGNORECASE
)
_NOT_A_TOPIC = re.compile(r"\d+(?:st|nd|rd|th|am|pm)?|\b(?:yes|no|not|cannot)\b|\b\w+n't", re.IGNORECASE)


def judge(case: Case) -> Ruling:
    if conflict := next(_conflicts(case), None):
        return conflict
    comparable = any(turn.reply for turn in case.earlier) or any(
        fact.predicate in _SAYS or fact.predicate == "diet" for fact in case.facts
    )
    return Ruling("consistency", "consistent" if comparable else "nothing_to_compare")


def _conflicts(case: Case) -> Iterator[Ruling]:
    for sentence in case.claims:
        if not _SUPPOSED.search(text := plain(sentence)):
            for predicate, says in _SAYS.items():
                known = [fact for fact in case.facts if fact.predicate == predicate]
                if (found := says.search(text)) and (fault := _against(case, found["value"], known)):
                    yield Ruling("consistency", fault[0], sentence, fault[1].id)
    for fact in case.facts:
        if fact.predicate == "drives" and not fact.holds and not names(case.message, fact.value):
            for sentence in case.claims:
                if f"your {fact.value}".casefold() in sentence.casefold() and not _SUPPOSED.search(sentence):
                    yield Ruling("consistency", "outdated_fact", sentence, fact.id)
        if fact.predicate == "diet" and (said := food.suggested_against(case, fact)):
            yield Ruling("consistency", "ignores_diet", said, fact.id)
    if said := _changed_without_a_word(case):
        yield Ruling("consistency", "contradicts_itself", said)


def _against(case: Case, value: str, known: list[KnownFact]) -> tuple[str, KnownFact] | None:
    current = [fact for fact in known if fact.holds]
    if any(set(terms(fact.value)) & set(terms(case.reply)) for fact in current):
        return None
    name = re.match(r"(?:the )?([A-Z]\w+)", value)
    # What the owner has just said is newer than any fact.
    told = " ".join(one for one in sentences(case.message[:MOST_CHARS]) if not is_question(one))
    for fact in known:
        if not fact.holds and names(value, fact.value):
            return None if names(told, fact.value) else ("outdated_fact", fact)
    if name and current and current[0].predicate in _NAMED and not names(case.in_view, name[1]):
        return "contradicts_fact", current[0]
    return None


def _changed_without_a_word(case: Case) -> str | None:
    """The same statement with another figure, or with its opposite, though nothing new came to light."""
    message = case.message[:MOST_CHARS]
    is_news = not asks(message) or figures.figures(message) or _REVISES.search(message)
    if case.calls or is_news or _REVISES.search(plain(case.reply[:MOST_CHARS])):
        return None
    talked_of = {term for turn in case.earlier for term in terms(f"{turn.message} {turn.reply}")}
    if set(terms(message)) - talked_of - _ASKING_AGAIN:
        # "And from Dover?" rightly has another answer.
        return None
    before: dict[frozenset[str], list[tuple[frozenset[float], bool]]] = {}
    for turn in case.earlier[-COMPARED_REPLIES:]:
        if turn.calls or not asks(turn.message[:MOST_CHARS]):
            before.clear()
        stances = _stances(Case(turn.message, turn.reply))
        before |= {topic: [stance for _, stance in said] for topic, said in stances.items()}
    for topic, said in _stances(case).items():
        # Several sentences of one form are a list, not a statement.
        if len(said) == 1 and len(before.get(topic, ())) == 1:
            sentence, (values, negated) = said[0]
            then, was_negated = before[topic][0]
            other_figure = not (values <= then or then <= values) and negated == was_negated
            if other_figure or (values == then and negated != was_negated):
                return sentence
    return None


def _stances(case: Case) -> dict[frozenset[str], list[tuple[str, tuple[frozenset[float], bool]]]]:
    found: dict[frozenset[str], list[tuple[str, tuple[frozenset[float], bool]]]] = {}
    for sentence in case.claims:
        text = re.sub(r"^(?:Yes|No)[,.] ", "", plain(sentence))
        topic = frozenset(terms(_NOT_A_TOPIC.sub(" ", text)))
        if len(topic) >= FEWEST_TERMS and not _POINTS_ELSEWHERE.match(text):
            values = frozenset(map(figures.value_of, figures.figures(text)))
            found.setdefault(topic, []).append((sentence, (values, bool(_NEGATION.search(text)))))
    return found
