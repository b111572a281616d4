"""Every Redis key that Thence uses, and what it holds.

Times are microseconds since 1970. `|` below stands for NUL, which separates the parts of a field
or member; cleaned text never holds one. A "sorted index" is a sorted set whose scores are all 0,
read by prefix. A `layer` says who may see something: see `store.audiences`.
"""

from datetime import date
from urllib.parse import quote

from thence.pipeline.store.audiences import user_tag

FORMAT = 3
"""The version of everything described here. A change needs a migration and a test."""

SEP = "\0"

META = "thence:meta"
"""Hash: `format`; the workers' `policy`; the time of the last `beat`; the `index` stamp, when a
batch was last `indexed`, and any `index_problem`; the progress of
`store.disk` and `store.upgrade`; the identity of this `store`."""
NAMESPACES = "thence:namespaces"
"""Set: every namespace that holds anything."""
BUSY = "thence:busy"
"""Set: namespaces that may have unfinished work. The sweep looks at these alone."""
ERASING = "thence:erasing"
"""Set: namespaces being erased. They take no events."""
ERASED = "thence:erased"
"""Set: erased namespaces whose points are still in the index."""
WORKERS = "thence:workers"
"""Sorted set: `queue|host:pid` by the time at which it last reported."""
INDEX_READS = "thence:index:reads"
INDEX_WRITES = "thence:index:writes"
"""Lists: requests to whoever serves the index."""
API_KEYS = "thence:api-keys"
"""Hash: the hash of an API key -> what it may do."""
WEBHOOKS = "thence:webhooks"
"""Sorted set: `namespace|id` of each webhook in an `outbox`, by when it is next to be tried."""
JOURNAL = "thence:journal"
"""Stream: what has been forgotten, erased or revoked; see `store.journal`."""
REFLECTIONS = "thence:reflections"
"""Hash: namespace -> how many passes have begun since one last finished, and why they failed."""
ROOM = "thence:room"
"""Sorted set: `time|bytes in use`, sampled now and then, by time."""
CELERY = "thence:celery:"
"""The prefix of Celery's own keys. Each queue is a list named by it and the queue."""


def reply(request_id: str) -> str:
    """List, expiring: the answer to one request."""
    return f"thence:reply:{request_id}"


def lease(name: str) -> str:
    """String, expiring: held during work that only one worker should be doing."""
    return f"thence:lease:{name}"


