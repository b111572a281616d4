"""A run so far, indexed so that checking a call costs the same however long the run is."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from thence.advice.arguments import flatten, identity, spelling
from thence.advice.commands import Command, command_argument, read_line
from thence.advice.errors import failure_text
from thence.advice.results import Fields, pieces, read_result, tokens, tokens_in
from thence.schemas.conversations import UNKNOWN
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event
from thence.schemas.steps import (
    ActionStep,
    AdviceStep,
    Message,
    SystemPromptStep,
    TaskStep,
    ToolCall,
)

RUNS = "runs"
"""In a `Deed`, stands in for the argument of a call that is a command line."""
TOLD = ""
"""The source of what was in the task or the conversation, and not in a tool's result."""
PASSED = " "
"""The source of what the agent itself first passed to a call that succeeded."""

_SIGHTINGS = 4
"""How many of the latest results that show a thing are remembered."""
_RECENT_DEEDS = 12

Deed = tuple[str, str | None, str | None]
"""A tool that succeeded, perhaps with one of its arguments and the value of that."""


class FailedCall(NamedTuple):
    error: str
    position: int


class Trail:
    """The events of one run, in order. Threads may share it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.root = ""
        """The project's folder, if the run named one."""
        self.is_whole = True
        """False if the run has a past that the trail lacks."""
        self.log: list[ToolCall | str] = []
        """The calls, and what the user or the system said."""
        self.calls = 0
        self.times: list[datetime | None] = []
        """When each call ended, if that is known."""
        self.tools: set[str] = set()
        self.deeds: defaultdict[Deed, list[int]] = defaultdict(list)
        """The positions at which each succeeded."""
        self.last_success = -1
        self.has_installed = False
        self.users_of: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """For a value, when each tool last succeeded with it, the latest last."""
        self.failed: dict[str, FailedCall] = {}
        """By identity, the calls whose last try failed, since the user last spoke."""
        self.failed_at: dict[str, int] = {}
        """The position of each tool's last call, if that failed."""
        self.trials: dict[str, str] = {}
        """The lesson that each call was let through to test, by the call's identity. Once any call
        has ended, the rule may no longer be met, so they are cleared."""
        self.last_advice: tuple[object, ...] = ()
        self._stopped: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._has_turn = False
        self._latest: dict[Deed, None] = {}
        self._at_work: set[str] = set()
        # Results are read only when a lesson asks about them, since most lessons do not.
        self._unread: deque[tuple[str, Any]] = deque()
        self._sources: dict[str, str] = {}
        self._unparsed: deque[tuple[str, list[str], Any]] = deque()
        self._things: defaultdict[str, deque[Fields]] = defaultdict(
            lambda: deque(maxlen=_SIGHTINGS)
        )
        self._results: dict[str, Fields] = {}

    @classmethod
    def of(cls, history: "Trail | Iterable[Event | Mapping[str, Any]] | None") -> "Trail":
        """From events, as models or dicts."""
        if isinstance(history, Trail):
            return history
        if isinstance(history, str | bytes | Mapping | Event) or not isinstance(
            history, Iterable | None
        ):
            raise InvalidInputError("history: must be a list of the run's earlier events")
        trail = cls()
        for position, event in enumerate(history or (), 1):
            try:
                trail.add(event if isinstance(event, Event) else parse_event(event))
            except InvalidInputError as error:
                raise InvalidInputError(f"history: event {position}: {error}") from None
        return trail

    def add(self, event: Event) -> None:
        """What the agent said is passed over: a value that it made up is not thereby known."""
        with self.lock:
            match event:
                case ActionStep():
                    for call in event.tool_calls:
                        self.add_call(call, event)
                case AdviceStep():
                    self._advised(event)
                case TaskStep():
                    self.root = event.cwd or self.root
                    if event.follows and (event.follows == UNKNOWN or not self._has_turn):
                        self.lose_history()
                    self._has_turn = True
                    self.tell(event.task)
                case SystemPromptStep():
                    self.tell(event.system_prompt)
                case Message() if event.role != "assistant":
                    self._has_turn |= event.role != "system"
                    self.tell(event.content)

    def lose_history(self) -> None:
        """From now on no rule about the run's past is met, since that is not all known."""
        self.is_whole = False

    def tell(self, text: str) -> None:
        """Add what the user or the system said."""
        self.log.append(text)
        self._unread.append((TOLD, text))
        self.failed.clear()  # the user may have mended something

    def add_call(self, call: ToolCall, step: ActionStep | None = None) -> None:
        """A call whose status is unknown is taken to have worked, so that it causes no alarm."""
        if call.was_refused:
            return
        if step and call.output is None and call.error is None:  # the step's result is the call's
            error = str(step.error) if step.error else None
            output = None if call.status == "error" else step.observations
            call = call.model_copy(update={"output": output, "error": error})
        position, self.calls = self.calls, self.calls + 1
        self.log.append(call)
        self.times.append(step.time if step else None)
        self.tools.add(call.name)
        self.trials.clear()
        if call.status == "error":
            failure = FailedCall(failure_text(call), position)
            self.failed[identity(call.name, call.arguments)] = failure
            self.failed_at[call.name] = position
            return
        if self.failed:
            self.failed.pop(identity(call.name, call.arguments), None)
        self.failed_at.pop(call.name, None)
        self.last_success = position
        self._unread.extend([(PASSED, call.arguments), (call.name, call.output)])
        self._succeeded(call, position)

    def _succeeded(self, call: ToolCall, position: int) -> None:
        values = flatten(call.arguments)
        latest: list[Deed] = [(call.name, None, None)]
        deeds = set(latest)
        if line := command_argument(call.name, values):
            commands = read_line(values[line][0]).commands
            latest = [(call.name, RUNS, each.head) for each in commands]
            deeds.update(latest, ((call.name, RUNS, each.program) for each in commands))
            self.has_installed |= any(map(self.installs, commands))
        else:
            spelt = [(n, s) for n, found in values.items() for s in map(spelling, found) if s]
            deeds.update((call.name, name, text) for name, text in spelt)
            for _, text in spelt:
                self.users_of[text].pop(call.name, None)
                self.users_of[text][call.name] = position
            self._unparsed.append((call.name, [text for _, text in spelt], call.output))
        for deed in deeds:
            self.deeds[deed].append(position)
        for deed in latest:
            self._latest.pop(deed, None)
            self._latest[deed] = None

    @staticmethod
    def installs(command: Command) -> bool:
        """A package is often named otherwise than the program that it brings."""
        return "install" in command.operands[:3] or command.head in ("apk add", "uv add", "npm i")

    def _advised(self, step: AdviceStep) -> None:
        """Adding the same advice again changes nothing."""
        call = identity(step.tool, step.arguments)
        if step.stopped:
            self._stopped[step.tool][call] = step.arguments
        if step.trial:
            self.trials[call] = step.lesson_id
        self.last_advice = self.advice_key(step, self.calls)

    @staticmethod
    def advice_key(step: AdviceStep, position: int) -> tuple[object, ...]:
        return step.lesson_id, step.moment, step.tool, step.arguments, position

    def stopped(self, tool: str) -> list[Any]:
        """The arguments of the tool's calls that were stopped."""
        with self.lock:
            return list(self._stopped.get(tool, {}).values())

    def recent(self) -> tuple[Deed, ...]:
        """The last few tools and commands to have succeeded, the most recent first."""
        return tuple(islice(reversed(self._latest), _RECENT_DEEDS))

    def has_shown(self, word: str) -> bool:
        """Whether a call that worked held this word, or a path's last step, or gave it back."""
        self._read()
        name = tokens(word.rstrip("/").rpartition("/")[2])
        return bool(name) and self._at_work.issuperset(name)

    def source_of(self, value: str) -> str | None:
        """The tool whose result first held `value`, `TOLD` or `PASSED`. None if nothing did."""
        self._read()
        sources = [self._sources.get(token) for token in tokens(value)]
        return None if None in sources else next(filter(None, sources), TOLD)

    def shown(self, value: str) -> Fields:
        """The state in which the thing that `value` names was last shown."""
        self._parse()
        return {key: text for seen in self._things.get(value, ()) for key, text in seen.items()}

    def results(self) -> dict[str, Fields]:
        """The fields of each tool's last result."""
        self._parse()
        return dict(self._results)

    def release(self) -> None:
        """Let go of the results, once no more calls are to be checked."""
        for held in (self._unread, self._sources, self._unparsed, self._things, self.users_of):
            held.clear()
        self.log.clear()
        self._at_work.clear()

    def _read(self) -> None:
        while self._unread:
            source, value = self._unread.popleft()
            whole = tokens_in(value)
            if source != TOLD:
                self._at_work |= whole
            for token in whole | pieces(whole):
                self._sources.setdefault(token, source)

    def _parse(self) -> None:
        while self._unparsed:
            tool, asked_about, output = self._unparsed.popleft()
            whole, things = read_result(tool, output)
            self._results[tool] = whole
            named = {name for names, _ in things for name in names}
            unnamed = [value for value in asked_about if value not in named or len(things) > 1]
            for names, fields in [(unnamed if whole else [], whole), *things]:
                for name in names:
                    self._things[name].append(fields)
