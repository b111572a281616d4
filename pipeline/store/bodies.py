"""How memories and raw steps are compressed.

Each is deflated by itself, so that it can be read or forgotten alone. Texts this short have little
to repeat, so zlib is given some to refer back to: the names of the fields, the id that it is
stored under and, for a step, the text of its own memories. A tool's result is thereby stored once,
though both hold it.

Everything here is part of the stored format.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import orjson

_MEMORY_FIELDS = (
    b'"expires_at":"","supersedes":[""],"confidence":,"utc_offset":,"standing":true,"aliases":[""],'
    b'"relations":[{"subject":"","predicate":"","object":"","exclusive":true,"origin":"text"}],'
    b'"entities":[{"name":"","type":"Agent"}],"mentions":[{"name":"","type":"Person"}],'
    b'"memory_type":"knowledge","kind":"note","memory_type":"event","kind":"message","kind":"task",'
    b'"shared":true,"speaker":"","role":"user","role":"assistant","metadata":{"'
    b'","agent_id":"","actor":"","user_id":"","call_status":"error","error_kind":" failed: '
    b'","content":" succeeded: ","memory_type":"tool","kind":"call","time":"20T00:00:00Z",'
    b'"event_id":"","run_id":"","tool":"","call_status":"success"}{"id":'
)
_STEP_FIELDS = (
    b'{"type":"final_answer","output":{"type":"outcome","success":true,"score":{"type":"task",'
    b'"task":"{"type":"message","content":"","speaker":"","role":"user","model_output":"",'
    b'"observations":"","timing":{"start_time":,"end_time":},"token_usage":{"input_tokens":,'
    b'"output_tokens":},"model_input_messages":"","metadata":{"","agent_id":"","actor":"",'
    b'"user_id":"","duration":,"status":"error","error":"{"type":"action","time":"20T00:00:00Z",'
    b'"run_id":"","step_number":,"tool_calls":[{"id":"","name":"","arguments":{"":""},'
    b'"status":"success","output":""}]}'
)
_LEVEL, _LONG_LEVEL, _LONG_BYTES = 6, 1, 65_536
"""A long body is mostly an image, on which more effort takes several times as long for nothing."""
_WINDOW_BYTES = 1 << zlib.MAX_WBITS
_HEADLESS = -zlib.MAX_WBITS
_COUNT_BYTES = 2


def pack_memory(memory_id: str, json: str) -> bytes:
    return _deflate(json.encode(), _MEMORY_FIELDS + orjson.dumps(memory_id))


def unpack_memory(memory_id: str, stored: str) -> bytes:
    """Its JSON."""
    return _inflate(_bytes(stored), _MEMORY_FIELDS + orjson.dumps(memory_id))


def content_of(memory_id: str, stored: str) -> str:
    """A memory's text."""
    return orjson.loads(unpack_memory(memory_id, stored))["content"]  # type: ignore[no-any-return]


def pack_step(step: dict[str, Any], run_id: str, texts: Sequence[str]) -> bytes:
    """`texts` are the contents of its memories. It cannot be read without them."""
    count = len(texts).to_bytes(_COUNT_BYTES)
    return count + _deflate(orjson.dumps(step), _known_to_a_step(run_id, texts))


def texts_needed(stored: str) -> int:
    """How many memories a step was packed with."""
    return int.from_bytes(_bytes(stored[:_COUNT_BYTES])[:_COUNT_BYTES])


def unpack_step(stored: str, run_id: str, texts: Sequence[str]) -> dict[str, Any]:
    json = _inflate(_bytes(stored)[_COUNT_BYTES:], _known_to_a_step(run_id, texts))
    return orjson.loads(json)  # type: ignore[no-any-return]


def _known_to_a_step(run_id: str, texts: Sequence[str]) -> bytes:
    return (_STEP_FIELDS + orjson.dumps([run_id, *texts]))[:_WINDOW_BYTES]


def _deflate(data: bytes, known: bytes) -> bytes:
    level = _LEVEL if len(data) < _LONG_BYTES else _LONG_LEVEL
    deflater = zlib.compressobj(level, wbits=_HEADLESS, zdict=known)
    return deflater.compress(data) + deflater.flush()


def _inflate(data: bytes, known: bytes) -> bytes:
    return zlib.decompressobj(_HEADLESS, zdict=known).decompress(data)


def _bytes(reply: str) -> bytes:
    """The connection decodes every reply, in a way that loses nothing."""
    return reply.encode(errors="surrogateescape")
