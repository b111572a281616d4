"""Reads a conversation in either vendor's format."""

from typing import Any

from thence.logs import anthropic, openai
from thence.logs.content import words_and_images
from thence.logs.conversation import Conversation
from thence.logs.fields import Fields, Skip, objects
from thence.logs.runs import Draft
from thence.schemas.errors import InvalidInputError

LIST_KEYS = ("messages", "traj")


def is_message(value: Fields) -> bool:
    return isinstance(value.get("role"), str) or value.get("type") in openai.ITEM_TYPES


def read_chat(record: Fields, items: Any, wanted: str | None, skip: Skip) -> tuple[str, Draft]:
    """The format's name, and the run."""
    messages = objects(items, "messages")
    flagged = wanted == "anthropic" if wanted else anthropic.recognises(record, messages)
    conversation = Conversation(skip)
    conversation.system(words_and_images(record.get("system"), skip)[0])
    for number, message in enumerate(messages, 1):
        conversation.begin(message)
        # A log that was handed from one vendor's model to the other's holds both kinds.
        reader = anthropic if anthropic.recognises({}, [message]) else openai
        try:
            reader.read_message(message, conversation, skip)
        except InvalidInputError as error:
            raise InvalidInputError(f"message {number}: {error}") from None
    return "anthropic" if flagged else "openai", Draft(conversation.steps(), record, flagged)
