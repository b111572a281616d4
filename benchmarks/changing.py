"""A world that changes under an agent which always does as it is told.

Such an agent hides the evidence against a lesson, so this is the worst case for one that has become
wrong. Each scenario is a tool whose behaviour changes at a known run.
"""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from benchmarks.report import Row
from benchmarks.rig import Options, fresh_rig, progress
from thence import Client
from thence.timeline import CallStoppedError

BEFORE, AFTER = 40, 60
"""Runs before the change, and after it."""
STEADY = 200
REFLECT_EVERY = 3
USERS = 10

_COLUMNS = ("email", "email_address", "email")
"""If the name that it was told to use fails, the agent goes back to its own."""

Call = dict[str, Any]


@dataclass(frozen=True)
class Scenario:
    error: Callable[[Call, int, int, bool], str | None]
    """Given the arguments, the run's number, its user's, and whether the world has changed."""
    plan: Callable[[int, random.Random], list[Call]]
    """What the agent tries, in order, until one works."""


@dataclass
class Tally:
    wrong_stops: int = 0
    """Of calls that would have worked."""
    right_stops: int = 0
    foreseeable: int = 0
    """Failures that ran."""
    last_wrong: int = 0
    """How many runs after the change the last wrong stop came."""


def _column(call: Call, run: int, user: int, changed: bool) -> str | None:
    asked, there = call["query"].split()[1], "email" if changed else "email_address"
    return None if asked == there else f"no such column: {asked}"


def _queries(run: int, rng: random.Random) -> list[Call]:
    return [{"query": f"SELECT {c} FROM users WHERE id = {run}"} for c in _COLUMNS]


def _limit(call: Call, run: int, user: int, changed: bool) -> str | None:
    return "limit must be at most 50" if call["limit"] > 50 and not changed else None


def _pages(run: int, rng: random.Random) -> list[Call]:
    return [{"limit": rng.choice([100, 200])}, {"limit": rng.randrange(5, 51)}]


def _rights(call: Call, run: int, user: int, changed: bool) -> str | None:
    """Some users may never export everything, and one more loses the right."""
    barred = user < 2 or (changed and user == 2)
    return "403 Forbidden" if barred and call["scope"] == "all" else None


SCENARIOS = {
    "an outage of 15 runs": Scenario(
        lambda call, run, user, changed: "HTTP 503" if BEFORE - 15 <= run < BEFORE else None,
        lambda run, rng: [{"day": str(date(2026, 1, 1) + timedelta(run)), "batch": 100 + run}],
    ),
    "a limit that is silently lifted": Scenario(_limit, _pages),
    "a column that is renamed": Scenario(_column, _queries),
    "users with different rights": Scenario(
        _rights, lambda run, rng: [{"scope": "all"}, {"scope": "own"}]
    ),
}


def measure(options: Options) -> list[Row]:
    rows = []
    with fresh_rig() as rig, rig.running():
        for number, (name, scenario) in enumerate(SCENARIOS.items()):
            progress(name)
            tally = live(rig.client(f"changing-{number}"), scenario, BEFORE, AFTER)
            rows += [
                Row(f"{name}: wrong stops", tally.wrong_stops, "calls", at_most=20),
                Row("  runs from the change to the last of them", tally.last_wrong, "runs"),
            ]
        progress("a rule that stays true")
        tally = live(rig.client("steady"), SCENARIOS["a column that is renamed"], STEADY + 6, 0)
        share = tally.right_stops / (tally.right_stops + tally.foreseeable)
        return [*rows, Row(f"A true rule: failures stopped in {STEADY} runs", share, at_least=0.9)]


def live(client: Client, scenario: Scenario, before: int, after: int) -> Tally:
    """Failures count as foreseeable from the first stop on."""
    rng, tally = random.Random(0), Tally()
    for number in range(before + after):
        user, changed = number % USERS, number >= before
        with client.for_user(f"user-{user}").run(f"Task {number}", guard=True) as run:

            def tool(**call: Any) -> str:
                if error := scenario.error(call, number, user, changed):  # noqa: B023
                    tally.foreseeable += bool(tally.right_stops)
                    raise RuntimeError(error)
                return "done"

            for call in scenario.plan(number, rng):
                try:
                    with suppress(RuntimeError):
                        run.tool(tool)(**call)
                        break
                except CallStoppedError:
                    if scenario.error(call, number, user, changed):
                        tally.right_stops += 1
                    else:
                        tally.wrong_stops += 1
                        tally.last_wrong = number - before + 1
        if number % REFLECT_EVERY == REFLECT_EVERY - 1:
            client.sync(searchable=False)
            client.reflect()
    return tally
