"""The behaviour of Qdrant Edge that durability rests on, and what happens to a damaged folder."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.index.samples import SIZE, Words, note, put, search
from thence.pipeline.index import edge, edge_requests
from thence.pipeline.index.edge import EdgeIndex
from thence.pipeline.index.keywords import query_keywords
from thence.pipeline.index.probes import Probe, Scope
from thence.pipeline.language.words import terms
from thence.schemas.errors import UnavailableError
from thence.schemas.queries import ReasoningConstraints

WRITER = """
import itertools, sys
from pathlib import Path
from tests.pipeline.index.samples import SIZE, note, put
from thence.pipeline.index import edge
from thence.pipeline.index.points import IndexWrite

edge._SYNC_SECONDS = float(sys.argv[2])
index = edge.EdgeIndex(Path(sys.argv[1]))
index.reset("first", SIZE)
for n in itertools.count():
    put(index, note(f"kept{n}", f"ledger item{n}"), note(f"gone{n}", "lunch"))
    index.write(IndexWrite("acme", removed_ids=[f"gone{n}"]))
    print(n, flush=True)
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def built(folder):
    index = EdgeIndex(folder)
    index.reset("first", SIZE)
    put(index, note("a", "ledger"))
    yield index
    index.close()


def kill_a_writer(folder, sync_seconds=3_600):
    """Returns the number of the last write that it reported."""
    command = [sys.executable, "-c", WRITER, folder, str(sync_seconds)]
    root = Path(__file__).parents[3]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as writer:
        for _ in range(120):
            last = int(writer.stdout.readline())
        writer.send_signal(signal.SIGKILL)
        return max([last, *map(int, writer.stdout.read().split())])


@pytest.mark.parametrize("sync_seconds", [3_600, 0.01], ids=["never synced", "synced often"])
def test_a_write_that_returned_outlives_a_kill(folder, sync_seconds):
    last = kill_a_writer(folder, sync_seconds)
    index = EdgeIndex(folder)
    ids = index.memory_ids("acme")
    assert index.stamp() == "first"
    assert ids >= {f"kept{n}" for n in range(last + 1)}
    assert not ids & {f"gone{n}" for n in range(last + 1)}
    assert search(index, f"item{last}") == [f"kept{last}"]
    index.close()


def test_unsynced_writes_from_before_a_reboot_mean_a_rebuild(folder, monkeypatch):
    kill_a_writer(folder)
    booted = edge.psutil.boot_time()
    monkeypatch.setattr(edge.psutil, "boot_time", lambda: booted + 600)
    index = EdgeIndex(folder)
    assert index.stamp() is None
    index.close()


def test_writes_are_synced_once_they_pause(built, folder, monkeypatch):
    assert (folder / "unsynced").exists()
    monkeypatch.setattr(edge, "_QUIET_SECONDS", 0)
    built.stamp()
    assert not (folder / "unsynced").exists()


def test_a_closed_index_opens_again_after_a_reboot(built, folder, monkeypatch):
    built.close()
    monkeypatch.setattr(edge.psutil, "boot_time", lambda: 1.0)
    index = EdgeIndex(folder)
    assert (index.stamp(), search(index, "ledger")) == ("first", ["a"])
    index.close()


@pytest.mark.parametrize("lock_file_deleted", [False, True])
def test_a_second_owner_is_refused_and_harms_nothing(built, folder, monkeypatch, lock_file_deleted):
    monkeypatch.setattr(edge, "_LOCK_WAIT_SECONDS", 0)
    if lock_file_deleted:
        folder.with_suffix(".lock").unlink()
    with pytest.raises(UnavailableError, match="another process is using the index"):
        EdgeIndex(folder)
    assert (built.stamp(), search(built, "ledger")) == ("first", ["a"])


def test_a_folder_deleted_while_open_loses_its_stamp_and_can_be_rebuilt(built, folder):
    shutil.rmtree(folder)
    assert built.stamp() is None
    built.reset("second", SIZE)
    put(built, note("b", "ledger"))
    assert (built.stamp(), search(built, "ledger")) == ("second", ["b"])


def garble(folder):
    for path in folder.rglob("*.json"):
        path.write_text("{ not json")


def drop_segments(folder):
    for path in folder.glob("shard/segments/*"):
        shutil.rmtree(path)


def gut_segments(folder):
    for path in folder.glob("shard/segments/*/*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("damage", [garble, drop_segments, gut_segments])
def test_a_damaged_index_has_no_stamp_and_can_be_rebuilt(built, folder, damage):
    built.close()
    damage(folder)
    index = EdgeIndex(folder)
    assert index.stamp() is None
    index.reset("second", SIZE)
    assert (index.stamp(), index.count("acme")) == ("second", 0)
    index.close()


def scores(index, text):
    probes = [Probe(Words().embed([text])[0].tolist(), 3), Probe(query_keywords(terms(text)), 3)]
    return [[match.score for match in found] for found in index.search("acme", probes)]


@pytest.mark.parametrize("neighbours", [0, 1, 30])
def test_a_large_namespace_is_searched_another_way_to_the_same_effect(
    folder, monkeypatch, neighbours
):
    last = kill_a_writer(folder)
    index = EdgeIndex(folder)
    put(index, note("kept1", "rewritten with other words"))
    put(index, *(note(f"n{n}", "ledger words") for n in range(neighbours)), namespace="other")
    texts = ["rewritten with other words", "ledger item1", f"ledger item{last}", "lunch"]
    exact = [scores(index, text) for text in texts]
    monkeypatch.setattr(edge_requests, "EXACT_POINTS", 10)
    for text, expected in zip(texts, exact, strict=True):
        assert scores(index, text) == [pytest.approx(each, abs=1e-3) for each in expected]
    index.close()


def test_a_large_namespace_with_the_index_to_itself_has_the_same_keyword_scores(built, monkeypatch):
    put(built, *(note(f"n{n}", f"ledger item{n % 7}") for n in range(50)))
    exact = scores(built, "ledger item3")
    monkeypatch.setattr(edge_requests, "EXACT_POINTS", 10)
    assert scores(built, "ledger item3") == exact


@pytest.mark.parametrize("neighbours", [2, 20])
def test_a_namespace_that_fills_the_index_never_gets_anothers_points(
    built, monkeypatch, neighbours
):
    monkeypatch.setattr(edge_requests, "EXACT_POINTS", 10)
    put(built, *(note(f"own{n}", f"valve item{n}") for n in range(400)))
    put(built, *(note(f"theirs{n}", "valve") for n in range(neighbours)), namespace="other")
    scope = Scope.of(ReasoningConstraints())
    vectors = Words().embed(["valve"])[0].tolist(), query_keywords(terms("valve"))
    for found in built.search("acme", [Probe(vector, 5, scope) for vector in vectors]):
        assert [match.memory_id[:3] for match in found] == ["own"] * 5
