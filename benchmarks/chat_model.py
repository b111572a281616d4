"""A chat model at a URL that speaks Chat Completions. Its replies are kept on disk."""

import hashlib
import json
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thence import TokenUsage

Chat = list[dict[str, str]]

REPLY_TOKENS = 100
PATIENCE_SECONDS = 900
"""A small model on a busy processor."""


@dataclass(frozen=True)
class Model:
    url: str
    """Up to and including `/v1`."""
    name: str
    replies: Path
    """A request that was made before is answered from here, so an interrupted run resumes."""

    def reply(self, chat: Chat, stop: Sequence[str]) -> tuple[str, TokenUsage]:
        request = {"model": self.name, "messages": chat, "stop": stop, "max_tokens": REPLY_TOKENS}
        answer = self._answer(json.dumps(request | {"temperature": 0, "seed": 1}).encode())
        used = answer["usage"]
        usage = TokenUsage(
            input_tokens=used["prompt_tokens"], output_tokens=used["completion_tokens"]
        )
        return answer["choices"][0]["message"]["content"] or "", usage

    def _answer(self, body: bytes) -> Any:
        kept = self.replies / f"{hashlib.sha256(body).hexdigest()}.json"
        if not kept.exists():
            url = f"{self.url.rstrip('/')}/chat/completions"
            request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
                self.replies.mkdir(parents=True, exist_ok=True)
                kept.with_suffix(".part").write_bytes(response.read())
            kept.with_suffix(".part").replace(kept)
        return json.loads(kept.read_bytes())
