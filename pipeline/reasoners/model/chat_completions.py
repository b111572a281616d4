"""The adapter for any server of Chat Completions: OpenAI, Ollama, vLLM and their like."""

from functools import cache
from typing import Any

import httpx2

from thence.pipeline.reasoners.model.account import Account
from thence.pipeline.reasoners.model.failures import cut_off, refused
from thence.pipeline.reasoners.model.messages import MAX_OUTPUT_TOKENS, CallError, Reply, Request
from thence.pipeline.settings import Settings
from thence.schemas.base import digest
from thence.schemas.usage import TokenUsage

OPENAI_URL = "https://api.openai.com/v1"

TEMPERATURE = 0.4
"""For every seed but 0, which gives the model's likeliest reply. At 0.7, a small model rambles."""

OWN_SERVER_TOKENS = 2_048
"""For a reply. vLLM refuses a limit that, with the prompt, is past the model's context."""

_STOPS = {"length": "max_tokens", "content_filter": "refusal"}


def send(request: Request, account: Account, settings: Settings) -> Reply:
    url, timeout = (account.base_url or OPENAI_URL).rstrip("/"), settings.model_timeout_seconds
    try:
        response = _client().post(
            f"{url}/chat/completions",
            json=body(request, url),
            headers={"Authorization": f"Bearer {account.key}"} if account.key else {},
            timeout=timeout,
        )
        if response.is_success:
            return _read(response.json())
        failure = refused(response, *_explanation(response), account)
    except httpx2.InvalidURL:
        failure = CallError("barred", "OPENAI_BASE_URL is not a valid address")
    except httpx2.HTTPError as error:
        failure = cut_off(error, timeout)
    except (ValueError, LookupError, TypeError, AttributeError):
        failure = CallError("busy", "the server's reply was not a chat completion", billed=True)
    # Raised out here so that it keeps no link to an error that holds the request, and so the key.
    raise failure


def body(request: Request, url: str) -> dict[str, Any]:
    form = {"name": "reply", "strict": True, "schema": request.narrowed_schema}
    common = {
        "model": request.model,
        "messages": [{"role": "system", "content": request.instructions}, *request.turns],
        "response_format": {"type": "json_schema", "json_schema": form},
        # A server draws the same first number for one seed, so a fixed 2 may always side with 0.
        "seed": request.seed and int(digest(request.data, str(request.seed), size=3), 16),
    }
    if url == OPENAI_URL:  # its reasoning models refuse both `max_tokens` and a temperature
        return common | {"max_completion_tokens": MAX_OUTPUT_TOKENS}
    temperature = TEMPERATURE if request.seed else 0
    return common | {"max_tokens": OWN_SERVER_TOKENS, "temperature": temperature}


@cache
def _client() -> httpx2.Client:
    return httpx2.Client()


def _read(completion: dict[str, Any]) -> Reply:
    choice, used = completion["choices"][0], completion.get("usage") or {}
    message = choice["message"]
    stop = "refusal" if message.get("refusal") else _STOPS.get(choice.get("finish_reason"))
    counts = used.get("prompt_tokens"), used.get("completion_tokens")
    usage = None if None in counts else TokenUsage(input_tokens=counts[0], output_tokens=counts[1])
    return Reply(str(message.get("content") or ""), stop, usage)


def _explanation(response: httpx2.Response) -> tuple[object, object]:
    """The code and the message of an error, which some servers give as a bare string."""
    try:
        error = response.json()["error"]
    except (ValueError, LookupError, TypeError):
        return None, None
    return (error.get("code"), error.get("message")) if isinstance(error, dict) else (None, error)
