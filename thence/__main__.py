"""The `thence` command, which is also `python -m thence`."""

import sys
from importlib import import_module


def main() -> None:
    """Run a command. A coding agent waits for `thence hook` at each step, so it loads no more."""
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command == ["hook"]:
        sys.exit(import_module("thence.hooks").main(arguments))
    if command == ["proxy"]:
        sys.exit(import_module("thence.proxy").main(arguments))

    from importlib.util import find_spec

    if find_spec("thence.cli"):
        import_module("thence.cli").main()
    elif command == ["connect"]:
        sys.exit(import_module("thence.hooks.connect").main(arguments))
    else:
        sys.exit(
            "This is thence-client, whose commands are `thence connect`, `thence hook` and "
            "`thence proxy`. The others come with the package thence, in an environment of its "
            "own."
        )


if __name__ == "__main__":
    main()