class Keys:
    """The keys of one namespace. Its name is percent-encoded, so no name can reach another's.

    Keys under `view` exist once for the whole namespace and once more for each user. A user's event
    is counted in both, so a user's figures cost no more to read than the operator's.
    """

    def __init__(self, namespace: str, user_id: str | None = None) -> None:
        self.prefix = p = f"thence:ns:{quote(namespace, safe='')}:"
        self.view = view = p if user_id is None else f"{p}user:{user_tag(user_id)}:"

        self.state = p + "state"
        """Hash of counters; see `store.state`."""
        self.events = p + "events"
        """Stream: events that are acknowledged but not yet applied."""
        self.unindexed = p + "unindexed"
        """Stream: batches of memory ids whose points in the index are out of date."""
        self.part_indexed = p + "part-indexed"
        """Sorted set: `position|memory id` of long memories with passages still to index, by the
        arrival of the entry that asked for them."""
        self.unextracted = p + "unextracted"
        """Sorted set: ids of memories that the model has yet to read, by arrival."""
        self.metrics = p + "metrics"
        """Hash: `name|label` -> a running total."""
        self.dead_letters = p + "dead-letters"
        """Hash: id -> `DeadLetter`."""

        self.ledger = p + "ledger"
        """Hash: event id -> `Entry`, or the empty string once the event is forgotten."""
        self.old_ledger = p + "old-ledger"
        """During an upgrade: the part of the ledger that is still in an earlier format."""
        self.labelled = p + "labelled"
        """Sorted index: `label|event id`, for each of an event's metadata and for its user."""
        self.users = p + "users"
        """Sorted set: user ids by their number of events."""
        self.owners = p + "owners"
        """Hash: run id -> `Owner`. An agent's run with no user has no field."""
        self.forgotten_runs = p + "forgotten-runs"
        """Set of run ids."""
        self.cutoffs = p + "cutoffs"
        """Sorted index: `label|Cutoff`, for each user, metadata or entity that was forgotten."""
        self.memories = p + "memories"
        """Hash: memory id -> `Memory`, compressed by `store.bodies`. Active conclusions too."""
        self.endings = p + "endings"
        """Hash: memory id -> `Ending`, for one that is expired, or replaced in whole or part."""
        self.expiring = p + "expiring"
        """Sorted set: ids of notes and conclusions by the time at which they expire, and
        `|memory id` by when one that is dated in the future begins, or replaces it."""
        self.supersessions = p + "supersessions"
        """Sorted index: `old id|time|new id`."""
        self.contested = p + "contested"
        """Hash: how many notes supersede an `id`, or are exclusive in a `|predicate`."""
        self.doubts = p + "doubts"
        """Hash: something whose consequences are not yet worked out -> a token of when."""
        self.purges = p + "purges"
        """Hash: id -> a `Purge` in progress."""
        self.scrubs = p + "scrubs"
        """Hash: id -> a `Scrub`: forgotten text still to be taken out of recorded model inputs."""

        self.entities = view + "entities"
        """Sorted set: name keys, aliases included, by the number of memories that name them."""
        self.shared_entities = p + "shared-entities"
        """The same, for shared memories alone."""
        self.facts = p + "facts"
        """Sorted index: `layer|key|direction|predicate|other key|age|memory id|exclusive`."""

        self.runs = view + "runs"
        """Sorted set: run ids by the time of their first event."""
        self.all_runs = p + "runs"
        """The operator's `runs`, whoever reads."""
        self.recorded = p + "recorded"
        """Sorted index: `layer|run id` of the runs that have model inputs."""
        self.tasks = p + "tasks"
        """Sorted index: `run id|time|event id` of each task."""
        self.actors = view + "actors"
        """Sorted set: the names of whoever acted in runs, by their number of events."""
        self.ahead = view + "ahead"
        """Sorted set: ids of events that were dated later than they arrived, by their time."""
        self.timelines = p + "timelines"
        """Sorted set: runs that still have raw steps, by the arrival of the latest."""
        self.tools = view + "tools"
        """Sorted set: tool names by their number of calls."""

        self.conclusions = p + "conclusions"
        """Hash: id -> `StoredConclusion`, whatever its status."""
        self.supports = p + "supports"
        """Sorted index: `source id|conclusion id`; also `|basis|conclusion id` for its tallies,
        its question, its user and the metadata that it was asked under."""
        self.unverified = p + "unverified"
        """Sorted set: conclusion ids by when they are due to be verified. Stale ones are first."""
        self.strengths = p + "strengths"
        """Sorted set: ids of active conclusions by confidence."""
        self.lessons = p + "lessons"
        """Set: ids of the conclusions that reflection drew."""
        self.muted = p + "muted"
        """Set: ids of the lessons that no agent is to be given."""
        self.rules = p + "rules"
        """Hash: `file` -> the rules that were applied; `since` -> from when lessons need review."""
        self.carried = p + "carried"
        """Set: ids of the lessons among those rules."""
        self.verdicts = p + "verdicts"
        """Hash: lesson id -> an operator's decision on it."""
        self.announced = p + "announced"
        """Hash: lesson id -> its kind and tool, for those that the webhook has been told of."""
        self.outbox = p + "outbox"
        """Hash: id -> the body of a webhook that is still to be sent, and how often it failed."""
        self.advised = p + "advised"
        """Sorted set: runs whose raw steps hold advice or a place in a holdout trial, by time."""
        self.barred = p + "barred"
        """Hash: a forgotten conclusion's id, or hashes of its words -> when it was forgotten. A
        user's field begins with `user tag|`."""
        self.answers = p + "answers"
        """Hash: query key -> `Answer`; `query key|footing` -> `Footing`; `query key|asked` -> the
        query and what its answer cites."""
        self.answer_ages = p + "answer-ages"
        """Sorted set: query keys by when they were last answered."""
        self.watches = p + "watches"
        """Hash: query key -> a standing question."""

        self.waiting_jobs = p + "jobs:waiting"
        """Sorted set: job ids in the order in which they will start."""
        self.running_jobs = p + "jobs:running"
        """Sorted set: job ids by the time at which the sweep should look at them."""
        self.finished_jobs = p + "jobs:finished"
        """Sorted set: job ids by when they ended."""
        self.model_health = p + "model-health"
        """Hash: the model's recent failures; see `store.budget`."""

    def wakeup(self, task: str) -> str:
        """String, expiring: the Celery message for this task that is on its way to a worker."""
        return f"{self.prefix}wakeup:{task}"

    def shelf(self, layer: str, name: str) -> str:
        """Sorted set: ids of the memories of one sort that hold now, by time."""
        return f"{self.prefix}shelf:{layer}:{name}"

    def entity(self, layer: str, key: str) -> str:
        """Hash: each facet of an entity (spelling, type, alias, predicate) -> a count."""
        return f"{self.prefix}entity:{layer}:{key}"

    def tied(self, key: str) -> str:
        """Sorted set: `run id|event id` of the tasks that list an entity, by time."""
        return f"{self.view}tied:{key}"

    def run(self, run_id: str) -> str:
        """Sorted set: `order|event id` of every event of a run, by time."""
        return f"{self.prefix}run:{run_id}"

    def marks(self, run_id: str) -> str:
        """Set: the marks that sightings have left on a run."""
        return f"{self.prefix}marks:{run_id}"

    def steps(self, run_id: str) -> str:
        """Hash: event id -> the raw event, compressed, with a reference for its model input."""
        return f"{self.prefix}steps:{run_id}"

    def inputs(self, run_id: str) -> str:
        """Hash: digest -> one message of a model input, or a list of digests."""
        return f"{self.prefix}inputs:{run_id}"

    def tally(self, tool: str, actor_key: str | None = None) -> str:
        """Hash: a tool's counters, in all or for one actor."""
        return f"{self.view}tally:{tool}" + ("" if actor_key is None else SEP + actor_key)

    def calls(self, tool: str) -> str:
        """Sorted set: a tool's `LoggedCall`s by time."""
        return f"{self.view}calls:{tool}"

    def trials(self, lesson_id: str) -> str:
        """Hash: how often a lesson has been given since its last trial; see `lua/trial.lua`."""
        return f"{self.prefix}trials:{lesson_id}"

    def trial_run(self, run_digest: str) -> str:
        """Hash, expiring: which lessons a run goes without."""
        return f"{self.prefix}trial-run:{run_digest}"

    def with_status(self, status: str) -> str:
        """Sorted set: ids of the conclusions with a status, by when they got it."""
        return f"{self.prefix}status:{status}"

    def job(self, job_id: str) -> str:
        """Hash: a job's record; see `store.jobs`."""
        return f"{self.prefix}job:{job_id}"

    def job_ended(self, job_id: str) -> str:
        """List: holds one item once the job has ended, for waiters to block on."""
        return f"{self.prefix}job-ended:{job_id}"

    def spend(self, day: date) -> str:
        """Hash, expiring: calls and tokens spent on one UTC day."""
        return f"{self.prefix}spend:{day.isoformat()}"

    def is_spend(self, key: str) -> bool:
        return key.startswith(f"{self.prefix}spend:")


def join(*parts: str) -> str:
    return SEP.join(parts)


def under(*parts: str) -> tuple[str, str]:
    """The range of a sorted index that holds the members beginning with these parts."""
    prefix = join(*parts)
    return f"[{prefix}\0", f"({prefix}\1"


_TIME_SPAN = 10**18  # wider than the years 1 to 9999, so both forms are positive


def ascending(micros: int) -> str:
    """A time as text that sorts earliest first."""
    return f"{_TIME_SPAN + micros:016x}"


def descending(micros: int) -> str:
    """A time as text that sorts latest first."""
    return ascending(-micros)


def from_ascending(text: str) -> int:
    return int(text, 16) - _TIME_SPAN
