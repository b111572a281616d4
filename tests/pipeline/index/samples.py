"""Memories for index tests, and an embedder that needs no model."""

import zlib
from datetime import UTC, datetime

import numpy as np

from thence.pipeline.index.keywords import query_keywords
from thence.pipeline.index.points import build_write
from thence.pipeline.index.probes import Probe, Scope
from thence.pipeline.language.words import terms
from thence.schemas.memories import Memory

SIZE = 32
JUNE = datetime(2024, 6, 1, tzinfo=UTC)


class Words:
    """Texts are as close as the words that they share."""

    name = "words"

    def __init__(self, size=SIZE):
        self.size = size

    def reach(self, text):
        return len(text)

    def embed(self, texts):
        rows = np.zeros((len(texts), self.size), dtype=np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in text.split():
                row[zlib.crc32(word.encode()) % self.size] += 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def note(memory_id, content, **fields):
    usual = {"kind": "note", "memory_type": "knowledge", "time": JUNE}
    return Memory(id=memory_id, content=content, **usual | fields)


def put(index, *memories, namespace="acme"):
    index.write(build_write(namespace, list(memories), [], Words()))


def search(index, text, scope=None):
    probe = Probe(query_keywords(terms(text)), 50, scope or Scope())
    return [match.memory_id for match in index.search("acme", [probe])[0]]
