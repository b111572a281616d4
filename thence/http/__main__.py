"""`python -m thence.http`: what the local stack runs. It spares loading the command line."""

import argparse
import sys
from contextlib import suppress

from thence.http.server import serve
from thence.pipeline.settings import Settings
from thence.schemas.errors import ThenceError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m thence.http")
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", required=True, type=int)
    given = parser.parse_args()
    try:
        with suppress(KeyboardInterrupt):
            serve(Settings.load(), given.host, given.port)
    except ThenceError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
