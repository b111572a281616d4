"""Which lessons bear on a task: those about the tools that runs of like tasks called.

Only what says what to do is given. A prohibition waits for the call that it is about, since a wrong
name in a prompt invites its use. Everyone's runs are consulted, but nothing of them is shown.
"""

from collections import Counter
from dataclasses import dataclass, field

from thence.advice.bearing import as_line, bearing_rules
from thence.advice.rulebook import is_about
from thence.pipeline.index.resources import Resources
from thence.pipeline.language.words import terms
from thence.pipeline.ranking import similar_work
from thence.pipeline.service import playbook
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import digest
from thence.schemas.lessons import Rule
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery
from thence.schemas.users import NOBODY

MOST_LESSONS = 5
MOST_WARNINGS = 2
"""Of those, failures with no known remedy. They tell an agent least."""

LIKE_RUNS = 40
ALIKE = 0.35
"""The cosine from which another task counts. It weighs by the square of its lead over this."""
OFTEN = 0.3
"""The share of like runs that must have called a tool. Each that met the error counts more."""
_MET_WEIGHT = 3
_ORDER = ("precondition", "correlation", "remedy", "names", "failure")


@dataclass
class _LikeWork:
    """Shares of the like runs, each run weighted by its likeness."""

    called: Counter[str] = field(default_factory=Counter)
    met: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By tool and kind of error."""
    task_ids: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    """The terms of the task itself."""

    def bearing(self, tool: str, kind: str) -> float:
        """How much a failure bears on the task. It does more if it uses the task's own words."""
        said = set(terms(kind))
        echoed = len(said & self.words) / len(said) if said else 0
        return self.called[tool] + _MET_WEIGHT * self.met[tool, kind] * (1 + _MET_WEIGHT * echoed)


def guidance(
    query: ReasoningQuery, resources: Resources, run_id: str | None, needed: set[str]
) -> tuple[list[str], list[str]]:
    """The written rules, and the lessons, that bear on the task. The most useful first.

    `needed` holds the tools that close examples call. If there are any, a lesson about another
    tool waits for its call, since a model takes it as a hint to make one. And a bare warning
    adds nothing to an example.
    """
    store, given = resources.store, query.constraints
    wanted = not given.memory_types or {"derived", "tool"} & set(given.memory_types)
    if not wanted or given.as_of:
        return [], []
    own = store.for_user(None if given.user_id == NOBODY else given.user_id)
    if store.lessons.revision() is None:
        lessons, rules = [], playbook.written_rules(own)
    else:
        lessons = [
            each
            for each in playbook.in_force(own)
            if each.derived.confidence_score >= given.min_confidence
        ]
        rules = playbook.rules_in_force(own, lessons)
    if not (lessons or rules):
        return [], []
    like = _like_work(query.goal, resources)
    for tool in {*store.tools.names(), *(rule.tool for rule in rules)}:
        if (name := set(terms(tool.rpartition(".")[2].replace("_", " ")))) and name <= like.words:
            like.called[tool] = 1
    called = [tool for tool, share in like.called.items() if share >= OFTEN]
    written = bearing_rules(
        (rule for rule in rules if rule.kind == "written"),
        query.goal,
        lambda rule: any(is_about(rule, tool) for tool in called),
    )
    relevant = (r for r in rules if not needed or (r.tool in needed and r.kind != "failure"))
    learned = _rules([rule for rule in relevant if rule.kind != "written"], like)
    return list(map(as_line, written)), _lessons(learned, lessons, like, run_id, own)


def _lessons(
    rules: list[Rule],
    lessons: list[StoredConclusion],
    like: _LikeWork,
    run_id: str | None,
    own: Store,
) -> list[str]:
    told = [
        rule.brief
        for rule in rules[:MOST_LESSONS]
        if rule.kind != "failure"
        if not (run_id and _is_on_trial(rule, run_id, own))
    ]
    observed = [each.derived.content for each in lessons if _is_observed_of(each, like)]
    warnings = [rule.brief for rule in rules if rule.kind == "failure"][:MOST_WARNINGS]
    return [*told, *observed, *warnings][:MOST_LESSONS]


def _is_on_trial(rule: Rule, run_id: str, store: Store) -> bool:
    return rule.kind == "precondition" and store.trials.is_due(rule.lesson_id, run_id, "told")


def _like_work(task: str, resources: Resources) -> _LikeWork:
    store, like = resources.store, _LikeWork(words=set(terms(task)))
    found = similar_work(task, ReasoningConstraints(), resources, LIKE_RUNS)
    weights = {id_: (cosine - ALIKE) ** 2 for id_, cosine, _ in found if cosine > ALIKE}
    memories = store.memories.as_stored(list(weights)).values()
    by_run = {each.run_id: each for each in memories if each.run_id}
    total = sum(weights[each.id] for each in by_run.values())
    for run_id, entries in store.work.of(by_run).items():
        memory, calls = by_run[run_id], [call for entry in entries for call in entry.calls]
        failures = {(call.tool, call.error_kind) for call in calls if call.error_kind}
        like.task_ids.add(memory.id)
        like.called.update(dict.fromkeys({call.tool for call in calls}, weights[memory.id] / total))
        like.met.update(dict.fromkeys(failures, weights[memory.id] / total))
    return like


def _rules(rules: list[Rule], like: _LikeWork) -> list[Rule]:
    """Preconditions first. Nothing else is said of an error that a precondition would spare."""
    kinds = {digest(kind): kind for _, kind in like.met}
    spared = {
        (rule.tool, rule.error_digest)
        for rule in rules
        if rule.kind == "precondition" and [test.kind for test in rule.condition] != ["always"]
    }
    ranked = sorted(
        (_ORDER.index(rule.kind), -bearing, -rule.failures, at)
        for at, rule in enumerate(rules)
        if rule.brief
        and (rule.kind == "precondition" or (rule.tool, rule.error_digest) not in spared)
        if (bearing := _bearing(rule, kinds.get(rule.error_digest), like)) >= OFTEN
    )
    return [rules[at] for *_, at in ranked]


def _bearing(rule: Rule, kind: str | None, like: _LikeWork) -> float:
    """`kind` is its error, if like runs met that. One shell or database serves every sort of task,
    so a lesson about a word there needs more than that the tool is called."""
    test = rule.condition[0] if rule.condition else None
    if kind is None and (rule.kind == "failure" or (test and test.kind in ("uses", "runs"))):
        return 0
    return like.bearing(rule.tool, kind or "")


def _is_observed_of(lesson: StoredConclusion, like: _LikeWork) -> bool:
    derived = lesson.derived
    if lesson.rule:
        return False
    if derived.inference_type == "analogy":
        return 2 * len(like.task_ids.intersection(derived.source_memory_ids)) > len(like.task_ids)
    return any(like.called[tool] >= OFTEN for tool in derived.source_entities)
