"""Errors meant for a person: each says what happened and what to do next."""


class FamulusError(Exception):
    """Crosses the bus and HTTP unchanged, so it must hold no secret."""

    code = "internal"
    status = 500

    def __init__(
        self, problem: str, fix: str = "", *, code: str | None = None, status: int | None = None
    ) -> None:
        super().__init__(f"{problem} {fix}".strip())
        self.problem = problem
        self.fix = fix
        self.code = code or self.code
        self.status = status or self.status


class BadSetting(FamulusError):
    code = "bad_setting"


class Invalid(FamulusError):
    code = "invalid"
    status = 422


class NotFound(FamulusError):
    code = "not_found"
    status = 404


class Conflict(FamulusError):
    code = "conflict"
    status = 409


class Unavailable(FamulusError):
    """Something this depends on is not running, or did not answer in time."""

    code = "unavailable"
    status = 503
