"""When a failed call is worth another try, and how long to wait for it."""

import math
import random

from famulus_agent.llm.failures import Failure
from famulus_agent.llm.shapes import Listener

_MOST_SECONDS_IN_ALL = 60.0
_LONGEST_OWN_WAIT = 8.0


class Backoff:
    """A stamina backoff hook for one call, which tells the listener of each wait."""

    def __init__(self, retries: int, listener: Listener) -> None:
        self._retries = retries
        self._listener = listener
        self._waits: list[float] = []

    def __call__(self, error: BaseException) -> bool | float:
        if not isinstance(error, Failure) or not error.transient or len(self._waits) >= self._retries:
            return False
        limited = error.status == 429
        wait = error.retry_after
        if wait is None:
            # A rate limit needs time to lift, while a server that is down should be reported soon.
            first = 1.0 if limited else 0.25
            wait = min(first * 2 ** len(self._waits), _LONGEST_OWN_WAIT) * random.uniform(0.8, 1.0)
        if sum(self._waits) + wait > _MOST_SECONDS_IN_ALL:
            return False
        self._waits.append(wait)
        reason = "rate limited" if limited else "the model did not answer"
        self._listener.waiting(f"{reason}, trying again in {math.ceil(wait)} s")
        return float(wait)
