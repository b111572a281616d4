"""Does a real model do better with Thence? Each test task is tried unaided, and then aided."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from benchmarks.agents import geoquery, repository
from benchmarks.agents.episodes import Environment, Episode, Task, play
from benchmarks.chat_model import Model
from benchmarks.report import Row
from benchmarks.rig import PATIENCE_SECONDS, Options, fresh_rig, progress
from thence import AgentMemory, Client, Run, TaskStep
from thence.pipeline.values.rates import margin
from thence.schemas.errors import InvalidInputError

LEARNED, TESTED, CORRECTED = 200, 100, 60
AT_ONCE = 4
"""Test tasks. A server answers several requests in little more time than one."""


def measure(options: Options) -> list[Row]:
    if options.model is None:
        raise InvalidInputError("it needs --model-url")
    geography = geoquery.environment(options.data / "geoquery")
    with fresh_rig() as rig, rig.running():
        return [
            *compare(options, options.model, geography, rig.client("geoquery")),
            *compare(options, options.model, repository.environment(), rig.client("repository")),
        ]


def compare(options: Options, model: Model, world: Environment, client: Client) -> Iterator[Row]:
    tasks = world.test[: options.size(TESTED, 4)]
    unaided = test(model, world, tasks, None)
    failed = learn(model, world, world.learn[: options.size(LEARNED, 8)], client)
    aided = test(model, world, tasks, client)
    yield from rows(f"{world.name}, own runs", aided, unaided, world.gain, world.failing)
    if corrected := correct(failed, client):
        title, aided = f"{world.name}, {corrected} corrections", test(model, world, tasks, client)
        yield from rows(title, aided, unaided, world.taught_gain, None)


def learn(
    model: Model, world: Environment, tasks: Sequence[Task], client: Client
) -> dict[str, Task]:
    """Record unaided runs, and reflect on them. Returns the tasks of those that failed."""
    failed = {}
    for number, task in enumerate(tasks):
        with client.run(task.text, run_id=f"learn-{number}") as run:
            if not play(model, world, task, run, "").right:
                failed[run.run_id] = task
    progress(
        f"{world.name}: {len(tasks) - len(failed)} of {len(tasks)} runs to learn from succeeded"
    )
    _settle(client)
    return failed


def correct(failed: dict[str, Task], client: Client) -> int:
    """Give the first failed runs their right calls, as a person would."""
    known = list(islice(((id_, t.solution) for id_, t in failed.items() if t.solution), CORRECTED))
    for run_id, calls in known:
        client.correct_run(run_id, calls)
    _settle(client)
    return len(known)


def test(
    model: Model, world: Environment, tasks: Sequence[Task], client: Client | None
) -> list[Episode]:
    """With a client, each gets its context, stops and remedies. None is recorded, so no test task
    learns from another."""

    def attempt(number: int, task: Task) -> Episode:
        run = Run(AgentMemory(run_id=f"test-{number}"), client, guard=client is not None)
        run.append(TaskStep(task=task.text))
        context = client.context(task.text, timeout=PATIENCE_SECONDS) if client else ""
        return play(model, world, task, run, context)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(pool.map(attempt, range(len(tasks)), tasks))


def rows(
    title: str, aided: list[Episode], unaided: list[Episode], gain: float, failing: float | None
) -> Iterator[Row]:
    """Totals for 100 tasks, each with the 95% interval of its difference, paired task by task."""

    def row(name: str, of: Callable[[Episode], int]) -> Callable[..., Row]:
        differences = [of(a) - of(u) for a, u in zip(aided, unaided, strict=True)]
        mean, spread = 100 * statistics.fmean(differences), 100 * margin(differences)
        measure = f"{title}: {name}, {mean:+,.0f} ({mean - spread:+,.0f} to {mean + spread:+,.0f})"
        figure, baseline = (100 * statistics.fmean(map(of, arm)) for arm in (aided, unaided))
        return partial(Row, measure, figure, "in 100 tasks", baseline, "unaided")

    baseline = 100 * statistics.fmean(each.right for each in unaided)
    yield row("right", lambda each: each.right)(at_least=baseline + gain)
    yield row("failed calls", lambda each: each.failed)(at_most=failing, relative=True)
    yield row("failed or stopped calls", lambda each: each.failed + each.stopped)()
    yield row("calls", lambda each: each.calls)()
    yield row("tokens", lambda each: each.tokens)()


def _settle(client: Client) -> None:
    client.sync(PATIENCE_SECONDS)
    client.reflect(timeout=PATIENCE_SECONDS)
    client.sync(PATIENCE_SECONDS)
