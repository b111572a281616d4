"""Learns all the rules that some calls teach. Reflection and the backtest both come here.

Everyone's calls teach what three witnesses share. Then each user's own calls teach what is for
that user alone, and those with no user what is for runs that have none.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from thence.advice.causes import rejects
from thence.pipeline.lessons import stated
from thence.pipeline.lessons.attempts import Attempt, by_kind, tasks_of
from thence.pipeline.lessons.culprits import culprits
from thence.pipeline.lessons.findings import Finding, finding, is_suspended
from thence.pipeline.lessons.induction import Search
from thence.pipeline.lessons.names import Usage, name_lessons
from thence.pipeline.lessons.natures import judge_natures
from thence.pipeline.lessons.prefixes import prefixes
from thence.pipeline.lessons.remedies import failure_lessons
from thence.pipeline.lessons.steps import asked_steps
from thence.pipeline.lessons.witnesses import ANYONE, Audience, is_shared, own_audience
from thence.pipeline.lessons.wording import precondition
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.lessons import Criterion

NEVER_WORKED_TASKS = 4
"""For a tool with no success at all, where there is nothing to compare with."""
MOST_USERS = 200
"""For one tool, whose own lessons are drawn: those who failed last."""

_LATEST_CALLS = 2_000

Proposer = Callable[[Search], Iterable[tuple[Finding, str]]]
"""Gives further conditions for a tool, each with a wording."""


@dataclass
class _Scope:
    """The calls of one tool that one audience learns from."""

    tool: str
    attempts: Sequence[Attempt]
    audience: Audience
    explained: set[Attempt]
    """The failures that some rule accounts for. All the scopes of a tool share this."""
    pooled: "_Scope | None" = None
    """Everyone's calls, where these are only some of them."""
    lessons: list[StoredConclusion] = field(default_factory=list)
    known: stated.Known = field(default_factory=set)

    def __post_init__(self) -> None:
        self.usable = [each for each in self.attempts if each.nature in (None, "mistake")]
        self.usage = Usage(self.usable, self.audience)
        self.search = Search(self.usable, self.audience)
        self._meeting: dict[str, list[Attempt]] = {}

    def unexplained(self) -> list[Attempt]:
        return [each for each in self.usable if each.error and each not in self.explained]

    def take(self, found: Finding, proposed: str | None = None) -> None:
        """Keep a finding, unless it is not this audience's to hear, or is suspended."""
        failures = [each for each in found.failures if each.error == found.error]
        if self.audience.is_anyone and not self._is_general(found, failures):
            return
        self.explained.update(found.failures)
        self.search.explained |= self.search.calls.of(set(found.met).intersection(self.usable))
        if self.pooled and self.pooled.has_outgrown(found):
            return
        lesson = precondition(self.tool, found, self.usage, proposed)
        if lesson.rule and not is_suspended(lesson.rule, found.met, self.usable):
            self.lessons.append(lesson)
            kinds = [test.kind for test in found.condition]
            self.known |= {each for each in stated.pointers(found.error) if [each[0]] == kinds}

    def has_outgrown(self, own: Finding) -> bool:
        """Whether a rule held for everyone, and has ended since its owner last failed. Else each
        user would have to find that out for themselves."""
        key = "".join(test.compact() for test in own.condition)
        if key not in self._meeting:
            self._meeting[key] = finding(own.condition, self.usable[-_LATEST_CALLS:]).met
        met, last = self._meeting[key], own.met[-1].when
        worked = next((each for each in met if each.error is None), None)
        return bool(worked and worked.when > last and is_shared(a for a in met if a.error))

    def _is_general(self, found: Finding, failures: list[Attempt]) -> bool:
        # The search has already asked about the words of its own tests.
        word = found.banned if found.condition[0].kind == "uses" else None
        return is_shared(failures) and (word is None or self.usage.may_tell(word, failures))


