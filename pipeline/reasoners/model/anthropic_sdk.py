"""The adapter for Claude, and the only module that knows the Anthropic SDK."""

from functools import lru_cache

import anthropic
from anthropic.types import Message

from thence.pipeline.reasoners.model.account import Account
from thence.pipeline.reasoners.model.failures import cut_off, refused
from thence.pipeline.reasoners.model.messages import MAX_OUTPUT_TOKENS, CallError, Reply, Request
from thence.pipeline.settings import Settings
from thence.schemas.usage import TokenUsage


def send(request: Request, account: Account, settings: Settings) -> Reply:
    """The API takes no seed. Nor is it given `choices`: compiling a schema is rate-limited."""
    timeout = settings.model_timeout_seconds
    try:
        return _read(
            _client(account).messages.create(
                model=request.model,
                max_tokens=MAX_OUTPUT_TOKENS,
                system=request.system,
                messages=request.turns,
                output_config={
                    "effort": settings.claude_effort,
                    "format": {
                        "type": "json_schema",
                        "schema": anthropic.transform_schema(request.schema),
                    },
                },
                timeout=timeout,
            )
        )
    except anthropic.APIStatusError as error:
        failure = refused(error.response, error.error_code, error.api_message, account)
    except anthropic.APIConnectionError as error:
        failure = cut_off(error.__cause__, timeout)
    except (anthropic.AnthropicError, ValueError, TypeError, AttributeError):
        # The SDK does not validate a reply, so a proxy's page shows up as any of these.
        failure = CallError("busy", "the server's reply was not a Messages API reply", billed=True)
    # Raised out here so that it keeps no link to the SDK's error, which holds the key.
    raise failure


@lru_cache(maxsize=1)
def _client(account: Account) -> anthropic.Anthropic:
    # The SDK's own retries would escape the budget, and would sleep inside the worker.
    return anthropic.Anthropic(api_key=account.key, base_url=account.base_url, max_retries=0)


def _read(message: Message) -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    used = message.usage
    if used is None or None in (used.input_tokens, used.output_tokens):
        return Reply(text, message.stop_reason, None)
    cached = (used.cache_creation_input_tokens or 0) + (used.cache_read_input_tokens or 0)
    usage = TokenUsage(input_tokens=used.input_tokens + cached, output_tokens=used.output_tokens)
    return Reply(text, message.stop_reason, usage)
