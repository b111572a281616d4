"""The `thence` command. Results go to stdout; progress and errors go to stderr."""

import io
import os
import sys

from pydantic import ValidationError

from thence.cli.app import app
from thence.cli.output import report_error
from thence.schemas.errors import InvalidInputError, ThenceError

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # as shells report it: 128 + SIGINT


def main() -> None:
    """Run a command, and turn each expected way of failing into one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # the terminal's encoding may lack a script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(prog_name="thence")
        finally:
            _flush_results()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        sys.exit(FAILED)
    except ValidationError as error:
        report_error(str(InvalidInputError.from_validation(error, error.title)))
        sys.exit(BAD_INPUT)
    except ThenceError as error:
        report_error(str(error))
        sys.exit(BAD_INPUT if isinstance(error, InvalidInputError) else FAILED)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        report_error(f"{where}{error.strerror or error}")
        sys.exit(FAILED)


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
