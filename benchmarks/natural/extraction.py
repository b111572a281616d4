"""How well a model reads relations, and changes of mind, out of messages of several sentences.

A relation is right if the message does relate its two ends, whatever its predicate.
"""

import tomllib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.in_process import LoneClient
from benchmarks.report import Row
from thence import Message
from thence.pipeline.reasoners.model import extract
from thence.pipeline.settings import Settings


def measure(client: LoneClient, settings: Settings) -> list[Row]:
    said = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["said"]
    client, counts = client.for_user("sam"), Counter[str]()
    for number, (text, related, outdated) in enumerate(said):
        time = datetime(2026, 3, 1 + number, tzinfo=UTC)
        client.publish(Message(id=str(number), role="user", speaker="Sam", content=text, time=time))
        client.sync()
        [found] = extract([client.get(str(number))], client.whole, settings).values()
        true = {frozenset(pair.casefold().split(" > ")) for pair in related}
        given = {frozenset((r.subject.casefold(), r.object.casefold())) for r in found.relations}
        for name, wanted, got in (
            ("Relations", true, given),
            ("Outdated messages", set(map(str, outdated)), set(found.outdates)),
        ):
            counts[f"{name}: right"] += len(got & wanted)
            counts[f"{name}: wrong"] += len(got - wanted)
            counts[f"{name}: missed"] += len(wanted - got)
    return [Row(f"Extraction, {len(said)} messages. {name}", n) for name, n in counts.items()]
