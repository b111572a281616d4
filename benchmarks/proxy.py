"""The time that `thence proxy` adds to a tool call, against the same server without it."""

import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import mcp

from benchmarks.report import Row
from benchmarks.rig import Options, Rig, fresh_rig, percentile, wait_until
from thence import ActionStep, ToolCall

_NAMESPACE = "forum"
_TEACHING_RUNS = 12
_PAUSE_SECONDS = 0.05
"""Between calls. No model asks for its next call sooner."""
_SERVER = """
import sys
from mcp.server import MCPServer

server = MCPServer("forum", log_level="ERROR")

@server.tool()
async def sign_in() -> str:
    return "welcome"

@server.tool()
async def post(text: str) -> str:
    return f"Posted {text}. " * 60

server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
"""
_Server = mcp.StdioServerParameters | str


def measure(options: Options) -> list[Row]:
    """Guarded, over HTTP as the light client is, with a lesson about the tool that is called."""
    rounds, rows = options.size(300, 40), []
    local = mcp.StdioServerParameters(command=sys.executable, args=["-c", _SERVER])
    with fresh_rig() as rig, rig.running(), rig.client(_NAMESPACE) as client, _remote() as url:
        for run in range(_TEACHING_RUNS):
            steps = [
                _called("post", "the session is anonymous"),
                *map(_called, ["sign_in", "post"]),
            ]
            client.publish(steps, run_id=f"run-{run}")
        client.sync()
        client.reflect()
        cases: list[tuple[str, _Server, list[str], float]] = [
            ("local", local, ["--", local.command, *local.args], _PAUSE_SECONDS),
            ("local, with no pause", local, ["--", local.command, *local.args], 0),
            ("remote", url, ["--url", url], _PAUSE_SECONDS),
        ]
        for name, server, words, pause in cases:
            bare, proxied = asyncio.run(_times([server, _proxy(rig, words)], rounds, pause))
            alone = percentile(bare)
            added = percentile(proxied) - alone
            rows.append(
                Row(f"Added to a call, {name}, p50", added, "ms", alone, "the call", None, 2)
            )
        client.sync()
        [posts] = client.tool_stats("post")
        if posts.total_calls != 2 * _TEACHING_RUNS + len(cases) * rounds:
            raise RuntimeError("The proxy did not record every call.")
    return rows


async def _times(servers: list[_Server], rounds: int, pause: float) -> list[list[float]]:
    """In turns of ten calls each, so that both meet the same noise."""
    times: list[list[float]] = [[], []]
    async with mcp.Client(servers[0]) as bare, mcp.Client(servers[1]) as proxied:
        if not (await proxied.call_tool("post", {"text": "Too soon"})).is_error:
            raise RuntimeError("The proxy is not guarding.")
        for host in (bare, proxied):
            await host.call_tool("sign_in")
        for turn in range(rounds // 10):
            for host, taken in zip((bare, proxied), times, strict=True):
                await asyncio.sleep(_PAUSE_SECONDS)
                for call in range(10):
                    await asyncio.sleep(pause)
                    start = time.perf_counter()
                    await host.call_tool("post", {"text": f"note {turn}.{call}"})
                    taken.append(1000 * (time.perf_counter() - start))
    return times


def _proxy(rig: Rig, server: list[str]) -> mcp.StdioServerParameters:
    env = {
        "THENCE_HOME": str(rig.settings.home),
        "THENCE_URL": rig.settings.http_url_file.read_text(),
    }
    words = ["-m", "thence", "proxy", "--namespace", _NAMESPACE, "--guard", *server]
    return mcp.StdioServerParameters(command=sys.executable, args=words, env=env)


@contextmanager
def _remote() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()

    def listens() -> bool:
        with socket.socket() as caller:
            return caller.connect_ex(address) == 0

    with subprocess.Popen([sys.executable, "-c", _SERVER, str(address[1])]) as server:
        try:
            wait_until(listens)
            yield f"http://127.0.0.1:{address[1]}/mcp"
        finally:
            server.kill()


def _called(tool: str, error: str | None = None) -> ActionStep:
    status = "error" if error else "success"
    return ActionStep(tool_calls=[ToolCall(name=tool, status=status, error=error)])
