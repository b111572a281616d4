import pytest

from tests.fake_models import Fail, Say
from tests.pipeline.checks.scenes import hit
from thence.pipeline.reasoners.inference import ModelUnavailableError
from thence.pipeline.reasoners.model import EXTRACTION_BATCH, extract
from thence.pipeline.store import budget
from thence.schemas.events import Entity, Relation

NOTES = [hit(f"m{n}", f"Worker{n} runs billing.") for n in range(EXTRACTION_BATCH)]


def first_words(call):
    """A model that finds one entity in each text."""
    return {
        "memories": [
            {"number": item["number"], "entities": [{"name": item["text"].split()[0]}]}
            for item in call.items
        ]
    }


def names(found):
    return {id_: [entity.name for entity in entities] for id_, (entities, *_) in found.items()}


def test_a_batch_is_one_call_and_each_result_is_tied_to_its_memory(fake, store, settings):
    fake.extraction = first_words
    found = extract(NOTES, store, settings)
    assert names(found) == {f"m{n}": [f"Worker{n}"] for n in range(EXTRACTION_BATCH)}
    assert [call.body["model"] for call in fake.calls] == [settings.claude_extraction_model]


def test_only_what_a_memory_itself_says_is_kept(fake, store, settings):
    def relation(text):
        return dict(zip(("subject", "predicate", "object"), text.split("|"), strict=True))

    entities = [{"name": name, "type": "Person"} for name in ("Ilka", "Odile", "Her", "", "the")]
    relations = ["Ilka|memberOf|Heron", "Ilka|founded|Quillon", "Ilka|knows|Odile", "Ilka||Heron"]
    relations += ["Bram|likes|Rust"]
    first = {"number": 0, "entities": entities, "relations": [relation(r) for r in relations]}
    fake.extraction = {"memories": [first, {"number": 9, "entities": entities}]}
    notes = [hit("a", "I joined the Heron team. Bram does not like Rust.", speaker="Ilka")]
    notes += [hit("b", "Odile left.")]
    assert extract(notes, store, settings) == {
        "a": (
            [Entity(name="Ilka", type="Person")],
            [Relation(subject="Ilka", predicate="member_of", object="Heron")],
            [],
        ),
        "b": ([], [], []),
    }


@pytest.mark.parametrize("poison", [Fail(400), Fail(500), Say("", "refusal"), Say("nonsense")])
def test_a_poisonous_memory_does_not_hold_up_the_rest(fake, store, settings, poison):
    fake.extraction = lambda call: poison if "Worker5 " in call.data else first_words(call)
    found = names(extract(NOTES, store, settings))
    assert [id_ for id_ in found if not found[id_]] == ["m5"]
    assert len(found) == len(NOTES)
    assert budget.spend(store, settings).degraded is None


@pytest.mark.parametrize("failure", [Fail(400), Fail(401), Fail(529), Say("nonsense")])
def test_when_everything_fails_no_memory_is_given_up(fake, store, settings, end_rest, failure):
    fake.extraction = failure
    with pytest.raises(ModelUnavailableError):
        extract(NOTES, store, settings)
    assert len(fake.calls) <= 2
    assert budget.spend(store, settings).degraded

    fake.extraction = first_words
    end_rest()
    assert all(names(extract(NOTES, store, settings)).values())


def test_a_memory_is_not_blamed_for_an_outage_that_has_just_ended(fake, store, settings):
    fake.script.append(Fail(400))
    fake.extraction = first_words
    assert names(extract(NOTES[:1], store, settings)) == {"m0": ["Worker0"]}


def test_extraction_waits_when_the_budget_is_spent(fake, store, settings):
    with pytest.raises(ModelUnavailableError, match="budget"):
        extract(NOTES, store, settings.model_copy(update={"daily_calls": 0}))
    assert fake.calls == []


def test_a_credential_is_not_sent_for_extraction(fake, store, settings):
    extract([hit("a", "Use Bearer abc123def456ghi789 here")], store, settings)
    assert fake.calls[0].items[0]["text"] == "Use Bearer [REDACTED] here"
