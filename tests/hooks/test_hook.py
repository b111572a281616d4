"""The hook, given the payloads that the agents' documentation describes. No agent is run."""

import itertools
import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.http.serving import serving
from tests.logs.reading import calls_of, item, lines, result, turn, uses
from tests.stack import free_port
from thence import Client, Note
from thence.hooks.histories import run_so_far
from thence.hooks.relay import relay
from thence.hooks.replies import reply_to
from thence.logs.publishing import publish_logs

NO_RULE = "Exit code 2\nmake: *** No rule to make target 'lint'.  Stop."
MODULES = ["auth", "billing", "cache", "docs", "export", "feeds", "graph", "hooks", "index", "jobs"]
NUMBERS = itertools.count()


def event(name, session="s1", **fields):
    return {"hook_event_name": name, "session_id": session, **fields}


def call(command, **more):
    call_id = f"toolu_01Kiln{next(NUMBERS):016}"
    return {"tool_name": "Bash", "tool_input": {"command": command, **more}, "tool_use_id": call_id}


def said(client, name, session="s1", **fields):
    return reply_to(client, event(name, session, **fields)).get("hookSpecificOutput", {})


def counts(client):
    client.sync()
    return {each.tool: (each.total_calls, each.failures) for each in client.tool_stats()}


@pytest.fixture
def taught(client):
    """A project in which `make lint` has always failed, and `just lint` has then worked."""
    for name in MODULES:
        said(client, "UserPromptSubmit", name, prompt=f"Lint the {name} module")
        said(client, "PostToolUse", name, **call(f"cat {name}.py"), tool_response={"stdout": "…"})
        said(client, "PostToolUseFailure", name, **call("make lint"), error=NO_RULE)
        said(client, "PostToolUse", name, **call("just lint"), tool_response={"stdout": "clean"})
    client.sync()
    client.reflect()
    return client


def test_a_doomed_call_is_denied_once_and_the_transcript_adds_nothing(taught, tmp_path):
    context = said(taught, "UserPromptSubmit", prompt="Lint the kiln module")["additionalContext"]
    assert "just lint" in context
    assert said(taught, "PreToolUse", **call("just lint")) == {}
    first, again = call("make lint", description="Lint"), call("make lint", description="Retry")
    denial = said(taught, "PreToolUse", **first)
    assert denial["permissionDecision"] == "deny"
    assert said(taught, "PreToolUse", **again) == {}
    assert "just" in said(taught, "PostToolUseFailure", **again, error=NO_RULE)["additionalContext"]
    assert said(taught, "Stop", last_assistant_message="It failed.") == {}
    assert counts(taught) == {"Bash": (31, 11)}
    kinds = ["task", "advice", "action", "advice", "final_answer"]
    assert [step.type for step in taught.events("s1")] == kinds

    log = [turn("user", 1, "Lint the kiln module")]
    for second, made, error in [
        (2, first, denial["permissionDecisionReason"]),
        (4, again, NO_RULE),
    ]:
        log.append(turn("assistant", second, uses(made["tool_use_id"], **made["tool_input"])))
        log.append(turn("user", second + 1, result(made["tool_use_id"], error, is_error=True)))
    (tmp_path / "s1.jsonl").write_text(lines([*log, turn("assistant", 6, "It failed.")]))
    publish_logs(taught, [tmp_path])
    assert (counts(taught), taught.dead_letters()) == ({"Bash": (31, 11)}, [])
    assert [step.type for step in taught.events("s1")] == kinds

    codex = {"session": "s2", "turn_id": "t"}
    assert said(taught, "PreToolUse", **codex, **call("make lint"))["permissionDecision"] == "deny"
    assert said(taught, "PreToolUse", **codex, **call("make lint")) == {}


def test_an_interrupted_call_neither_failed_nor_worked_and_an_event_sent_twice_counts_once(client):
    made = call("sleep 60") | {"tool_use_id": "call_1"}
    for _ in range(2):
        said(client, "PostToolUseFailure", **made, error="Interrupted", is_interrupt=True)
    said(client, "PostToolUse", **call("make"), tool_response={"stdout": "", "interrupted": True})
    assert counts(client) == {"Bash": (2, 0)}
    assert {call.status for call in calls_of(client.events("s1"))} == {"unknown"}


