from thence import ActionStep, Outcome, TaskStep, TokenUsage, ToolCall
from thence.cli.lessons import show_holdout


def test_a_holdout_shows_an_agent_that_fails_less_only_because_it_gives_up(direct, capsys):
    client = direct()
    for n in range(20):
        held_out = n % 2 == 1
        calls = [ToolCall(name="post", error="denied"), ToolCall(name="post", status="success")]
        usage = TokenUsage(input_tokens=900 if held_out else 300)
        steps = [
            TaskStep(task="Post the update", held_out=held_out),
            ActionStep(tool_calls=calls if held_out else [], token_usage=usage),
            *[Outcome(success=held_out)] * (n < 16),  # a run with no outcome is no failure
        ]
        client.publish(steps, run_id=f"r{n}")
    trial = client.holdout()
    assert trial.difference == -1
    assert (trial.success.advised, trial.success.held_out) == (0, 1)
    assert trial.success.interval[1] < 0
    assert (trial.calls.difference, trial.tokens.difference) == (-2, -600)
    show_holdout(trial)
    assert "-100%" in next(row for row in capsys.readouterr().out.splitlines() if "Succ" in row)
