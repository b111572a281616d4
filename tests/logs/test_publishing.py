import json
import subprocess
import sys

import pytest

from tests.logs.reading import (
    CHAT,
    SAMPLES,
    answers,
    asks,
    calls_of,
    lines,
    request,
    result,
    tool_span,
    turn,
    uses,
)
from tests.stack import Stack
from thence import Client
from thence.logs.publishing import publish_logs
from thence.pipeline.settings import Settings
from thence.schemas import limits
from thence.schemas.errors import BacklogFullError, InvalidInputError

PING = {"type": "action", "tool_calls": [{"name": "ping", "status": "success"}]}


def tallies(client):
    client.sync()
    return {stats.tool: (stats.total_calls, stats.failures) for stats in client.tool_stats()}


@pytest.fixture
def thence(stack, client):
    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "thence", *map(str, arguments), "-n", client.namespace]
        return subprocess.run(command, env=stack.env, input=stdin, capture_output=True, text=True)

    return run


def test_publishing_every_format_again_changes_nothing_unless_the_source_differs(client, tmp_path):
    for kind, records in SAMPLES.items():
        (tmp_path / f"{kind}.jsonl").write_text(lines(records), "utf-8")
    report = publish_logs(client, [tmp_path])
    assert (report.formats, report.calls, report.failures) == (set(SAMPLES), 13, 11)
    once = tallies(client)
    assert once == {"bash": (1, 1), "book": (10, 10), "find": (2, 0)}
    events = client.status().events

    for kind, records in SAMPLES.items():
        (tmp_path / f"{kind}.jsonl").write_text(
            json.dumps(records, indent=1, sort_keys=True), "utf-16"
        )
    publish_logs(client, [tmp_path])
    assert (tallies(client), client.status().events, client.dead_letters()) == (once, events, [])

    publish_logs(client, [tmp_path], source="eu")
    assert tallies(client) == {"bash": (2, 2), "book": (20, 20), "find": (4, 0)}


def test_real_logs_give_the_expected_counts_also_when_published_twice(direct, shared_data):
    folder = shared_data / "agent-logs"
    for kind, expected in json.loads((folder / "expected.json").read_text()).items():
        client = direct()
        for _ in range(2):
            report = publish_logs(client, [folder / kind])
            assert (report.formats, report.errors, report.calls) == ({kind}, [], expected["calls"])
        tools = client.tool_stats()
        calls, failures = sum(t.total_calls for t in tools), sum(t.failures for t in tools)
        assert (calls, client.dead_letters()) == (expected["calls"], [])
        runs = (client.events(run.run_id) for run in client.runs(limit=100))
        refusals = sum(call.was_refused for run in runs for call in calls_of(run))
        assert expected["failures"] in (failures + refusals, None)  # they count every `is_error`
        assert refusals == (7 if kind == "claude-code" else 0)


def test_a_transcript_that_grows_or_is_resumed_counts_each_call_once(client, file):
    more = [turn("assistant", 4, uses("b", "book", n=2)), turn("user", 5, result("b", "booked"))]
    whole = [*SAMPLES["claude-code"], *more]
    resumed = [line | {"sessionId": "s9"} for line in whole]
    for log, counts in [
        (whole[:2], (1, 0)),
        (whole[:4], (2, 1)),
        (whole, (2, 1)),
        (resumed, (2, 1)),
    ]:
        file.write_text(lines(log), "utf-8")
        publish_logs(client, [file])
        assert tallies(client) == {"book": counts}
    calls = [c.status for e in client.events("s1") for c in getattr(e, "tool_calls", [])]
    assert (calls, client.dead_letters()) == (["error", "success"], [])


@pytest.mark.parametrize("name", [{}, {"id": "chat-1"}], ids=["nameless", "named"])
def test_a_chat_that_grows_between_publishings_is_one_run_with_each_step_once(direct, file, name):
    client = direct()
    whole = [*CHAT, {"role": "user", "content": "Retry"}, asks(("c", "book")), answers("c", "ok")]
    for length in [*range(3, len(whole) + 1), len(whole)]:
        file.write_text(lines([name | {"messages": whole[:length]}]))
        report = publish_logs(client, [file])
    (run,) = client.runs()
    assert [call.status for call in calls_of(client.events(run.run_id))].count("unknown") == 0
    assert (report.already_stored, len(client.events(run.run_id))) == (report.events, report.events)
    assert {t.tool: t.total_calls for t in client.tool_stats()} == {"book": 2, "find": 1}


def test_chats_that_only_begin_with_the_same_talk_stay_apart(direct, file):
    client, talk = direct(), [CHAT[1], {"role": "assistant", "content": "For when?"}]
    for more in ([], [{"role": "user", "content": "Now"}], [{"role": "user", "content": "Later"}]):
        file.write_text(lines([{"messages": talk + more}]))
        publish_logs(client, [file])
    assert len(client.runs()) == 3


def test_a_call_that_a_resumed_chat_repeats_with_its_id_and_time_counts_once(direct, file):
    def exchange(call_id, second):
        return [
            {
                "role": "assistant",
                "content": [uses(call_id, "book")],
                "timestamp": 1709251200 + second,
            },
            {"role": "user", "content": [result(call_id, "booked")]},
        ]

    client, summary = direct(), {"role": "user", "content": "Go on from here"}
    for name, messages in [
        ("first", [CHAT[1], *exchange("toolu_1", 1)]),
        ("resumed", [summary, *exchange("toolu_1", 1), *exchange("toolu_1", 9)]),
    ]:
        file.write_text(lines([{"id": name, "messages": messages}]))
        publish_logs(client, [file])
    assert (client.tool_stats()[0].total_calls, client.dead_letters()) == (2, [])


