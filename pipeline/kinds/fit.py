"""A question that asks who or what is best for some work, or what someone is good at."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, Self

from thence.pipeline.constraints import Constraints
from thence.pipeline.graph.entity_types import is_a, is_person, node_class
from thence.pipeline.graph.nearby import on_topic, spread
from thence.pipeline.graph.quotes import named_beside
from thence.pipeline.graph.walker import Walker
from thence.pipeline.kinds.entities import Entities, by_candidate, cited_by, stated
from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.language.questions.intent import topic_without
from thence.pipeline.language.questions.sorts import class_of, is_doer
from thence.pipeline.language.questions.topic import Topic
from thence.pipeline.language.questions.wording import is_participle, read_predicate
from thence.pipeline.outcomes.deliveries import deliveries, merit, strengths
from thence.pipeline.outcomes.related import MOST_RUNS, runs_like, runs_tied
from thence.pipeline.outcomes.runs import read_runs
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import (
    MOST_CANDIDATES,
    Candidate,
    Choice,
    Delivery,
    Found,
    Path,
    Standing,
    Statement,
)
from thence.pipeline.values.question import Intent, Question
from thence.schemas.events import UNTYPED

_REASONS = 2
_ANOTHER_TIE = 0.1
"""What each further path adds to a candidate's best one."""
_INDIRECT = 0.5
"""What a record is worth that is a project's, or of calls with no outcome."""
_BELONGING = frozenset({"place", "member", "employ"})


class Fit(Entities):
    kind: Literal["fit"] = "fit"
    topic: str
    """What a candidate has to fit."""

    def candidates(self, question: Question) -> set[Candidate]:
        doers = {each.who for each in self.deliveries if _is_asked_for(each.who, question)}
        return super().candidates(question) | doers

    def choice(self, question: Question) -> Choice:
        return Choice(self.topic or question.intent.topic, question.intent.worst)

    def statements(self, question: Question) -> list[Statement]:
        """The best first, by what each has delivered and by how the graph ties it to the goal.

        If the goal asks who is worst, the surest to fail come first, by their runs alone.
        """
        records = {record.who: record for record in self.deliveries}
        ordered = sorted(self.paths, key=lambda path: (-path.strength, path.memory_ids))
        paths = by_candidate(ordered)
        standings = {
            who: _standing(paths.get(who, []), records.get(who)) for who in {*paths, *records}
        }
        if question.intent.worst:
            paths = {}
            standings = {
                who: each._replace(successes=each.trials - each.successes, affinity=0.0)
                for who, each in standings.items()
                if each.successes < each.trials
            }
        ranked = sorted(
            standings, key=lambda who: (-merit(standings[who]), standings[who].trials, who)
        )
        if not ranked or not merit(standings[ranked[0]]):
            return []
        statements = []
        for who in ranked[: min(question.query.max_results, MOST_CANDIDATES)]:
            own = paths.get(who, [])
            reasons = ([path for path in own if path.steps] or own)[:_REASONS]
            statement = stated(who, reasons, records.get(who))
            statements.append(statement.model_copy(update={"standing": standings[who]}))
        return statements


class Strengths(Entities):
    kind: Literal["strengths"] = "strengths"

    def filtered(self, question: Question, allowed: Constraints, removed: Counter[str]) -> Self:
        return self

    def statements(self, question: Question) -> list[Statement]:
        return [
            stated(record.who, [], record).model_copy(
                update={"subject": f"{record.who.name}: {record.work}", "answer": None}
            )
            for record in self.deliveries
        ]


def gather(inquiry: Inquiry) -> Findings | None:
    intent, nodes = inquiry.question.intent, inquiry.nodes
    if not (
        _asks_for_a_fit(intent, nodes, inquiry.allowed) or _asks_who_did(intent, inquiry.found)
    ):
        return None
    found, runs = survey(inquiry)
    if any(map(is_person, nodes)) and not (intent.who or inquiry.allowed.needs_entity):
        # What a named person merely said of a topic is no verdict on them. It can be quoted.
        judged = runs or any(path.steps for path in found.paths)
        return judge(found, runs, inquiry) if judged else None
    return (
        judge(found, runs, inquiry) if found.paths or runs or found.shortlist is not None else None
    )


def judge(found: Fit, related: dict[str, float], inquiry: Inquiry) -> Entities:
    """Count how each candidate's runs ended. With no topic, count by kind of task."""
    store, allowed = inquiry.resources.store, inquiry.allowed
    runs = read_runs(related, store, allowed, inquiry.removed, unjudged=True)
    people = [node.key for node in inquiry.nodes if is_person(node)]
    if (
        people
        and len(people) == len(inquiry.nodes)
        and not (found.topic or inquiry.question.intent.who)
    ):
        records = strengths(runs, people, inquiry.resources, allowed)
        return Strengths(deliveries=records, sources=cited_by(records, runs), among=found.among)
    records = deliveries(runs, related, found.paths, store, allowed)
    return found.model_copy(update={"deliveries": records, "sources": cited_by(records, runs)})


