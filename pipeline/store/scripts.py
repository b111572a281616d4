"""Runs the Lua scripts in `lua/`."""

import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from redis.exceptions import NoScriptError

from thence.pipeline.store.connection import Redis

EVEN_IF_FULL = "allow-oom"


@cache
def _load(name: str, flags: str) -> tuple[str, str]:
    source = (files(__package__) / "lua" / f"{name}.lua").read_text()
    if not source.startswith("#!"):
        # With this line, Redis refuses a script that it could not finish (no memory, no disk)
        # before the first command rather than half-way through.
        source = f"#!lua flags={flags}\n{source}"
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


def run(
    redis: Redis, name: str, keys: Sequence[str], args: Sequence[Any], *, flags: str = EVEN_IF_FULL
) -> Any:
    """Run `lua/<name>.lua`. `flags` are Redis's script flags, such as `no-writes`."""
    source, sha = _load(name, flags)
    try:
        return redis.execute_command("EVALSHA", sha, len(keys), *keys, *args)
    except NoScriptError:
        return redis.execute_command("EVAL", source, len(keys), *keys, *args)
