"""The durable record of each reasoning job.

A job is a hash with the fields of `JobRecord`, and `state`: what its last stage produced. It waits
its turn, runs one stage at a time under a lease, and ends. Only the holder of the current `token`
can record a result, so a stage that is delivered twice takes effect once.
"""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import orjson

from thence.pipeline.store import keys, scripts
from thence.pipeline.store.change import Change, attempts, chunks
from thence.pipeline.store.connection import BLOCK_SECONDS, FullError
from thence.pipeline.store.part import Part
from thence.pipeline.store.policy import Policy
from thence.pipeline.store.wakeups import Task
from thence.pipeline.values.queues import Queue
from thence.schemas import limits
from thence.schemas.base import Model, digest, micros_from_now
from thence.schemas.errors import BacklogFullError
from thence.schemas.queries import JobStatus, ReasoningQuery, ReasoningTrace, Stage

LEASE_SECONDS = 6
"""Renewed while a worker lives. With the sweep's period, it bounds the pause after a crash."""
WAKEUP_SECONDS = 3
"""How long a wake-up may go unanswered before the sweep checks that it still exists."""
KEPT = 10_000
"""Ended jobs kept in a namespace, however young."""
_POLL_SECONDS = 0.05
_LEAD_SECONDS = 60
_BACKGROUND = 10**15  # added to a waiting job's place, so that people's questions go first

Purpose = Literal["ask", "watch", "verify"]


class JobRecord(Model):
    id: str
    query: str
    purpose: Purpose
    submitted: int
    status: JobStatus
    stage: Stage = "retrieve"
    queue: Queue = "index"
    wakeup: str = ""
    """The Celery message last sent for it."""
    token: str = ""
    deliveries: int = 0
    """How often this stage has begun without ending well."""
    attempt: int = 1
    """Which try at the model this is."""
    spent: str = "{}"
    """JSON: the tokens that earlier tries used."""
    restarts: int = 0
    not_before: int = 0
    cites: str = "[]"
    """JSON: the memories that its state or trace quotes."""
    turn: int = 0
    trace: str = ""
    error: str = ""
    state: str = ""

    @property
    def user_id(self) -> str | None:
        return ReasoningQuery.model_validate_json(self.query).constraints.user_id

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


def background_id(purpose: Purpose, query: ReasoningQuery) -> str:
    """Background jobs for one question share an id, so they cannot pile up."""
    return f"{purpose}-{query.key()}"


