"""Real customers' conversations, and what a new customer's agent is told."""

import json
import re

import pytest

from tests.logs.reading import read
from thence.pipeline.index.points import build_write
from thence.pipeline.reflection.reflecting import reflect
from thence.pipeline.service.context import build_context
from thence.pipeline.settings import Settings
from thence.schemas.queries import ReasoningQuery

CUSTOMER = re.compile(r"\b(?!credit|gift)([a-z]+)_([a-z]+)_(\d{4})\b")
TASKS = {
    "I want to book a flight from Boston to Denver": "payment amount does not add up",
    "Please change my flight and pay with my gift card": "gift card balance",
}


@pytest.mark.parametrize("with_users", [False, True])
def test_no_customer_reaches_another_and_the_lessons_still_arrive(bench, shared_data, with_users):
    events = [event.dict() for event in read(shared_data / "tau-airline/gpt-4o-airline.json")[0]]
    ids = [
        (event["run_id"], id_) for event in events for id_ in CUSTOMER.findall(json.dumps(event))
    ]
    users = {run_id: "_".join(id_) for run_id, id_ in ids} if with_users else {}
    bench.publish((e | {"user_id": users.get(e["run_id"])} for e in events), index=False)
    store, embedder = bench.store, bench.resources.embedder
    tasks = store.memories.tasks_of({event["run_id"] for event in events})  # the rest takes long
    bench.resources.index.write(build_write(store.namespace, list(tasks.values()), [], embedder))
    reflect(store, embedder, Settings(), on_demand=True)

    private = {part for _, id_ in ids for part in id_}
    for user_id in (None, "newcomer"):
        for task, lesson in TASKS.items():
            query = ReasoningQuery(goal=task, constraints={"user_id": user_id})
            told = build_context(query, 1000, bench.resources)
            # Only two of the customers ever ran out of gift card.
            assert (lesson in told) != (with_users and "gift card" in lesson)
            assert private.isdisjoint(re.findall(r"[a-z]+|\d+", told.lower()))
            assert "Memories:" not in told
