"""mem0's side of the comparison. It runs in mem0's environment, so it imports nothing of ours.

mem0 gets its embedded Qdrant, the same embedding model, BM25 and spaCy, and no language model.
"""

import json
import time
from pathlib import Path
from unittest import mock

from fastembed import SparseTextEmbedding, TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma


def build(orders: dict) -> Memory:
    folder = orders["model_folder"]
    size = json.loads(Path(folder, "config.json").read_text())["hidden_size"]
    TextEmbedding.add_custom_model(
        "same", PoolingType.MEAN, True, ModelSource(hf="same/same"), size, orders["model_file"]
    )
    model = TextEmbedding("same", specific_model_path=folder, threads=orders["threads"])
    store = {"path": "qdrant", "embedding_model_dims": size, "on_disk": True}
    with mock.patch("mem0.embeddings.fastembed.TextEmbedding", return_value=model):
        memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"embedding_dims": size}},
                "vector_store": {"provider": "qdrant", "config": store},
            }
        )
    Path("english.txt").write_text("\n".join(orders["stop_words"]))
    memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=".")
    if get_nlp_full() is None or get_nlp_lemma() is None:
        raise SystemExit("mem0 could not load spaCy, and would be measured below its best")
    return memory


def main() -> None:
    orders = json.loads(Path("orders.json").read_text())
    memory = build(orders)
    start = time.perf_counter()
    for corpus in orders["corpora"]:
        for event in corpus["events"]:
            text = f"{event['speaker']}: {event['content']}"
            memory.add(text, user_id=corpus["name"], metadata={"turn": event["id"]}, infer=False)
    results = {"add_seconds": time.perf_counter() - start, "hits": [], "search_ms": []}
    for corpus in orders["corpora"]:
        for question in corpus["questions"]:
            start = time.perf_counter()
            found = memory.search(
                question, top_k=orders["limit"], filters={"user_id": corpus["name"]}
            )
            results["search_ms"].append((time.perf_counter() - start) * 1_000)
            results["hits"].append([hit["metadata"]["turn"] for hit in found["results"]])
    Path("results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
