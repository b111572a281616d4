"""Drives the store in this process, for tests of behaviour that crosses no queue."""

import json

from thence import ActionStep, Client, Note, Outcome, Relation, TaskStep, ToolCall
from thence.pipeline.ingest.applying import apply_next
from thence.pipeline.store import bodies


class DirectClient(Client):
    """A client that applies its own events. Nothing is indexed, so it cannot search or reason."""

    def publish(self, events, **envelope):
        ids = super().publish(events, **envelope)
        self.apply()
        return ids

    def enqueue(self, events, **envelope):
        return super().publish(events, **envelope)

    def apply(self):
        while apply_next(self._store):
            pass


def fact(id, subject, predicate, target, *, exclusive=False, **fields):
    relation = Relation(subject=subject, predicate=predicate, object=target, exclusive=exclusive)
    content = f"{subject} {predicate.replace('_', ' ')} {target}"
    return Note(id=id, content=content, relations=[relation], **fields)


def call(tool, error=None, **fields):
    status = "error" if error else "success"
    return ActionStep(tool_calls=[ToolCall(name=tool, status=status, error=error)], **fields)


def work(run_id, actor, task, success, tool="shell"):
    envelope = {"run_id": run_id, "actor": actor}
    return [
        TaskStep(id=f"{run_id}-task", task=task, **envelope),
        call(tool, None if success else "exit status 1", id=f"{run_id}-call", **envelope),
        Outcome(id=f"{run_id}-outcome", success=success, **envelope),
    ]


def dump(redis, pattern="*"):
    """Every key that matches, with its contents."""
    readers = {
        "string": redis.get,
        "hash": redis.hgetall,
        "list": lambda key: redis.lrange(key, 0, -1),
        "set": lambda key: sorted(redis.smembers(key)),
        "zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
        "stream": redis.xrange,
        "none": lambda key: None,
    }
    return {key: readers[redis.type(key)](key) for key in redis.scan_iter(pattern, 1_000)}


def readable(client):
    """`dump` of the client's namespace, with what is compressed in plain form."""
    store = client._store
    found = dump(store.redis, f"{store.keys.prefix}*")
    for name, stored in found.get(store.keys.memories, {}).items():
        found[store.keys.memories][name] = bodies.unpack_memory(name, stored).decode()
    for key in (key for key in found if key.startswith(store.keys.steps(""))):
        run_id = key.removeprefix(store.keys.steps(""))
        steps = store.timelines.of_runs([run_id])[run_id]
        assert steps.keys() == found[key].keys(), "a step has outlived its memories"
        found[key] = {name: json.dumps(step, ensure_ascii=False) for name, step in steps.items()}
    return found


def stored_text(client):
    """All that Redis holds for the client's namespace, keys included, in lower case."""
    return json.dumps(readable(client), ensure_ascii=False, sort_keys=True).lower()
