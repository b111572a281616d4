import json
from collections import Counter

import pytest

from tests.logs.reading import BLOCKS, CHAT, answers, asks, calls_of, lines, read


def statuses(events):
    return [(call.name, call.status) for call in calls_of(events)]


def test_a_conversation_becomes_a_run_with_no_invented_time_or_actor(file):
    events, _ = read(file, {"messages": CHAT, "reward": 1})
    assert [(event.type, getattr(event, "role", None)) for event in events] == [
        ("system_prompt", None),
        ("task", None),
        ("action", None),
        ("message", "assistant"),
        ("message", "user"),
        ("final_answer", None),
        ("outcome", None),
    ]
    assert statuses(events) == [("find", "success"), ("book", "error")]
    assert calls_of(events)[0].arguments == {"n": 1}
    assert (events[-1].success, events[-1].score) == (True, 1.0)
    assert {(e.time, e.actor, e.agent_id, e.run_id) for e in events} == {
        (None, None, None, events[0].run_id)
    }


def test_a_bare_list_lines_of_messages_and_a_record_are_the_same_run(file):
    forms = [CHAT, lines(CHAT), [CHAT], {"traj": CHAT}]
    assert len({tuple(event.id for event in read(file, form)[0]) for form in forms}) == 1


def test_each_array_of_a_file_is_its_own_conversation(file):
    assert len({event.run_id for event in read(file, lines([CHAT, CHAT, BLOCKS]))[0]}) == 3


def test_repeated_call_ids_are_paired_in_order_and_a_missing_result_is_unknown(file):
    chat = [
        asks(("x", "lost")),
        asks(("x", "a"), ("x", "b")),
        answers("x", "Error"),
        answers("x", ""),
    ]
    assert statuses(read(file, chat)[0]) == [("lost", "unknown"), ("a", "error"), ("b", "success")]


def test_a_result_with_no_call_is_kept_and_reported(file):
    events, report = read(file, [CHAT[1], answers("x", "42")])
    assert (events[1].observations, calls_of(events)) == ("42", [])
    assert "answers no call" in next(iter(report.skipped))


def test_old_style_functions_and_responses_items_are_calls(file):
    chat = [
        {"role": "assistant", "function_call": {"name": "old", "arguments": "{}"}},
        {"role": "function", "name": "old", "content": "fine"},
        {"type": "function_call", "call_id": "c", "name": "new", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "Error: no"},
    ]
    assert statuses(read(file, chat)[0]) == [("old", "success"), ("new", "error")]


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ("Error: no seat", "error"),
        (" ERROR 42", "error"),
        ("ValueError: bad", "error"),
        ("Traceback (most recent call last):", "error"),
        ('{"error": "no seat"}', "error"),
        ({"error": {"code": 4}}, "error"),
        ('{"error": null, "seats": 4}', "success"),
        ("Errors found: 0", "success"),
        ("Error rate: 0.1%", "success"),
        ("Finished with no error", "success"),
        (None, "success"),
    ],
)
def test_the_default_rule_looks_at_how_a_result_begins(file, result, status):
    assert statuses(read(file, [asks(("a", "t")), answers("a", result)])[0]) == [("t", status)]


def test_an_error_pattern_replaces_the_rule_and_changes_no_id(file):
    usual, (events, _) = read(file, CHAT)[0], read(file, CHAT, pattern="^$")
    assert statuses(events) == [("find", "error"), ("book", "success")]
    assert [event.id for event in events] == [event.id for event in usual]


def test_anthropics_flag_decides_and_a_pattern_judges_only_results_without_one(file):
    events, _ = read(file, BLOCKS)
    assert statuses(events) == [("find", "success"), ("book", "error")]
    assert (events[1].model_output, calls_of(events)[1].error) == ("Trying", "no table")
    assert statuses(read(file, BLOCKS, pattern="history")[0]) == [
        ("find", "error"),
        ("book", "error"),
    ]


def test_a_logs_own_id_names_the_run_unless_it_repeats_or_is_a_row_number(file):
    records = [{"id": name, "agent": "bot", "messages": CHAT[1:2]} for name in ("a", "a", 1)]
    first, second, third = read(file, records)[0]
    assert (first.run_id, second.run_id[:2], third.run_id[:4]) == ("a", "a-", "run-")
    assert first.agent_id == "bot"


def test_a_named_conversation_that_has_grown_keeps_its_earlier_ids(file):
    early, late = (read(file, {"id": "a", "messages": CHAT[:n]})[0] for n in (6, 8))
    assert [event.id for event in early[:3]] == [event.id for event in late[:3]]


def test_messages_keep_their_order_when_their_times_tie_or_are_missing(file):
    chat = [CHAT[0], *(message | {"timestamp": 1709251200} for message in CHAT[1:])]
    times = [event.time for event in read(file, chat)[0]]
    assert times == sorted(set(times))
    assert {f"{time:%F %T}" for time in times} == {"2024-03-01 00:00:00"}


def test_a_bad_message_is_named(file):
    events, report = read(file, {"messages": [CHAT[1], {"role": "narrator", "content": "x"}]})
    assert (events, report.errors[0].message[:16]) == ([], "message 2: role:")


def counted(events):
    return Counter((call.name, call.status) for call in calls_of(events))


def expected(folder):
    tools = json.loads((folder / "expected.json").read_text())["per_tool"]
    names = {"success": "ok", "error": "error", "unknown": "no_result"}
    return +Counter({(t, s): tools[t][name] for t in tools for s, name in names.items()})


def test_real_openai_logs_give_the_expected_counts(shared_data):
    events, report = read(shared_data / "tau-airline")
    assert counted(events) == expected(shared_data / "tau-airline")
    assert Counter(e.success for e in events if e.type == "outcome") == {True: 84, False: 116}
    assert report.errors == []


def test_real_anthropic_logs_give_the_expected_counts(shared_data):
    events, report = read(shared_data / "anthropic-messages")
    # One conversation gives two different calls the same id, and expected.json counts only one.
    missed = Counter({("load_capability", "success"): 1})
    assert counted(events) == expected(shared_data / "anthropic-messages") + missed
    assert (len({event.run_id for event in events}), report.errors) == (63, [])


def test_a_conversation_logged_at_each_request_counts_once(file):
    copies = [{"id": name, "messages": CHAT[:n]} for n in (2, 3, 5, 8) for name in ("a", "b")]
    events, report = read(file, lines(copies))
    assert events == read(file, lines(copies[-2:]))[0]
    assert sum(report.skipped.values()) == 6


def test_a_nameless_conversation_logged_with_each_reply_counts_once(file):
    replies = [{"messages": CHAT[:n], "response": CHAT[n]} for n in (2, 5, 7)]
    events, _ = read(file, lines(replies))
    assert len({event.run_id for event in events}) == 1
    assert statuses(events) == [("find", "success"), ("book", "error")]


@pytest.mark.parametrize(
    "earlier",
    [{"messages": CHAT[:5], "reward": 0}, {"messages": CHAT[1:5]}, {"messages": CHAT}],
    ids=["ended", "another beginning", "the same"],
)
def test_another_trial_under_the_same_name_is_a_run_of_its_own(file, earlier):
    _, report = read(file, lines([{"id": "a", **earlier}, {"id": "a", "messages": CHAT}]))
    assert not report.skipped
    assert len({event.run_id for event in read(file)[0]}) == 2
