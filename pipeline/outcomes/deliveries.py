"""Who delivered: each candidate's record on the related runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from thence.pipeline.constraints import Constraints
from thence.pipeline.index.resources import Resources
from thence.pipeline.language.phrasing import excerpt, wording_of
from thence.pipeline.outcomes.runs import CountedRun
from thence.pipeline.outcomes.wordings import leading_wordings
from thence.pipeline.store import Store
from thence.pipeline.values.evidence import Candidate, Delivery, Path, Standing
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.proposals import actor_basis
from thence.pipeline.values.rates import wilson

MOST_CITED = 400
"""Events cited for one figure. The rest are covered by its basis."""

MOST_STRENGTHS = 3

AFFINITY = 0.35
"""What being tied to the goal in the graph is worth: about as much as delivering 2 of 2."""


def merit(standing: Standing) -> float:
    """The success rate that a record proves, plus what the graph promises and it leaves open."""
    low, high = wilson(standing.successes, standing.trials)
    return standing.closeness * low + AFFINITY * standing.affinity * high


def deliveries(
    runs: Sequence[CountedRun],
    closeness: Mapping[str, float],
    paths: Sequence[Path],
    store: Store,
    allowed: Constraints,
) -> list[Delivery]:
    """The record of everyone who did one of `runs`, and of whatever a path ties to them."""
    keys = {actor: name_key(actor) for run in runs for actor in run.actors}
    nodes = store.graph.nodes(keys.values())
    actors = {name: Candidate.of(nodes[key]) for name, key in keys.items() if key in nodes}
    own: dict[Candidate, list[CountedRun]] = defaultdict(list)
    for run in runs:
        for actor in {actors[name] for name in run.actors if name in actors}:
            own[actor].append(run)
    records = [_record(who, some, closeness, allowed) for who, some in own.items()]

    reach: dict[Candidate, set[str]] = defaultdict(set)
    for path in paths:
        if path.end not in own:
            reach[path.end].update([path.end.key, *path.via])
    tied = [run for run in runs if run.ties]
    for who, projects in reach.items():
        # Nobody is credited with a run that one of their peers did.
        some = [
            run
            for run in tied
            if not projects.isdisjoint(run.ties)
            and all(actors[name].type != who.type for name in run.actors if name in actors)
        ]
        if some:
            record = _record(who, some, closeness, allowed)
            records.append(record._replace(inherited=any(who.key not in r.ties for r in some)))
    return sorted(records)


def strengths(
    runs: Sequence[CountedRun], keys: Sequence[str], resources: Resources, allowed: Constraints
) -> list[Delivery]:
    """The record of each of these entities on each kind of task, the surest first."""
    records, store = [], resources.store
    for node in store.graph.nodes(keys).values():
        own = [run for run in runs if any(name_key(name) in node.spellings for name in run.actors)]
        tasks = store.memories.tasks_of(run.id for run in own)
        wordings = {run_id: wording_of(task.content) for run_id, task in sorted(tasks.items())}
        leaders = leading_wordings(wordings.values(), resources.embedder)
        kinds: dict[str, list[CountedRun]] = defaultdict(list)
        for run in own:
            if (wording := wordings.get(run.id)) is not None:
                kinds[f"tasks like “{excerpt(leaders.get(wording, wording))}”"].append(run)
        for work, some in kinds.items():
            record = _record(Candidate.of(node), some, defaultdict(lambda: 1.0), allowed)
            records.append(record._replace(work=work))
    records.sort(key=lambda record: (-wilson(record.successes, record.runs)[0], record.work))
    return records[:MOST_STRENGTHS]


def _record(
    who: Candidate, runs: list[CountedRun], closeness: Mapping[str, float], allowed: Constraints
) -> Delivery:
    """By the runs that have an outcome. Only if none has are their calls counted instead."""
    judged = [run for run in runs if run.outcome]
    runs = sorted(judged or runs, key=lambda run: run.id)
    statuses = ([each.call.status for each in run.calls] for run in runs)
    ended = [[each == "success" for each in some if each != "unknown"] for some in statuses]
    shares = [float(bool(run.success)) for run in judged] or [
        sum(each) / len(each) for each in ended
    ]
    deciding = [id_ for run in runs for id_ in run.deciding_ids]
    tasks = [run.task_id for run in runs if run.task_id]
    cited = [*deciding, *(tasks if allowed.allows_memory_type("event") else ())][:MOST_CITED]
    whole = len(cited) == len(deciding) + len(tasks)
    doers = {name_key(actor) for run in runs for actor in run.actors}
    return Delivery(
        who=who,
        successes=round(sum(shares), 6),
        runs=len(runs),
        closeness=round(sum(closeness[run.id] for run in runs) / len(runs), 3),
        source_ids=cited,
        basis=[] if whole else [actor_basis(key) for key in sorted(doers)],
        calls=None if judged else (sum(map(sum, ended)), sum(map(len, ended))),
    )
