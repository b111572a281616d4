"""Works out what the operator's webhook is to be told: how the lessons differ from last time.

An announcement holds ids, kinds, counts and a tool's name. A lesson's text may quote a user, so it
is left out.
"""

import uuid
from typing import Any

import orjson

from thence.pipeline.lessons.drafting import lesson_id
from thence.pipeline.lessons.verdicts import state_of
from thence.pipeline.store import Store
from thence.pipeline.store.announcements import Announcement, Announcements
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import micros_from_now, now
from thence.schemas.lessons import Counts

_Data = dict[str, Any]
_FAILING = "failing tool"


def announce_changes(store: Store) -> None:
    """If another pass gets there first, this one adds nothing."""
    outbox, change = Announcements.of(store), store.change()
    told = outbox.told(change)
    reviews = store.rules.reviews()
    stored = store.conclusions.get(store.lessons.ids())
    standing = {id_ for id_, each in stored.items() if each.derived.status in ("active", "stale")}
    for id_ in sorted(told.keys() - standing):
        about = orjson.loads(told[id_])
        outbox.note_told(change, id_, None)
        if about["kind"] != _FAILING:  # failing has become its normal, or it has recovered
            _queue(outbox, change, "lesson.retracted", about)
    for id_ in sorted(standing - told.keys()):
        about = _about(stored[id_])
        outbox.note_told(change, id_, orjson.dumps(about).decode())
        if about["kind"] == _FAILING:
            _queue(outbox, change, "tool.failing", _rates(store, about))
        else:
            rule, review = stored[id_].rule, state_of(stored[id_], reviews)
            counts = rule.model_dump(include=set(Counts.model_fields)) if rule else {}
            _queue(outbox, change, "lesson.created", about | counts | {"review": review})
    if standing != told.keys():
        change.commit()


def _about(lesson: StoredConclusion) -> _Data:
    if lesson.rule:
        return {"lesson_id": lesson.id, "kind": lesson.rule.kind, "tool": lesson.rule.tool}
    for tool in lesson.derived.source_entities:
        if lesson.id == lesson_id(("dropped", tool), lesson.user_id):
            return {"lesson_id": lesson.id, "kind": _FAILING, "tool": tool}
    return {"lesson_id": lesson.id, "kind": "observation", "tool": None}


def _rates(store: Store, about: _Data) -> _Data:
    stats = store.tools.stats(about["tool"])
    rates = stats.model_dump(include={"success_rate", "recent_success_rate"}) if stats else {}
    return {"lesson_id": about["lesson_id"], "tool": about["tool"], **rates}


def _queue(outbox: Announcements, change: Change, kind: str, data: _Data) -> None:
    body = {"type": kind, "timestamp": now(), "data": {"namespace": outbox.namespace, **data}}
    announcement = Announcement(f"msg_{uuid.uuid4().hex}", orjson.dumps(body).decode())
    outbox.put(change, announcement, micros_from_now())
