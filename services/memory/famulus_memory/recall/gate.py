"""Decides whether a turn gets memories at all."""

from famulus_common.contracts.memory import Gate
from famulus_memory.recall.ranking import Ranking

CLOSE_ENOUGH = 0.35


def judge(ranking: Ranking) -> Gate:
    if ranking.closeness is not None and ranking.closeness >= CLOSE_ENOUGH:
        return Gate(open=True, reason=f"a memory is close in meaning ({ranking.closeness:.2f})")
    if ranking.coverage >= 0.5:
        return Gate(open=True, reason="a memory has the message's words")
    return Gate(open=False, reason="nothing in memory is about this")
