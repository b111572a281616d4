"""Reads request bodies within a limit, however they are framed or compressed.

A route reads its own body, so nothing is read before the caller is known, and the client is the
one to say what is wrong with it.
"""

import json
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi import HTTPException, Request

from thence.schemas import limits
from thence.schemas.errors import LimitExceededError

QUERY_BYTES = 1024 * 1024
"""Any body but events. A question with every list of its constraints full is smaller."""
_PIECE_BYTES = 1024 * 1024
_DRAINED_BYTES = 2 * limits.BATCH_BYTES
"""Many clients read no reply until they have sent everything, and would see only a broken pipe."""
_WINDOWS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


class _Inflater:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._stream = zlib.decompressobj(_WINDOWS[encoding])

    def feed(self, data: bytes) -> Iterator[bytes]:
        """In small pieces, since a few kilobytes can inflate to gigabytes."""
        while data:
            if self._stream.eof:  # gzip members may be joined end to end
                self._stream = zlib.decompressobj(_WINDOWS[self._encoding])
            try:
                yield self._stream.decompress(data, _PIECE_BYTES)
            except zlib.error:
                raise HTTPException(400, f"body: is not valid {self._encoding}") from None
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail

    def finish(self) -> None:
        if not self._stream.eof:
            raise HTTPException(400, f"body: the {self._encoding} stream is cut short")


def _inflater(request: Request) -> _Inflater | None:
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding != "identity" and encoding not in _WINDOWS:
        raise HTTPException(415, "Content-Encoding: must be gzip or deflate, or absent")
    return _Inflater(encoding) if encoding in _WINDOWS else None


async def pieces(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body, decompressed. The limit holds both before and after that."""
    too_large = LimitExceededError(f"the body is over the limit of {limit:,} bytes")
    inflater, chunks = _inflater(request), request.stream()
    declared = int(request.headers.get("content-length", 0))
    if declared > limit:
        if declared <= _DRAINED_BYTES and "expect" not in request.headers:
            await _drain(chunks)
        raise too_large
    received = size = 0
    async for chunk in chunks:
        received += len(chunk)
        for piece in inflater.feed(chunk) if inflater else [chunk]:
            size += len(piece)
            if max(size, received) > limit:
                await _drain(chunks)
                raise too_large
            yield piece
    if inflater:
        inflater.finish()


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    left = _DRAINED_BYTES
    while left > 0 and (chunk := await anext(chunks, None)) is not None:
        left -= len(chunk)


async def read(request: Request, limit: int) -> bytes:
    return b"".join([piece async for piece in pieces(request, limit)])


def decode(body: bytes) -> Any:
    """JSON, whatever the Content-Type says. Unlike faster parsers, this keeps lone surrogates."""
    try:
        return json.loads(body, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise HTTPException(400, f"body: is not JSON ({error.msg}: {where})") from None
    except UnicodeDecodeError:
        raise HTTPException(400, "body: is not UTF-8") from None
    except ValueError:
        raise HTTPException(400, "body: holds a number with too many digits") from None
    except RecursionError:
        raise LimitExceededError(
            f"the body is nested past the limit of {limits.NESTING} levels"
        ) from None


async def read_json(request: Request) -> Any:
    return decode(await read(request, QUERY_BYTES))
