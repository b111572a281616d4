"""Prints each figure beside its baseline from the same run. See docs/benchmarks.md."""

import argparse
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    agents,
    capture,
    changes,
    changing,
    checking,
    figures,
    footprint,
    graph_questions,
    hook,
    lessons,
    natural,
    neighbours,
    proxy,
    publishing,
    quotations,
    reasoning,
    redaction,
    retrieval,
    scale,
    size,
    users,
    work,
)
from benchmarks.chat_model import Model
from benchmarks.report import Row, show
from benchmarks.rig import Options, progress
from thence.schemas.errors import ThenceError

GROUPS: dict[str, Callable[[Options], list[Row]]] = {
    "agents": agents.measure,
    "lessons": lessons.measure,
    "checking": checking.measure,
    "changing": changing.measure,
    "retrieval": retrieval.measure,
    "graph": partial(reasoning.on_a_stack, graph_questions.measure),
    "figures": partial(reasoning.on_a_stack, figures.measure),
    "work": partial(reasoning.on_a_stack, work.measure),
    "changes": partial(reasoning.on_a_stack, changes.measure),
    "quotations": quotations.measure,
    "natural": natural.measure,
    "checks": reasoning.checks,
    "redaction": redaction.measure,
    "capture": capture.measure,
    "hook": hook.measure,
    "proxy": proxy.measure,
    "users": users.measure,
    "publishing": publishing.measure,
    "neighbours": neighbours.measure,
    "scale": scale.measure,
    "size": size.measure,
    "footprint": footprint.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public data sets")
    parser.add_argument("--only", nargs="+", choices=list(GROUPS))
    parser.add_argument("--quick", action="store_true", help="small sizes: a trial, not a result")
    parser.add_argument("--no-mem0", action="store_true", help="leave out the mem0 baselines")
    parser.add_argument("--model-url", help="a Chat Completions API, up to its /v1")
    parser.add_argument("--model", default="small", help="the name of the model there")
    replies = Path.home() / ".cache" / "thence-benchmarks" / "replies"
    parser.add_argument("--replies", type=Path, default=replies, help="keeps the model's replies")
    arguments = parser.parse_args()
    url = arguments.model_url
    model = Model(url, arguments.model, arguments.replies) if url else None
    options = Options(arguments.data, arguments.quick, not arguments.no_mem0, model)

    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    failed = False
    for name in arguments.only or [group for group in GROUPS if model or group != "agents"]:
        print(f"Measuring {name}", file=sys.stderr, flush=True)
        start = time.monotonic()
        try:
            show(f"{name} (quick: not a result)" if options.quick else name, GROUPS[name](options))
        except (ThenceError, OSError, subprocess.CalledProcessError) as error:
            print(f"{name} could not be measured: {error}", file=sys.stderr)
            failed = True
        progress(f"{name} took {time.monotonic() - start:.0f} s")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
