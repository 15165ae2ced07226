"""The write decision: from all that was said about one subject and predicate, to what held when.

It is a pure function of the set of statements, so their order of arrival cannot matter, and taking one
away (an undo, a forgetting) needs no logic of its own.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["is", "ended", "correction"]
ALWAYS = -math.inf
# A date this much older than what was last said is taken as history, not as a loosely dated change.
LOOSE_SECONDS = 62 * 86_400
# After this long a correction must name the value that it means; otherwise it is a change.
SLIP_SECONDS = 31 * 86_400


@dataclass(frozen=True)
class Said:
    id: int
    # Equal for the same value, however it was spelt.
    value: str
    kind: Kind
    said_at: float
    since: float | None = None
    ongoing: bool = True
    # The value that a correction names as wrong.
    wrong: str | None = None


@dataclass
class Span:
    value: str
    start: float
    statements: list[int]
    end: float | None = None
    retracted: bool = False
    # The statement that ended or retracted it.
    ended_by: int | None = None
    replaced: "Span | None" = field(default=None, compare=False)


def timeline(statements: Iterable[Said], *, single: bool, constant: bool) -> list[Span]:
    starts: dict[Said, float] = {}
    retracted: dict[int, Span] = {}
    for said in sorted(
        statements, key=lambda one: (one.said_at, one.kind != "ended", one.since or 0, one.value)
    ):
        start = _start(said, starts, single, constant)
        if mistakes := _mistakes(said, list(starts), single, constant):
            began = min(starts.pop(mistake) for mistake in mistakes)
            ids = [mistake.id for mistake in mistakes]
            retracted[said.id] = Span(mistakes[0].value, began, ids, retracted=True, ended_by=said.id)
            # The right value held for as long as the wrong one was thought to.
            start = began if said.since is None else said.since
        starts[said] = start
    spans = _sweep(starts, single)
    for span in spans:
        span.replaced = next((retracted[id_] for id_ in span.statements if id_ in retracted), span.replaced)
    return [*spans, *retracted.values()]


def _start(said: Said, earlier: dict[Said, float], single: bool, constant: bool) -> float:
    if said.since is None:
        return ALWAYS if constant and said.kind != "ended" else said.said_at
    if not said.ongoing:
        return said.since
    # "We moved last month" must not come before an "I live in Ghent" of the 3rd, which it overrules.
    if said.kind == "ended":
        overruled = [start for other, start in earlier.items() if other.value == said.value]
    else:
        overruled = [start for other, start in earlier.items() if single and other.value != said.value]
    return max([said.since, *(start for start in overruled if start - said.since <= LOOSE_SECONDS)])


def _mistakes(said: Said, earlier: list[Said], single: bool, constant: bool) -> list[Said]:
    if said.kind != "correction" and not (constant and said.kind == "is" and said.since is None):
        return []
    claims = [other for other in earlier if other.kind != "ended"]
    if not single:
        return [other for other in claims if other.value == said.wrong != said.value]
    # Only the latest value can be the slip: an earlier stay in the same town was real.
    run: list[Said] = []
    for other in reversed(claims):
        if other.value == said.value or (run and other.value != run[0].value):
            break
        run.append(other)
    meant = run and (constant or run[0].value == said.wrong or said.said_at - run[-1].said_at <= SLIP_SECONDS)
    return run[::-1] if meant else []


def _sweep(starts: dict[Said, float], single: bool) -> list[Span]:
    spans: list[Span] = []
    holding: dict[str, Span] = {}
    # The sort is stable, so of two with one date the later said wins.
    for said, start in sorted(starts.items(), key=lambda item: item[1]):
        if said.kind == "ended":
            span = next((span for span in reversed(spans) if span.value == said.value), None)
            if span is None:
                # Known only by its end. It cannot overlap what is known to have held.
                end = min([start, *(other.start for other in spans if single and other.start > ALWAYS)])
                spans.append(span := Span(said.value, ALWAYS, [], end))
            elif holding.pop(said.value, None):
                span.end, span.ended_by = start, said.id
            span.statements.append(said.id)
        elif said.value in holding:
            holding[said.value].statements.append(said.id)
        else:
            span = Span(said.value, start, [said.id])
            if single and holding:
                span.replaced = holding.popitem()[1]
                span.replaced.end, span.replaced.ended_by = start, said.id
            spans.append(holding.setdefault(said.value, span))
    return spans
