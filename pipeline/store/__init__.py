"""The record, in Redis. `keys` describes the layout, and `change` how it is written."""

from thence.pipeline.store.answers import Answers
from thence.pipeline.store.backlogs import Events, Unindexed
from thence.pipeline.store.conclusions import Conclusions
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.cutoffs import Cutoffs
from thence.pipeline.store.dead_letters import DeadLetters
from thence.pipeline.store.graph import Graph
from thence.pipeline.store.jobs import Jobs
from thence.pipeline.store.keys import Keys
from thence.pipeline.store.learning import Lessons
from thence.pipeline.store.ledger import Ledger
from thence.pipeline.store.memories import Memories
from thence.pipeline.store.metrics import Metrics
from thence.pipeline.store.owners import Owners
from thence.pipeline.store.part import Part
from thence.pipeline.store.recorded import Recorded
from thence.pipeline.store.removals import Removals
from thence.pipeline.store.rules import Rules
from thence.pipeline.store.state import State
from thence.pipeline.store.timelines import Timelines
from thence.pipeline.store.tools import Tools
from thence.pipeline.store.trials import Trials
from thence.pipeline.store.watches import Watches
from thence.pipeline.store.work import Work
from thence.schemas.queries import ReasoningQuery


class Store(Part):
    """One namespace, as the operator sees it or, with a `user_id`, as that user does.

    A user's store returns only that user's data, what is shared, and lessons. Code that is handed
    one need not check.
    """

    def __init__(self, redis: Redis, namespace: str, user_id: str | None = None) -> None:
        place = (redis, namespace, Keys(namespace, user_id), user_id)
        super().__init__(*place)
        self.state = State(*place)
        self.events = Events(*place)
        self.unindexed = Unindexed(*place)
        self.ledger = Ledger(*place)
        self.owners = Owners(*place)
        self.memories = Memories(*place)
        self.graph = Graph(*place)
        self.timelines = Timelines(*place)
        self.recorded = Recorded(*place)
        self.removals = Removals(*place)
        self.cutoffs = Cutoffs(*place)
        self.work = Work(*place)
        self.tools = Tools(*place)
        self.conclusions = Conclusions(*place)
        self.lessons = Lessons(*place)
        self.rules = Rules(*place)
        self.trials = Trials(*place)
        self.answers = Answers(*place)
        self.jobs = Jobs(*place)
        self.watches = Watches(*place)
        self.metrics = Metrics(*place)
        self.dead_letters = DeadLetters(*place)

    def for_user(self, user_id: str | None) -> "Store":
        """The same namespace as that user sees it; with None, as the operator does."""
        if user_id == self.user_id:
            return self
        view = Store(self.redis, self.namespace, user_id)
        view.memories.hidden = self.memories.hidden
        return view

    def for_query(self, query: ReasoningQuery) -> "Store":
        """The view in which a question is answered."""
        return self.for_user(self.user_id or query.constraints.user_id)

    def rebuilding(self) -> bool:
        """Whether the index is still being refilled with this namespace's memories."""
        until = self.state.mark("rebuild")
        return until is not None and not self.unindexed.has_passed(until)

    def note_rebuilding(self) -> None:
        """Hold questions back until what now waits to be indexed is."""
        if last := self.unindexed.extent()[2]:
            self.state.set_mark("rebuild", last)
