"""Runs written as lists of calls, and what is learned from them with no store."""

from thence import ActionStep, TaskStep, ToolCall
from thence.advice import Rulebook, Trail
from thence.pipeline.lessons import backtest


def step(tool, error=None, output="ok", **arguments):
    status = "error" if error else "success"
    call = ToolCall(name=tool, arguments=arguments, status=status, error=error, output=output)
    return ActionStep(tool_calls=[call])


def sh(command, error=None, output="ok"):
    return step("bash", error and f"Exit code 1\n{error}", output, command=command)


def sql(query, error=None, output="[]"):
    return step("sql", error, output, query=query)


def runs(*scripts, task="Task {n}", user=lambda n: None, cwd=lambda n: None):
    return backtest.episodes(
        event.model_copy(update={"run_id": f"r{n}", "id": f"r{n}.{at}", "user_id": user(n)})
        for n, script in enumerate(scripts)
        for at, event in enumerate([TaskStep(task=task.format(n=n), cwd=cwd(n)), *script])
    )


def learned(episodes, kind="precondition", user=None):
    rules = backtest.rules_for(backtest.learn(episodes), user)
    return [rule for rule in rules if rule.kind == kind]


class Taught:
    """What an agent is told after these runs. Each method takes a step, and gives a text."""

    def __init__(self, *scripts, **options):
        self.lessons = backtest.learn(runs(*scripts, **options))

    def rules(self, user=None):
        return backtest.rules_for(self.lessons, user)

    def check(self, planned, *history, user=None):
        call = planned.tool_calls[0].model_copy(update={"status": "unknown", "error": None})
        advice = Rulebook(self.rules(user)).check(call, Trail.of(history))
        return advice.text if advice else ""

    def remedy(self, failed, *history, user=None):
        advice = Rulebook(self.rules(user)).remedy(failed.tool_calls[0], Trail.of(history))
        return advice.text if advice else ""