def learn(
    attempts: Mapping[str, Sequence[Attempt]],
    called: Iterable[str],
    propose: Proposer | None = None,
) -> list[StoredConclusion]:
    """From the calls of each tool that has failed, the earliest first. `called` names all tools."""
    scopes = []
    for tool, some in attempts.items():
        judge_natures(some)
        for scope in _scopes(tool, some):
            _explain(scope, propose if scope.audience.is_anyone else None)
            scopes.append(scope)
    known = {each for scope in scopes for each in scope.known}
    lessons: list[StoredConclusion] = []
    for scope in scopes:
        for found in stated.plain_mistakes(scope.unexplained(), scope.usable, known):
            scope.take(found)
        _never_worked(scope)
        lessons += scope.lessons
    if (found_tools := stated.unknown_tools(attempts, called)) and is_shared(found_tools.met):
        lessons.append(precondition("*", found_tools, Usage([], ANYONE)))
    return [*lessons, *_remedies(scopes)]


def _scopes(tool: str, attempts: Sequence[Attempt]) -> Iterator[_Scope]:
    explained: set[Attempt] = set()
    pooled = _Scope(tool, attempts, ANYONE, explained) if is_shared(attempts) else None
    yield from [pooled] if pooled else []
    own: defaultdict[str | None, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        own[attempt.user_id].append(attempt)
    failing = dict.fromkeys(each.user_id for each in reversed(attempts) if each.error)
    for user_id in list(failing)[:MOST_USERS]:
        yield _Scope(
            tool, own[user_id], own_audience(user_id), explained, pooled if len(own) > 1 else None
        )


def _explain(scope: _Scope, propose: Proposer | None) -> None:
    """What errors say themselves comes before any correlation."""
    for found in prefixes(scope.attempts, scope.audience):
        if not scope.explained.issuperset(found.failures):
            scope.take(found)
    for found in stated.spelt_out(scope.unexplained(), scope.usable, scope.audience):
        scope.take(found)
    # With no user, three tasks are three witnesses, so a correlation is never theirs alone.
    if not scope.audience.private:
        open_cases = [each for each in scope.unexplained() if not _names_its_cause(each)]
        for found in scope.search.induce(open_cases):
            scope.take(found)
        for found in asked_steps(scope.unexplained(), scope.usable, scope.audience):
            scope.take(found)
    for found in culprits(scope.unexplained(), scope.usage):
        scope.take(found)
    for found, wording in propose(scope.search) if propose else ():
        scope.take(found, wording)


def _names_its_cause(failure: Attempt) -> bool:
    """A value that is blamed may be wrong for a reason that a search can find. A name is not."""
    return any(p.role != "value" and rejects(failure.cause, p) for p in failure.blamed)


def _never_worked(scope: _Scope) -> None:
    """A tool that has always failed in one way, whatever it was given."""
    failures = scope.unexplained()
    if len(failures) == len(scope.attempts) and tasks_of(failures) >= NEVER_WORKED_TASKS:
        (kind, some), *_ = by_kind(failures).items()
        if some == failures and not any(each.blamed or each.situation.code for each in some):
            scope.take(Finding([Criterion(kind="always")], some, [], kind))


def _remedies(scopes: list[_Scope]) -> Iterator[StoredConclusion]:
    """A user has their own only where it says something that the shared one does not."""
    said: set[tuple[str, str, str, str]] = set()
    rules = (lesson.rule for scope in scopes for lesson in scope.lessons if lesson.rule)
    foreseen = {(r.tool, r.error_digest) for r in rules if r.condition[0].kind != "always"}
    for scope in scopes:
        lessons = [
            *failure_lessons(scope.tool, scope.attempts, scope.audience, foreseen),
            *(() if scope.audience.private else name_lessons(scope.tool, scope.usage)),
        ]
        for lesson in lessons:
            if rule := lesson.rule:
                key = rule.tool, rule.kind, rule.error_digest, rule.advice
                if scope.audience.is_anyone:
                    said.add(key)
                    said.add((rule.tool, "failure", rule.error_digest, ""))
                if scope.audience.is_anyone or key not in said:
                    yield lesson
