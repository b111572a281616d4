"""Reads a conversation in either vendor's format."""

from typing import Any

from thence.logs import anthropic, openai
from thence.logs.content import words_and_images
from thence.logs.conversation import Conversation
from thence.logs.fields import Fields, Skip, first, objects
from thence.logs.runs import Draft
from thence.schemas.errors import InvalidInputError

LIST_KEYS = ("messages", "traj")
_CONVERSATION_KEYS = ("conversation_id", "thread_id", "session_id", "run_id")


def is_message(value: Fields) -> bool:
    return isinstance(value.get("role"), str) or openai.is_item(value)


def as_records(messages: list[Fields]) -> list[Fields]:
    """Messages that stand side by side, as a record for each conversation that they name."""
    records: dict[str, Fields] = {}
    name = None
    for message in messages:
        name = first(message, *_CONVERSATION_KEYS) or name
        records.setdefault(str(name), {"run_id": name, "messages": []})["messages"].append(message)
    return list(records.values())


def read_chat(record: Fields, items: Any, wanted: str | None, skip: Skip) -> tuple[str, Draft]:
    """The format's name, and the run."""
    messages = objects(items, "messages")
    messages += _reply(record, messages)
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


def _reply(record: Fields, messages: list[Fields]) -> list[Fields]:
    """What the API answered, if the record has it beside the messages that were sent."""
    response = record.get("response", record)
    if not isinstance(response, dict) or any(m.get("role") == "assistant" for m in messages[-1:]):
        return []
    choices = response.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        replies = objects(choices[0].get("message"), "choices.message")
        return [{"usage": response.get("usage")} | reply for reply in replies]
    return objects(response, "response") if response.get("role") == "assistant" else []
