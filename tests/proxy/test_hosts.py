"""The MCP SDK's client, through the real command, to a local server and to a remote one."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import mcp
import psutil
import pytest
from mcp_types import CreateMessageResult, ElicitResult, TextContent

from tests.client.test_typescript import RULES
from tests.proxy import forum
from tests.proxy.hosting import PROXY, calls_in, hosted, proxied, said
from tests.stack import RedisServer, free_port
from thence import Client, Settings
from thence.proxy import main

ECHO = [sys.executable, "-c", "import os\nwhile piece := os.read(0, 99999): os.write(1, piece)"]


async def agree(context, params):
    return ElicitResult(action="accept", content={"agreed": True})


async def write_a_title(context, params):
    words = TextContent(type="text", text="Harvest")
    return CreateMessageResult(role="assistant", content=words, model="scripted")


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("place", ["local", "remote"])
def test_everything_passes_both_ways_and_the_calls_make_one_run(place, mode, stack, client):
    async def talk(*server):
        started = proxied("-n", client.namespace, "--user", "ann", "--guard", *server, **stack.env)
        answers = {"elicitation_callback": agree, "sampling_callback": write_a_title}
        async with mcp.Client(started, mode=mode, **answers) as host:
            assert (host.protocol_version >= "2026") == (mode == "auto")
            assert (await host.list_tools()).tools[0].description == "Post a text."
            assert (await host.read_resource("forum://rules")).contents[0].text == "Be kind"
            prompt = await host.get_prompt("greet", {"name": "Zoë"})
            assert prompt.messages[0].content.text == "Greet Zoë"
            assert said(await host.call_tool("post", {"text": "Hi", "board": "日本"})) == "日本: Hi"
            assert (await host.call_tool("post", {"text": "", "board": "news"})).is_error
            assert said(await host.call_tool("delete")) == "agreed: True"
            assert said(await host.call_tool("title")) == "Harvest"

            async def give_up(*_):
                waiting.cancel()

            waiting = asyncio.create_task(host.call_tool("wait", progress_callback=give_up))
            await asyncio.wait([waiting])
            assert said(await host.call_tool("was_cancelled")) == "True"

    with ExitStack() as hosting:
        server = ["--", sys.executable, forum.__file__]
        if place == "remote":
            server = ["--url", hosting.enter_context(hosted(forum.forum().streamable_http_app()))]
        asyncio.run(talk(*server))

    assert calls_in(client) == [
        ("post", "success", "日本: Hi"),
        ("post", "error", "Error executing tool post: the text is empty"),
        ("delete", "success", "agreed: True"),
        ("title", "success", "Harvest"),
        ("wait", "unknown", None),
        ("was_cancelled", "success", "True"),
    ]
    assert client.runs()[0].user_id == "ann"


def test_with_thence_down_it_is_a_plain_pipe_whatever_the_bytes(tmp_path):
    sent = b"".join(
        [
            b'{ "id":1, "method":"x/unknown", "params":{"n":1.10, "s":"\\ud800"} }\r\n',
            b'{"id":2,"method":"tools/call","params":{"name":"a","arguments":{"b":"\xff\\u0000"}}}\n',
            b'{"id":2,"result":{"content":7,"isError":true}}\n',
            b'{"id":3,"method":"tools/list"}\n{"id":3,"result":{"tools":[{"name":"a"}, 5]}}\n',
            b'{"id":[],"method":"tools/call"}\n{"id":4,"method":"tools/call","params":[]}\n',
            b"not JSON\n\n[1]\n" + b"[" * 100_000 + b"\n",
            b'{"method":"large","params":"' + b"x" * 3_000_000 + b'"}\nno end of line',
        ]
    )
    env = {"THENCE_URL": f"http://127.0.0.1:{free_port()}", "THENCE_HOME": str(tmp_path)}
    ran = subprocess.run(
        [*PROXY, "--guard", "--", *ECHO], input=sent, capture_output=True, env=os.environ | env
    )
    assert (ran.returncode, ran.stdout) == (0, sent)
    assert b"Traceback" not in ran.stderr
    assert [b'"error"' in file.read_bytes() for file in tmp_path.glob("spool/*/*.jsonl")] == [True]


def test_rules_hold_from_a_file_with_no_stack_and_a_block_from_a_stack_that_is_down(tmp_path):
    def mail(*options, **env):
        """What the host gets for each of five calls. The server sends back those that reach it."""
        to = ["eve@else.where", "eve@else.where", "bo@example.com"]
        calls = [{"name": "send_mail", "arguments": {"to": each}} for each in to]
        calls += [{"name": "archive"}] * 2
        lines = [{"id": n, "method": "tools/call", "params": each} for n, each in enumerate(calls)]
        ran = subprocess.run(
            [*PROXY, *options, "--", *ECHO],
            input="".join(json.dumps(line) + "\n" for line in lines).encode(),
            capture_output=True,
            env=os.environ | {"THENCE_HOME": str(tmp_path)} | env,
        )
        got = sorted(map(json.loads, ran.stdout.splitlines()), key=lambda each: each["id"])
        assert "Mail only colleagues." in got[0]["result"]["content"][0]["text"]
        return ["ran" if "method" in each else "stopped" for each in got]

    assert mail("--rules", RULES) == ["stopped", "stopped", "ran", "stopped", "ran"]

    redis = RedisServer(tmp_path / "own-redis").start()
    try:
        with Client(url=redis.url, settings=Settings(home=tmp_path)) as operator:
            operator.apply_rules(RULES)
    finally:
        redis.kill()
    assert mail("--guard", THENCE_REDIS_URL=redis.url) == ["stopped", "stopped", *["ran"] * 3]


def test_the_server_keeps_its_arguments_errors_and_exit_code_and_gets_no_key():
    script = (
        "import os, sys; print(os.getenv('THENCE_API_KEY'), sys.argv[1:], file=sys.stderr); exit(7)"
    )
    command = [*PROXY, "--", sys.executable, "-c", script, "--guard", "--", "-h"]
    env = os.environ | {"THENCE_API_KEY": "a-key"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=env) as proxy:
        assert proxy.wait() == 7
        assert proxy.stderr.read() == b"None ['--guard', '--', '-h']\n"


def test_a_projects_env_file_cannot_point_it_elsewhere(tmp_path, monkeypatch, capsys):
    (tmp_path / ".env").write_text("THENCE_URL=not an address")
    monkeypatch.chdir(tmp_path)
    main(["--", "no-such-server"])
    assert "cannot be started" in capsys.readouterr().err


def test_a_signal_ends_the_server_too():
    with subprocess.Popen([*PROXY, *ECHO], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as proxy:
        os.write(proxy.stdin.fileno(), b"{}\n")
        assert proxy.stdout.readline() == b"{}\n"
        [server] = psutil.Process(proxy.pid).children()
        proxy.terminate()
        assert proxy.wait() == 128 + signal.SIGTERM
        assert not server.is_running()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either the server's command"),
        (["--url", "http://127.0.0.1", "--", "cat"], "either the server's command"),
        (["-H", "A: b", "--", "cat"], "--header goes with --url"),
        (["--", "no-such-server"], "'no-such-server' cannot be started: No such file"),
        (["--rules", "no-such.yaml", "--", "cat"], "Cannot read the rules in no-such.yaml"),
        (["--user", "", "--", "cat"], "user_id"),
        (["--url", "127.0.0.1/mcp"], "should look like https://host/mcp"),
        (["--url", "http://127.0.0.1:port"], "--url: Port"),
        (["--url", "http://me:hunter2@127.0.0.1"], "give credentials with --header"),
        (["--url", "http://127.0.0.1", "-H", "Bearer hunter2"], "should look like"),
        (["--url", "http://127.0.0.1", "-H", "A: $NOT_SET_HERE"], "'NOT_SET_HERE' is not set"),
        (["--url", "http://127.0.0.1", "-H", "A: hunter2\nB: c"], "printable ASCII"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(arguments))
    printed = capsys.readouterr()
    assert cause in printed.err
    assert (printed.out, "hunter2" in printed.err) == ("", False)
