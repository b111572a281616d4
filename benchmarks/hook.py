"""How long a coding agent waits for `thence hook`, against the start of a bare interpreter."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.report import Row
from benchmarks.rig import Options, fresh_rig, percentile
from thence import ActionStep, TaskStep, ToolCall

_NAMESPACE = "project"
_TEACHING_RUNS = 12


def measure(options: Options) -> list[Row]:
    """Each call is a new process, late in a long conversation, with a lesson about the shell."""
    rounds, earlier = options.size(60, 10), options.size(500, 50)
    command = [str(Path(sys.executable).with_name("thence")), "hook", "-n", _NAMESPACE]
    with fresh_rig() as rig, rig.running(), rig.client(_NAMESPACE) as client:
        for run in range(_TEACHING_RUNS):
            steps = [_ran("make lint", "Exit code 2\nNo rule to make target"), _ran("just lint")]
            client.publish([TaskStep(task=f"Tidy module {run}"), *steps], run_id=f"run-{run}")
        client.publish([_ran(f"cat file-{n}") for n in range(earlier)], run_id="long")
        client.sync()
        client.reflect()
        env = {"THENCE_HOME": str(rig.settings.home), "HOME": str(rig.settings.home)}

        def timed(words: list[str], name: str = "", call: int = 0) -> float:
            event = {"hook_event_name": name, "session_id": "long", "tool_use_id": f"call-{call}"}
            given = json.dumps(
                event | {"tool_name": "Bash", "tool_input": {"command": f"ls {call}"}}
            )
            start = time.perf_counter()
            subprocess.run(words, input=given.encode(), env=env, capture_output=True, check=True)
            return time.perf_counter() - start

        timed(command, "PreToolUse")  # the server loads its part, and reads the run
        samples = [
            (
                timed([sys.executable, "-c", "pass"]),
                timed(command, "PreToolUse", call),
                timed(command, "PostToolUse", call),
            )
            for call in range(rounds)
        ]
        client.sync()
        if len(client.events("long")) != earlier + rounds:  # a hook that fails is silent, and quick
            raise RuntimeError("The hook did not record every call.")
    bare, before, after = (1000 * percentile(list(column)) for column in zip(*samples, strict=True))
    return [
        Row(
            f"thence hook {when}, p50", took, "ms", bare, "python -c pass", at_most=5, relative=True
        )
        for when, took in (("before a call", before), ("after a call", after))
    ]


def _ran(command: str, error: str | None = None) -> ActionStep:
    status = "error" if error else "success"
    call = ToolCall(name="Bash", arguments={"command": command}, status=status, error=error)
    return ActionStep(tool_calls=[call])