def test_the_prompts_of_a_conversation_and_the_calls_of_its_subagent_keep_their_places(client):
    for prompt in ("Fire the kiln", "yes", "yes"):
        said(client, "UserPromptSubmit", prompt=prompt)
    said(client, "PostToolUse", agent_id="a1", **call("ls"), tool_response={"stdout": "clay"})
    client.sync()
    assert [step.type for step in client.events("s1")] == ["task", "message", "message"]
    assert client.events("s1:a1")[0].tool_calls[0].output == "clay"


def hook(given, home, *options, **env):
    command = [sys.executable, "-m", "thence", "hook", *options]
    given = given if isinstance(given, bytes) else json.dumps(given).encode()
    done = subprocess.run(command, input=given, env={"HOME": str(home), **env}, capture_output=True)
    return done.returncode, done.stdout, done.stderr


def test_codexs_exit_codes_come_from_its_rollout_once_it_has_them(stack, client, tmp_path):
    rollout, made = tmp_path / "rollout.jsonl", call("make lint")
    place = {"turn_id": "t", "transcript_path": str(rollout)}
    asked = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "make lint"}'}
    ended = {"type": "function_call_output", "output": "Exit code: 2\nOutput:\nNo rule"}
    with serving(stack.env, stack.folder) as http:
        (tmp_path / ".thence").mkdir()
        (tmp_path / ".thence" / "http.url").write_text(str(http.base_url))
        after = event("PostToolUse", **made, **place, tool_response="No rule")
        assert hook(after, tmp_path, "--namespace", client.namespace) == (0, b"", b"")
        assert counts(client) == {"shell": (1, 0)}
        rollout.write_text(lines(item(1, call_id=made["tool_use_id"], **i) for i in (asked, ended)))
        hook(event("Stop", **place), tmp_path, f"--namespace={client.namespace}")
    assert counts(client) == {"shell": (1, 1)}


@pytest.mark.parametrize("given", [event("PreToolUse", **call("ls")), b"", b"\xff{", b"[]"])
def test_with_no_stack_or_a_bad_event_the_hook_is_silent_and_exits_0(given, tmp_path):
    closed = f"http://127.0.0.1:{free_port()}"
    assert (
        hook(given, tmp_path, "--what") == hook(given, tmp_path, THENCE_URL=closed) == (0, b"", b"")
    )


def test_a_stack_that_never_answers_does_not_hold_the_agent_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        assert hook(event("PreToolUse", **call("ls")), tmp_path, THENCE_URL=url) == (0, b"", b"")


def test_a_note_is_given_once_in_a_conversation_and_again_after_it_is_compacted(client):
    def told(prompt):
        client.sync()
        run_so_far.cache_clear()  # as if each prompt reached another server
        return said(client, "UserPromptSubmit", prompt=prompt).get("additionalContext", "")

    client.publish(Note(content="The kiln must be fired at cone 6, never higher."))
    replies = [told(f"Fire the kiln for batch {number}") for number in range(6)]
    assert "cone 6" in replies[0]
    assert replies[1:] == [""] * 5
    said(client, "SessionStart", source="resume")
    assert told("Fire the kiln again") == ""
    said(client, "SessionStart", source="compact")
    assert ["cone 6" in told("How hot is the kiln fired?") for _ in range(2)] == [True, False]


def test_a_subagent_gets_its_task_and_context_also_beside_another_of_its_type(client):
    def delegate(prompt):
        made = call("") | {"tool_name": "Agent"}
        made["tool_input"] = {"prompt": prompt, "subagent_type": "Explore"}
        said(client, "PreToolUse", **made)
        return made

    def start(name):
        return said(client, "SubagentStart", agent_id=name, agent_type="Explore")

    client.publish(Note(content="The glaze recipes are kept in the folder studio/mixes."))
    client.sync()
    delegate("Find the glaze recipes")
    assert "studio/mixes" in start("a1")["additionalContext"]
    said(client, "SubagentStop", agent_id="a1", last_assistant_message="Found.")
    made = {"a2": delegate("List the glaze recipes"), "a3": delegate("Count the shelves")}
    for name in ("a3", "a2"):
        assert "studio/mixes" in start(name)["additionalContext"]
        said(client, "PostToolUse", agent_id=name, **call("ls"), tool_response={"stdout": ""})
        said(client, "PostToolUse", **made[name], tool_response={"agentId": name})
    client.sync()
    assert [step.type for step in client.events("s1:a1")] == ["task", "final_answer"]
    tasks = [client.events(f"s1:{name}")[0].task for name in ("a1", "a2", "a3")]
    assert tasks == ["Find the glaze recipes", "List the glaze recipes", "Count the shelves"]


