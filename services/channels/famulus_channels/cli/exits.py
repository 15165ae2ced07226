"""How the process ends: 0, 1 with the cause on stderr, 2 for wrong usage, 130 after Ctrl+C."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from famulus_channels.cli.terminal.text import prepare_streams, without_controls
from famulus_common.errors import FamulusError

INTERRUPTED = 130


class WrongUsage(FamulusError):
    code = "wrong_usage"


def run_to_exit(work: Callable[[], object]) -> None:
    prepare_streams()
    try:
        work()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except FamulusError as error:
        _fail(str(error), 2 if isinstance(error, WrongUsage) else 1)
    except OSError as error:
        # Python would try again to flush what could not be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.", 1)


def _fail(cause: str, status: int) -> NoReturn:
    with suppress(OSError):
        print(" ".join(without_controls(cause).splitlines()), file=sys.stderr)
    sys.exit(status)