class Jobs(Part):
    def read(self, job_id: str) -> JobRecord | None:
        fields = self.redis.hgetall(self.keys.job(job_id))
        job = JobRecord.model_validate({"id": job_id, **fields}) if fields else None
        return job if job and (self.user_id is None or self.owns(job.user_id)) else None

    def submit(self, query: ReasoningQuery) -> str:
        return self._submit(query, "ask")

    def submit_for(self, purpose: Purpose, queries: Mapping[str, ReasoningQuery]) -> list[str]:
        """A job for each watch or conclusion, by its id, unless that has since been forgotten."""
        held = self.keys.watches if purpose == "watch" else self.keys.conclusions
        ids = [self._submit(query, purpose, held, id_) for id_, query in queries.items()]
        return [job_id for job_id in dict.fromkeys(ids) if self.redis.exists(self.keys.job(job_id))]

    def _submit(self, query: ReasoningQuery, purpose: Purpose, *while_held: str) -> str:
        query = self.confined(query)
        job_id = os.urandom(10).hex() if purpose == "ask" else background_id(purpose, query)
        waiting, running, room = self._places()
        if waiting >= limits.WAITING_JOBS:
            raise BacklogFullError(
                f"{waiting:,} questions are waiting, which is the limit. Try again shortly."
            )
        status = None if purpose == "ask" else self.redis.hget(self.keys.job(job_id), "status")
        if status in ("queued", "running"):
            return job_id
        for at_once in (True, False) if room > 0 and not waiting else (False,):
            change = self.change()
            change.expect(status, "HGET", self.keys.job(job_id), "status")
            if while_held:
                change.expect(1, "HEXISTS", *while_held)
            self._enqueue(change, job_id, query.compact(), purpose)
            if at_once:
                self._start(change, [job_id], running)
            if change.commit() and at_once:
                return job_id
        self.admit()
        return job_id

    def _places(self) -> tuple[int, int, int]:
        """How many jobs wait, how many run, and how many more may."""
        waiting, running, policy = self._batch(
            [
                ("ZCARD", self.keys.waiting_jobs),
                ("ZCARD", self.keys.running_jobs),
                ("HGET", keys.META, "policy"),
            ]
        )
        return waiting, running, Policy.model_validate_json(policy or "{}").jobs_in_flight - running

    def reopen(self, job: JobRecord) -> None:
        """Run an ended job again under its own id."""
        change = self.change()
        change.expect(job.status, "HGET", self.keys.job(job.id), "status")
        self._enqueue(change, job.id, job.query, job.purpose)
        change.commit()
        self.admit()

    def _enqueue(self, change: Change, job_id: str, query: str, purpose: Purpose) -> None:
        self.delete(change, job_id)
        now = micros_from_now()
        self._set(change, job_id, query=query, purpose=purpose, submitted=now, status="queued")
        change.do("ZADD", self.keys.waiting_jobs, now + _BACKGROUND * (purpose != "ask"), job_id)
        self.note_namespace(change)
        self.mark_busy(change)

    def admit(self) -> None:
        """Start waiting jobs while there is room. The cap keeps one namespace from the queues."""
        for _ in attempts():
            waiting, running, room = self._places()
            if room <= 0 or not waiting:
                return
            change, ids = self.change(), self.redis.zrange(self.keys.waiting_jobs, 0, room - 1)
            for job_id in ids:
                change.expect("queued", "HGET", self.keys.job(job_id), "status")
            self._start(change, ids, running)
            if change.commit():
                return

    def _start(self, change: Change, ids: Sequence[str], running: int) -> None:
        change.expect(running, "ZCARD", self.keys.running_jobs)
        for job_id in ids:
            change.do("ZREM", self.keys.waiting_jobs, job_id)
            self.send(change, job_id, "retrieve", "index")

    def send(self, change: Change, job_id: str, stage: Stage, queue: Queue) -> None:
        """Release the job, and wake a worker to run `stage`."""
        task = Task(f"thence.{stage}", queue)
        message = task.message(self.namespace, job_id)
        self._set(change, job_id, status="running", stage=stage, queue=queue)
        self._set(change, job_id, wakeup=message, token="")
        change.do("ZADD", self.keys.running_jobs, micros_from_now(WAKEUP_SECONDS), job_id)
        change.do("LPUSH", task.queue_key, message)

    def claim(self, job_id: str, stage: Stage) -> JobRecord | None:
        """Take the job to run `stage`. None if it is elsewhere, or in another worker's hands."""
        names = [self.keys.job(job_id), self.keys.running_jobs]
        args = [job_id, stage, os.urandom(8).hex(), *map(micros_from_now, (0, LEASE_SECONDS))]
        if found := scripts.run(self.redis, "claim", names, args):
            fields = zip(found[::2], found[1::2], strict=True)
            return JobRecord.model_validate(dict(fields, id=job_id))
        return None

    def lead(self, job: JobRecord, question: str) -> bool:
        """Whether this job, of those that ask `question`, is the one to infer its answer now."""
        change, lease = self.change(), keys.lease(f"infer:{digest(self.namespace, question)}")
        leader = change.watch("GET", lease)
        other = self.read(leader) if leader not in (None, job.id) else None
        if other is not None and not other.ended:
            return False
        change.do("SET", lease, job.id, "EX", _LEAD_SECONDS)
        return change.commit()

    def guarded(self, job: JobRecord) -> Change:
        change = self.change()
        self.guard(change, job)
        return change

    def guard(self, change: Change, job: JobRecord) -> None:
        """Make `change` apply only if the job has not moved on since it was read."""
        fields = ("status", "token", "wakeup")
        if job.status == "queued":
            change.expect(job.status, "HGET", self.keys.job(job.id), "status")
        else:
            expected = [getattr(job, name) for name in fields]
            change.expect(expected, "HMGET", self.keys.job(job.id), *fields)

    def holds(self, job: JobRecord) -> bool:
        """Whether the claim under which `job` was read is still the current one."""
        return bool(self.redis.hget(self.keys.job(job.id), "token") == job.token)

    def has_wakeup(self, job: JobRecord) -> bool:
        """Whether its message is still in the queue."""
        return self.redis.lpos(keys.CELERY + job.queue, job.wakeup) is not None

    def renew(self, job: JobRecord, seconds: float = LEASE_SECONDS) -> None:
        change = self.guarded(job)
        change.do("ZADD", self.keys.running_jobs, micros_from_now(seconds), job.id)
        change.commit()

    def advance(
        self, job: JobRecord, state: str, cites: Sequence[str], stage: Stage, queue: Queue
    ) -> None:
        change = self.guarded(job)
        self._set(change, job.id, state=state, cites=orjson.dumps(cites).decode(), deliveries=0)
        self.send(change, job.id, stage, queue)
        change.commit()

    def defer(self, job: JobRecord, seconds: float, **fields: int | str) -> None:
        """Let go of the job. The sweep sends its stage again after `seconds`."""
        change, due = self.guarded(job), micros_from_now(seconds)
        self._set(change, job.id, token="", not_before=due, **fields)
        change.do("ZADD", self.keys.running_jobs, due, job.id)
        change.commit()

    def restart(self, change: Change, job: JobRecord) -> None:
        """Begin again from RETRIEVE, because some of its evidence has gone."""
        self._set(change, job.id, state="", cites="[]", deliveries=0, not_before=0)
        self._set(change, job.id, restarts=job.restarts + 1)
        self.send(change, job.id, "retrieve", "index")

    def end(self, change: Change, job_id: str, status: JobStatus, **fields: int | str) -> None:
        self._set(change, job_id, status=status, token="", wakeup="", state="", **fields)
        change.do("ZREM", self.keys.waiting_jobs, job_id)
        change.do("ZREM", self.keys.running_jobs, job_id)
        change.do("ZADD", self.keys.finished_jobs, micros_from_now(), job_id)
        change.do("RPUSH", self.keys.job_ended(job_id), 1)

    def finish(
        self, change: Change, job: JobRecord, trace: ReasoningTrace, cites: list[str], turn: int
    ) -> None:
        cited = orjson.dumps(cites).decode()
        self.end(change, job.id, "done", trace=trace.model_dump_json(), cites=cited, turn=turn)

    def cancel(self, job_id: str) -> bool:
        """False if the job had already ended."""
        for _ in attempts():
            job = self.read(job_id)
            if job is None or job.ended:
                return False
            change = self.guarded(job)
            self.end(change, job_id, "cancelled")
            if change.commit():
                break
        self.admit()
        return True

    def wait(self, job_id: str, seconds: float) -> None:
        """Block until the job ends, or for a short while. The marker stays for other waiters."""
        ended = self.keys.job_ended(job_id)
        try:
            self.redis.blmove(ended, ended, max(min(seconds, BLOCK_SECONDS), 0.002))
        except FullError:
            time.sleep(min(seconds, _POLL_SECONDS))

    def overdue(self) -> list[JobRecord]:
        """Running jobs whose lease, wake-up or pause has run out."""
        ids = self.redis.zrangebyscore(self.keys.running_jobs, "-inf", micros_from_now())
        return [job for job_id in ids if (job := self.read(job_id))]

    def fields(self, *names: str) -> Iterator[tuple[str, list[str]]]:
        """Each job's id, with some of its fields."""
        groups = (self.keys.waiting_jobs, self.keys.running_jobs, self.keys.finished_jobs)
        ids = [i for group in self._batch([("ZRANGE", g, 0, -1) for g in groups]) for i in group]
        for part in chunks(ids, 200):
            rows = self._batch([("HMGET", self.keys.job(job_id), *names) for job_id in part])
            for job_id, row in zip(part, rows, strict=True):
                yield job_id, [value or "" for value in row]

    def clear(self, change: Change, job: JobRecord) -> None:
        """Drop all that it has worked out. It starts again now, or when its result is next read."""
        change.expect(job.status, "HGET", self.keys.job(job.id), "status")
        if job.status == "running":
            self.restart(change, job)
        else:
            self._set(change, job.id, trace="", cites="[]")

    def delete(self, change: Change, job_id: str) -> None:
        change.do("DEL", self.keys.job(job_id), self.keys.job_ended(job_id))
        for group in (self.keys.waiting_jobs, self.keys.running_jobs, self.keys.finished_jobs):
            change.do("ZREM", group, job_id)

    def trim(self, retention_seconds: float) -> None:
        key, before = self.keys.finished_jobs, micros_from_now(-retention_seconds)
        old = self.redis.zrangebyscore(key, "-inf", before, withscores=True)
        surplus = self.redis.zrevrange(key, KEPT, -1, withscores=True)
        for part in chunks([*{*map(tuple, old), *map(tuple, surplus)}], 200):
            change = self.change()
            for job_id, ended in part:
                change.expect(ended, "ZSCORE", key, job_id)
                self.delete(change, job_id)
            change.commit()

    def _set(self, change: Change, job_id: str, **fields: int | str) -> None:
        change.do("HSET", self.keys.job(job_id), *(part for f in fields.items() for part in f))