def test_a_run_has_its_folder_and_an_edit_is_stored_without_the_rest_of_its_file(direct):
    client = direct()
    said_late = {"cwd": "/home/ana/kiln", "prompt": "Mend it"}
    reply_to(client, [event("UserPromptSubmit", **said_late)])
    edit = {"tool_name": "Edit", "tool_input": {"old_string": "a = 1", "new_string": "a = 2"}}
    response = {"originalFile": "the rest of the file", "structuredPatch": [{"lines": ["+a = 2"]}]}
    said(client, "PostToolUse", **edit, tool_response=response)
    assert "the rest" not in str(client.events("s1"))
    assert client.events("s1")[0].cwd == "/home/ana/kiln"


def test_a_codex_command_is_judged_by_its_completed_item_and_not_by_what_it_printed(direct):
    client = direct()
    for code in (None, 0, 2):
        made = call("tail app.log")
        report = {"type": "CommandExecution", "id": made["tool_use_id"], "exit_code": code}
        ending = json.dumps(item(1, "event_msg", type="item_completed", item=report))
        tail = {"transcript_tail": [] if code is None else [ending], "turn_id": "t"}
        said(client, "PostToolUse", **made, **tail, tool_response="ERROR: disk full")
    assert [c.status for c in calls_of(client.events("s1"))] == ["unknown", "success", "error"]


def test_events_wait_on_disk_without_their_secrets_and_count_once_when_the_stack_is_back(
    stack, client, tmp_path, monkeypatch
):
    def send(name, **fields):
        return relay(json.dumps(event(name, **fields)).encode(), client.namespace)

    monkeypatch.setenv("THENCE_HOME", str(tmp_path))
    secret = "sk-ant-api03-Zq7Xk2LmN9pRt4Vw8Yb3Cd6Fg1Hj5"
    send("UserPromptSubmit", prompt="Lint the kiln")
    send("PostToolUseFailure", **call(f"TOKEN={secret} make lint"), error=NO_RULE)
    send("Nonsense", session=None)
    waiting = {file: file.read_text() for file in tmp_path.glob("spool/*/*")}
    assert len(waiting) == 3
    assert secret not in str(waiting)
    with serving(stack.env, stack.folder) as http:
        (tmp_path / "http.url").write_text(str(http.base_url))
        send("Stop", last_assistant_message="It failed.")
        assert list(tmp_path.glob("spool/*/*")) == []
        for file, text in waiting.items():  # as if the reply had been lost
            file.write_text(text)
        send("PreToolUse", **call("ls"))
    assert counts(client) == {"Bash": (1, 1)}
    assert [step.type for step in client.events("s1")] == ["task", "action", "final_answer"]


def test_the_relay_speaks_http_1_1_and_reads_a_reply_that_comes_in_chunks(monkeypatch):
    class Gateway(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            pieces = [b'{"spoken": ', json.dumps(self.request_version).encode(), b"}", b""]
            self.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
            self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces))

    with HTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("THENCE_URL", f"http://127.0.0.1:{server.server_port}")
        assert json.loads(relay(json.dumps(event("Stop")).encode())) == {"spoken": "HTTP/1.1"}


def test_a_block_holds_while_the_stack_is_down(stack, client, tmp_path, monkeypatch):
    def decision(command, **more):
        given = json.dumps(event("PreToolUse", **call(command), **more)).encode()
        reply = json.loads(relay(given, client.namespace) or "{}")
        assert reply.keys() <= {"hookSpecificOutput"}
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    pushing = {"kind": "like", "argument": "command", "values": ["git push*"]}
    untested = {"kind": "before", "tool": "run_tests"}
    rule = {"id": "test-first", "tool": "Bash", "action": "block", "text": "Test first."}
    client.add_rule(rule | {"when": [pushing, untested]})
    monkeypatch.setenv("THENCE_HOME", str(tmp_path))
    with serving(stack.env, stack.folder) as http:
        monkeypatch.setenv("THENCE_URL", str(http.base_url))
        assert decision("ls") is None
    assert [decision("git push"), decision("git push", turn_id="t"), decision("ls")] == [
        "deny",
        "deny",
        None,
    ]
    with Client(client.namespace) as sharing:
        assert (
            sharing.check({"name": "Bash", "arguments": {"command": "git push"}}).action == "block"
        )
    tested = event("PostToolUse", tool_name="run_tests", tool_input={}, tool_response="passed")
    relay(json.dumps(tested).encode(), client.namespace)
    assert decision("git push") is None
