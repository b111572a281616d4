"""A stateful property: whatever is published, replaced, forgotten or left to expire, no active
conclusion and no answer rests on a source that is gone. The test keeps its own account of that.
"""

import uuid
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.direct import fact
from thence import DerivedMemoryStore, InvalidInputError, Note

PEOPLE = st.sampled_from(["Yorick", "Ilka", "Bram"])
SERVICES = st.sampled_from(["billing", "payroll"])
PICK = st.integers(0, 100)


class Machine(RuleBasedStateMachine):
    answers_checked = 0

    def __init__(self, stack):
        super().__init__()
        self.client = stack.client(uuid.uuid4().hex)
        self.notes = {}  # in the order published

    def teardown(self):
        self.client.close()

    def standing(self, at):
        notes = list(self.notes.values())
        return {
            note.id
            for n, note in enumerate(notes)
            if not any(note.id in other.supersedes for other in notes)
            and not any(replaces(later, note) for later in notes[n + 1 :])
            and (note.expires_at is None or note.expires_at > at)
        }

    def tell(self, note):
        self.notes[note.id] = note
        self.client.publish(note)
        self.client.sync()

    def pick(self, n):
        return list(self.notes)[n % len(self.notes)]

    @initialize()
    def begin(self):
        self.publish("Yorick", "billing", False, None)
        self.ask("billing")

    @rule(who=PEOPLE, what=SERVICES, exclusive=st.booleans(), life=st.sampled_from([None, 0.4]))
    def publish(self, who, what, exclusive, life):
        ends = life and datetime.now(UTC) + timedelta(seconds=life)
        self.tell(fact(uuid.uuid4().hex, who, "runs", what, exclusive=exclusive, expires_at=ends))

    @precondition(lambda self: self.notes)
    @rule(n=PICK)
    def supersede(self, n):
        self.tell(
            Note(id=uuid.uuid4().hex, content="That is out of date", supersedes=[self.pick(n)])
        )

    @precondition(lambda self: self.notes)
    @rule(n=PICK)
    def forget(self, n):
        self.client.forget(self.notes.pop(self.pick(n)).id)

    @rule(what=SERVICES)
    def ask(self, what):
        standing = self.standing(datetime.now(UTC))
        trace = self.client.reason(f"Who runs {what}?")
        assert {hit.id for hit in trace.evidence if hit.kind == "note"} <= standing
        vouched = {r.subject for id in standing for r in self.notes[id].relations}
        assert all(
            name in vouched for name in ("Yorick", "Ilka", "Bram") if name in trace.final_answer
        )
        Machine.answers_checked += trace.status == "answered"

    @rule(n=PICK)
    def conclude_from_a_conclusion(self, n):
        if active := self.client.derived():
            premise = active[n % len(active)].id
            fields = {"inference_type": "deduction", "confidence_score": 0.6}
            try:
                DerivedMemoryStore(self.client).add(
                    {"content": f"so {premise}", "source_memory_ids": [premise], **fields}
                )
            except InvalidInputError:
                assert self.client.explain(premise).status != "active"  # it expired just now

    @rule()
    def reflect(self):
        self.client.reflect()

    @invariant()
    def active_conclusions_rest_on_what_stands(self):
        standing = self.standing(datetime.now(UTC))
        active = self.client.derived()
        allowed = standing | {each.id for each in active}
        assert all(set(each.source_memory_ids) <= allowed for each in active)


def replaces(later, note):
    return any(
        new.exclusive and new.subject == old.subject and new.object != old.object
        for new in later.relations
        for old in note.relations
    )


def test_nothing_served_rests_on_a_source_that_is_gone(stack):
    run_state_machine_as_test(
        lambda: Machine(stack),
        settings=settings(
            max_examples=12,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert Machine.answers_checked >= 12
