"""A server that the proxy starts, and talks to over its standard input and output."""

import os
import shutil
import subprocess
from collections.abc import Callable
from typing import get_args

from pydantic import SecretStr

from thence.pipeline.settings import Settings
from thence.proxy.messages import LineWriter
from thence.schemas.errors import InvalidInputError

_SECRETS = {
    f"THENCE_{name.upper()}"
    for name, field in Settings.model_fields.items()
    if SecretStr in get_args(field.annotation)
}
"""A host gives the proxy and the server one environment. These are meant for the proxy alone."""
_SIGNALLED = 128


class LocalServer:
    """It is ended as the host would have ended it, and its exit code becomes the proxy's."""

    def __init__(self, command: list[str]) -> None:
        program, *arguments = command
        env = {name: value for name, value in os.environ.items() if name.upper() not in _SECRETS}
        try:
            self._process = subprocess.Popen(
                [shutil.which(program) or program, *arguments],  # on Windows, npx is npx.cmd
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=env,
            )
        except OSError as error:
            raise InvalidInputError(f"{program!r} cannot be started: {error.strerror}") from None
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._input, self._output = self._process.stdin, self._process.stdout
        self._writer = LineWriter(self._input.fileno())

    def send(self, line: bytes) -> None:
        self._writer.write(line)

    def hang_up(self) -> None:
        self._input.close()

    def interrupt(self, number: int) -> None:
        self._process.send_signal(number)

    def serve(self, deliver: Callable[[bytes], None]) -> int:
        for line in self._output:
            deliver(line)
        code = self._process.wait()
        return code if code >= 0 else _SIGNALLED - code