def survey(inquiry: Inquiry) -> tuple[Fit, dict[str, float]]:
    """Whatever is tied to the goal's topic, and how near to it each related run is."""
    query, intent = inquiry.question.query, inquiry.question.intent
    named, walker, resources = inquiry.nodes, inquiry.walker, inquiry.resources
    people = [node for node in named if is_person(node)]
    circles = [node for node in named if node not in people and _is_circle(node)]
    things = [node for node in named if node not in people + circles]
    subject = topic_without(intent.topic, (k for node in people + circles for k in node.spellings))
    if circles and not subject:  # "Who should I ask about Heron?"
        subject, things, circles = intent.topic, things + circles, []
    topic = Topic(subject, resources.embedder.embed, exact=not intent.advice)

    wanted = _wanted(intent, walker.allowed)
    seeds = on_topic(topic, things, inquiry.found, walker, resources.embedder)
    paths, projects = spread(seeds, query.reasoning_depth, wanted, walker)
    paths += named_beside(topic, inquiry.found, wanted, walker, resources.embedder)
    runs = runs_tied(projects, resources.store)
    for run_id, closeness in runs_like(topic, query.constraints, resources).items():
        runs[run_id] = max(closeness, runs.get(run_id, 0.0))
    if not (topic.words or things):  # "Who is the most reliable?"
        runs = dict.fromkeys(resources.store.work.latest(MOST_RUNS), 1.0)

    compared = not intent.who or (len(people) > 1 and " or " in query.goal)
    bounds, word = (people, "of") if people and compared else (circles, "in")
    shortlist = [node.key for node in people] if bounds is people else _within(circles, walker)
    among = f"{word} {' and '.join(node.name for node in bounds)}" if shortlist else ""
    paths = [path for path in paths if path.end.key not in {node.key for node in things}]
    among = f"{among} {inquiry.question.apart_from}".strip()
    return Fit(topic=topic.text, paths=paths, shortlist=shortlist, among=among), runs


def _asks_for_a_fit(intent: Intent, named: list[Node], allowed: Constraints) -> bool:
    typed, needs_record = allowed.given.entity_types, allowed.needs_record
    if intent.who:
        # "Who knows Go and lives in Porto?" was a lookup, and nobody does.
        linked = [node for node in named if node.predicates]
        listed = " and " in intent.topic and any(" and " not in node.key for node in linked)
        about_a_skill = intent.skill and not (intent.compound or listed) and len(linked) < 2
        return intent.advice or about_a_skill or needs_record or not intent.question
    if typed or needs_record:
        return True
    return intent.advice and (bool(intent.kind) or any(map(is_person, named)))


def _asks_who_did(intent: Intent, found: list[Found]) -> bool:
    """Whether some run's task has all the words of a "who" question: "Who pruned the orchard?"."""
    verb = intent.topic.partition(" ")[0].lower()
    tasks = (item for item in found if item.memory.kind == "task")
    return intent.who and is_participle(verb) and any(t.signals.get("terms") == 1 for t in tasks)


def _wanted(intent: Intent, allowed: Constraints) -> Callable[[Node, bool], bool]:
    def wanted(node: Node, able: bool) -> bool:
        if allowed.given.entity_types and allowed.allows_entity_type(node.type):
            return True
        if intent.kind and not intent.who and class_of(intent.kind[0]) != "person":
            return is_a(node, intent.kind[0]) or (is_doer(intent.kind[0]) and is_person(node))
        unknown = node.type == UNTYPED and node.name.istitle()
        organised = unknown or node_class(node) in ("group", "organization")
        return is_person(node) or (able and organised)

    return wanted


def _is_circle(node: Node) -> bool:
    """A team, a firm or a place: in a goal, it says where to look and not what for."""
    inward = [read_predicate(p).key.families for way, p, _ in node.predicates if way == "in"]
    known = node_class(node) in ("group", "organization", "place")
    return any(kinds & _BELONGING for kinds in inward) and (known or not node.typed)


def _within(circles: list[Node], walker: Walker) -> list[str] | None:
    """Who belongs to all of `circles`. None if there are none, or too many members to list."""
    members: set[str] | None = None
    for circle in circles:
        kinds = [
            k for k in walker.kinds([circle]) if read_predicate(k[1]).key.families & _BELONGING
        ]
        found = [walker.follow([circle], *kind) for kind in kinds]
        if not any(each.partial for each in found):
            keys = {link.far.key for each in found for link in each.links}
            members = keys if members is None else members & keys
    return None if members is None else sorted(members)


def _is_asked_for(doer: Candidate, question: Question) -> bool:
    """Whoever did related work is a candidate, unless the goal asks for another sort of thing."""
    intent = question.intent
    if intent.who or not intent.kind or question.query.constraints.entity_types:
        return True
    noun = intent.kind[0]
    sort = class_of(noun)
    return sort == class_of(doer.type) if sort else is_doer(noun)


def _standing(paths: list[Path], record: Delivery | None) -> Standing:
    witnesses = {tuple(path.memory_ids) for path in paths}
    affinity = paths[0].strength * (1 + _ANOTHER_TIE * min(len(witnesses) - 1, 3)) if paths else 0
    if record is None:
        return Standing(0, 0, 1.0, round(affinity, 3))
    closeness = record.closeness * (_INDIRECT if record.inherited or record.calls else 1.0)
    return Standing(record.successes, record.runs, closeness, round(affinity, 3))