def test_a_user_is_told_only_of_their_own_events_that_they_are_known(direct):
    client = direct()
    for user in ("ana", "bo"):
        client.for_user(user).publish([PING | {"id": user}, PING | {"id": f"{user}-gone"}])
        client.forget(f"{user}-gone")
    asked = ["ana", "ana-gone", "bo", "bo-gone", "new"]
    assert client.for_user("ana").known(asked) == ["ana", "ana-gone"]


@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
def test_a_span_and_its_child_are_one_call_whichever_is_published_first(client, file, order):
    spans = {2: tool_span(2), 3: tool_span(3, parentSpanId=f"{2:016x}"), 4: tool_span(4)}
    for number in (*order, 4, *order):
        file.write_text(lines([request(spans[number])]))
        publish_logs(client, [file])
    assert (tallies(client), client.dead_letters()) == ({"book": (2, 0)}, [])


def test_the_command_publishes_a_log_as_one_users(thence, client, file):
    file.write_text(lines(SAMPLES["claude-code"]), "utf-8")
    assert thence("publish", file, "--user", "ana", "--wait").returncode == 0
    assert [run.run_id for run in client.for_user("ana").runs()] == ["s1"]
    assert client.for_user("bo").runs() == []


def test_an_event_that_the_client_refuses_is_reported_by_line_and_the_rest_go_in(client, file):
    huge = {"type": "action", "observations": "x" * limits.EVENT_BYTES}
    file.write_text(lines([PING, PING, huge, PING]))
    (error,) = publish_logs(client, [file]).errors
    assert (error.line, "over the limit" in error.message) == (3, True)
    assert tallies(client) == {"ping": (3, 0)}


def test_a_file_larger_than_the_backlog_goes_in_as_the_workers_make_room(stack, client, file):
    file.write_text(lines([PING] * 120))
    settings = Settings(home=stack.folder, max_backlog=40)
    with Client(client.namespace, url=stack.url, settings=settings) as slow:
        assert publish_logs(slow, [file]).events == 120
    assert tallies(client) == {"ping": (120, 0)}


def test_a_backlog_that_stays_full_ends_the_import(tmp_path, file):
    file.write_text(lines([PING] * 1200))
    with Stack(tmp_path, roles=[]) as idle:
        client = Client(url=idle.url, settings=Settings(home=tmp_path, max_backlog=40))
        with client, pytest.raises(BacklogFullError):
            publish_logs(client, [file], timeout=0.2)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"error_pattern": "("}, "pattern"),
        ({"format": "csv"}, "one of"),
        ({"source": ""}, "source"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_read(client, option, cause):
    with pytest.raises(InvalidInputError, match=cause):
        publish_logs(client, ["missing"], **option)


def test_the_command_publishes_the_good_lines_and_its_status_tells_of_the_bad(thence, client):
    done = thence("publish", "-", "--wait", "--json", stdin=f"{lines([PING])}oops\n{lines([PING])}")
    assert done.returncode == 1
    assert "standard input, line 2: not valid JSON" in done.stderr
    assert json.loads(done.stdout)["calls"] == client.tool_stats()[0].total_calls == 2


def test_a_published_log_is_listed_and_replayed(thence, file):
    file.write_text(lines([SAMPLES["openai"][0] | {"id": "chat-1"}]), "utf-8")
    done = thence("publish", file, "--wait")
    assert done.returncode == 0
    assert "1 run, 6 steps, 2 calls, 1 failure" in done.stdout
    assert "Already" not in done.stdout
    assert "Already stored: 7 events. New: 0." in thence("publish", file).stdout
    assert thence("runs").stdout.splitlines()[-1].split()[4:8] == ["2", "1", "failure", "Book"]
    assert 'book({"n":1}) error\n    Error: no table' in thence("replay", "chat-1").stdout


def test_real_traces_import_and_replay(client, shared_data, capsys):
    report = publish_logs(client, [shared_data / "otlp"])
    assert (len(report.run_ids), report.errors) == (2, [])
    client.sync()
    for run_id in report.run_ids:
        client.timeline(run_id).replay()
    shown = capsys.readouterr().out
    assert "629 tokens in, 19 out" in shown
    assert "Asks for web_search" in shown


def test_what_replay_prints_publishes_as_the_same_run(thence, client, file):
    file.write_text(lines([SAMPLES["openai"][0] | {"id": "chat-1"}]), "utf-8")
    publish_logs(client, [file])
    file.write_text(thence("replay", "chat-1", "--json", "--detailed").stdout, "utf-8")
    other = client.in_namespace(f"{client.namespace}-copy")
    assert publish_logs(other, [file]).errors == []
    copy = other.timeline("chat-1")
    assert copy == client.timeline("chat-1")
    assert (copy.system_prompt.system_prompt, copy.outcome.success) == ("Be brief.", False)


def test_events_go_where_they_say_unless_the_command_names_a_namespace(stack, thence, client, file):
    other = client.in_namespace(f"{client.namespace}-other")
    file.write_text(lines([PING, PING | {"namespace": other.namespace}]))
    refused = thence("publish", file)
    assert (refused.returncode, "line 2: namespace" in refused.stderr) == (1, True)
    assert tallies(other) == {}

    command = [sys.executable, "-m", "thence", "publish", file, "--wait"]
    env = stack.env | {"THENCE_NAMESPACE": client.namespace}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert other.namespace in done.stdout
    assert other.tool_stats()[0].total_calls == client.tool_stats()[0].total_calls == 1

    client.publish(PING, namespace=other.namespace)
    assert (tallies(client), tallies(other)) == ({"ping": (1, 0)}, {"ping": (2, 0)})
