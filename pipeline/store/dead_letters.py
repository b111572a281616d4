"""Events and jobs that could not be processed, kept until someone retries or drops them."""

from typing import Literal

from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.schemas.base import clean_text, digest, now
from thence.schemas.errors import NotFoundError
from thence.schemas.redaction import redact_text
from thence.schemas.reports import DeadLetter


class DeadLetters(Part):
    def add(self, change: Change, kind: Literal["event", "job"], cause: str, payload: str) -> None:
        """The id comes from the payload, so the same poison sent again is one letter."""
        letter = DeadLetter(
            id=digest(kind, payload, size=6),
            kind=kind,
            cause=redact_text(clean_text(cause)),
            payload=clean_text(payload),
            time=now(),
        )
        self.put(change, letter)

    def put(self, change: Change, letter: DeadLetter) -> None:
        change.do("HSET", self.keys.dead_letters, letter.id, letter.model_dump_json())
        self.note_namespace(change)

    def remove(self, change: Change, letter: DeadLetter) -> None:
        """`change` commits only if nobody else removes the letter first."""
        change.expect(1, "HEXISTS", self.keys.dead_letters, letter.id)
        change.do("HDEL", self.keys.dead_letters, letter.id)

    def all(self) -> list[DeadLetter]:
        """The latest first."""
        self.require_operator("read dead letters")
        stored = self.redis.hvals(self.keys.dead_letters)
        letters = map(DeadLetter.model_validate_json, stored)
        return sorted(letters, key=lambda letter: (letter.time, letter.id), reverse=True)

    def get(self, letter_id: str) -> DeadLetter:
        self.require_operator("read dead letters")
        stored = self.redis.hget(self.keys.dead_letters, letter_id)
        if stored is None:
            raise NotFoundError(f"There is no dead letter {letter_id!r}.")
        return DeadLetter.model_validate_json(stored)

    def drop(self, letter: DeadLetter) -> None:
        """Remove a letter, unless it has died again since it was read."""
        change = self.change()
        change.do("hdel_if", self.keys.dead_letters, letter.id, letter.model_dump_json())
        change.commit()
