"""How much of Redis's memory real agents' runs take, against the size of their JSON."""

import gzip

import orjson

from benchmarks.report import Row
from benchmarks.rig import PATIENCE_SECONDS, PUBLISH_BATCH, Options, Rig, fresh_rig, progress

_SETS = {"coding": 1.5, "shell": None, "office": None}
"""Each with its target. The shorter the steps, the more of the size is in the indexes."""


def measure(options: Options) -> list[Row]:
    with fresh_rig(lasting_redis=True) as rig:
        return [_ratio(rig, options, name) for name in _SETS]


def _ratio(rig: Rig, options: Options, name: str) -> Row:
    """Every key of the namespace as Redis itself sizes it, overheads included."""
    progress(f"storing {name}")
    files = sorted((options.data / "replay").glob(f"{name}-*.jsonl.gz"))
    if not files:
        raise FileNotFoundError(f"there is no {name} replay in {options.data}")
    lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    lines = lines[: options.size(len(lines), 1_000)]
    with rig.client(name) as client:
        for start in range(0, len(lines), PUBLISH_BATCH):
            client.publish(map(orjson.loads, lines[start : start + PUBLISH_BATCH]))
        client.sync(PATIENCE_SECONDS, searchable=False)
        redis, own = client._store.redis, client._store.keys
        lasting = set(redis.scan_iter(f"{own.prefix}*", 1_000)) - {own.unindexed}
        size = sum(redis.memory_usage(key, samples=0) for key in lasting)
    ratio = size / sum(map(len, lines))
    return Row(f"Redis memory for {name}, over its JSON", ratio, at_most=_SETS[name])
