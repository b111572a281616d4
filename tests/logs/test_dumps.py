"""Dumps written by the real smolagents."""

from tests.logs.reading import calls_of, lines, read
from tests.timeline.scripted import ANSWER, calling_agent, code_agent


def statuses(events):
    return [(call.name, call.status) for call in calls_of(events)]


def test_full_succinct_and_run_result_dumps_are_the_same_run(file):
    script = ["Read.", *([("fetch", {"page": n})] for n in range(1, 11)), ANSWER]
    agent = calling_agent(script, planning_interval=99)
    result = agent.run("Read ten pages", return_full_result=True)
    dumps = [agent.memory.get_full_steps(), agent.memory.get_succinct_steps(), result.dict()]
    full, succinct, whole = (read(file, dump)[0] for dump in dumps)

    assert [event.type for event in full] == ["task", "planning", *["action"] * 11, "final_answer"]
    assert [call.arguments["page"] for call in calls_of(full) if call.status == "error"] == [
        3,
        6,
        9,
    ]
    assert [call.status for call in calls_of(full)].count("success") == 7
    assert (calls_of(full)[0].output, full[-1].output) == ("text of page 1", "done")
    assert full[2].model_input_messages[0].role == "system"
    assert succinct[2].model_input_messages is None
    assert [e.id for e in full] == [e.id for e in succinct] == [e.id for e in whole]


def test_calls_beside_a_failure_are_unknown(file):
    parallel = [("ping", {}), ("fetch", {"page": 1}), ("fetch", {"page": 3})]
    agent = calling_agent([parallel, parallel[:2], [("ping", {}), ("fetch", {"x": 1})], ANSWER])
    agent.run("Read")
    events, _ = read(file, agent.memory.get_succinct_steps())
    assert [status for _, status in statuses(events)] == [
        *("unknown", "unknown", "error"),
        *("success", "success"),
        *("unknown", "unknown"),
    ]


def test_a_code_agent_shows_only_its_interpreter(file):
    agent = code_agent(["fetch(3)", "final_answer(7)"])
    agent.run("Read")
    events, _ = read(file, agent.memory.get_full_steps())
    assert statuses(events) == [("python_interpreter", "error"), ("python_interpreter", "success")]
    assert events[-1].output == 7


def test_each_task_is_a_run_and_running_out_of_steps_is_a_failure(file):
    agent = calling_agent([ANSWER, [("ping", {})], "I gave up"], max_steps=1)
    agent.run("One")
    agent.run("Two", reset=False)
    events, _ = read(file, lines(agent.memory.get_succinct_steps()))
    one, two = (event.run_id for event in events if event.type == "task")
    assert one != two
    assert [(e.run_id, e.success) for e in events if e.type == "outcome"] == [(two, False)]
