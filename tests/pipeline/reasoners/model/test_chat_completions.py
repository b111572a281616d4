"""Any server of Chat Completions, and the brief prompt that a small model gets."""

from unittest.mock import patch

import pytest

from tests.fake_models import CALL_TOKENS, KEY, Drop, Fail, Raw, Say, answer, conclusion
from tests.pipeline.bench import fact, note
from tests.pipeline.checks.scenes import evidence, hit
from thence.pipeline.kinds.quotations import closest
from thence.pipeline.reasoners.choice import reasoner_for
from thence.pipeline.reasoners.model import brief, extract
from thence.pipeline.reasoners.model.chat_completions import OPENAI_URL, body
from thence.pipeline.reasoners.model.messages import Request
from thence.pipeline.reasoners.model.reasoner import MAX_ATTEMPTS
from thence.pipeline.settings import Settings
from thence.pipeline.stages.infer import infer
from thence.pipeline.store import budget
from thence.pipeline.store.policy import Policy
from thence.schemas.errors import InvalidInputError

COVER = "Search is Ilya's baby. If he's out, ask Wen."
JOB = "What's my job?"


@pytest.fixture(scope="module")
def team(new_bench):
    bench = new_bench()
    said = ["I'm a data engineer at Finch btw", "I can't stand coriander"]
    bench.publish(
        [note(COVER, id="cover", time="2026-03-02"), fact("Odile", "owns", "billing")]
        + [
            {"type": "message", "content": each, "user_id": "u", "time": "2026-03-03"}
            for each in said
        ]
    )
    return bench


@pytest.fixture
def ask(fake, store, settings):
    def run(scene, **changes):
        chosen = Settings(reasoner="openai", openai_model="small", **changes)
        return infer(scene, reasoner_for(scene, store, chosen, MAX_ATTEMPTS))

    return run


def test_a_small_models_words_are_given_with_the_whole_note(ask, fake, team, store, settings):
    fake.reasoning = {"answer": "Wen"}
    found = ask(team.evidence("Who covers search when Ilya is away?"))
    assert found.answer == f"Wen. 2 March 2026: “{COVER}”"
    assert (found.basis, found.reasoner, found.source_ids) == ("model", "openai", ["cover"])
    assert found.conclusions == []
    assert len({call.body["seed"] for call in fake.calls}) == 3
    assert budget.spend(store, settings).tokens == 3 * CALL_TOKENS


def test_a_model_reads_what_no_rule_ties_to_the_question(ask, fake, team):
    assert team.ask(JOB, user_id="u").status == "insufficient_evidence"
    fake.reasoning = lambda call: {"answer": "engineer" if call.body["seed"] else "data engineer"}
    assert ask(team.evidence(JOB, user_id="u")).answer.startswith("engineer. u, 3 March 2026: “I'm")


@pytest.mark.parametrize(
    "replies",
    [["a nurse"] * 3, ["coriander"] * 3, ["Finch", "unknown", "my job"], ["Finch", "data", "btw"]],
    ids=["invented", "from another note", "outvoted", "scattered"],
)
def test_a_guess_is_no_answer(ask, fake, team, replies):
    fake.script.extend({"answer": each} for each in replies)
    assert ask(team.evidence(JOB, user_id="u")).status == "insufficient_evidence"


@pytest.fixture(scope="module")
def holiday(new_bench):
    bench = new_bench()
    bench.publish(
        [
            note("Booked a holiday villa on Crete.", time="2026-03-02"),
            note("Collect the keys to the holiday villa from Nikos.", time="2026-03-03"),
        ]
    )
    return bench.evidence("Which island is the holiday villa on?")


def test_words_that_depend_on_the_order_of_the_notes_are_not_the_models_answer(ask, fake, holiday):
    fake.reasoning = {"answer": "Crete"}
    assert ask(holiday).basis == "model"
    fake.reasoning = lambda call: {"answer": call.data.splitlines()[0].split()[-1]}
    found = ask(holiday)
    assert {e.content for e in found.rejections if e.rule == "vote"} == {"Crete.", "Nikos."}
    assert (found.basis, "Crete" in found.answer) == ("quoted", True)


def test_words_may_come_from_the_second_best_note(ask, fake, holiday):
    for words in ("Crete", "Nikos"):
        fake.reasoning = {"answer": words}
        assert ask(holiday).answer.startswith(f"{words}. ")


def test_words_that_a_later_message_may_outdate_do_not_lead(ask, fake, new_bench):
    bench = new_bench()
    said = [
        "coach is booked with Johnsons, leaving at 8:15",
        "Johnsons now want to leave at 7:45 because of roadworks",
    ]
    bench.publish(
        {"type": "message", "content": text, "speaker": "Ola", "time": f"2026-03-0{day}"}
        for day, text in enumerate(said, 1)
    )
    fake.reasoning = {"answer": "8:15"}
    with patch.object(brief, "MOST_NOTES", 1):
        found = ask(bench.evidence("What time does the coach leave?"))
    assert found.basis == "quoted"
    assert found.answer == f"Ola, 2 March 2026: “{said[1]}” Ola, 1 March 2026: “{said[0]}”"


def test_a_note_in_which_the_model_finds_no_answer_is_still_shown(ask, fake, team):
    fake.reasoning = {"answer": "unknown"}
    scene = team.evidence("Who covers search when Ilya is away?")
    assert ask(scene).status == "insufficient_evidence"
    assert COVER in closest(scene)[0].text


@pytest.mark.parametrize("goal", ["Who owns billing?", "Who covers search when Marek is away?"])
def test_what_is_computed_or_names_a_stranger_costs_no_call(ask, fake, team, goal):
    ask(team.evidence(goal))
    assert fake.calls == []


def test_the_full_prompt_lets_a_model_cite_only_what_it_was_shown(ask, fake):
    fact = "Brisa fixed the cache."
    fake.reasoning = answer(conclusion(fact, ["m1"], "Brisa|fixed|cache"))
    found = ask(evidence(fact, "Lunch is at noon."), prompt="full")
    assert [each.content for each in found.conclusions] == [fact]
    forms = fake.calls[0].body["response_format"]["json_schema"]["schema"]["$defs"]
    assert forms["ConclusionForm"]["properties"]["source_ids"]["items"]["enum"] == ["m1", "m2"]


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (Fail(429, f"no credit for {KEY}", "insufficient_quota"), "no credit for [REDACTED]"),
        (Raw("<html>"), "not a chat completion"),
        (Raw('{"choices": []}', "application/json"), "not a chat completion"),
        (Say('{"answer": "We', "length"), "cut short"),
        (Drop(), "was lost"),
    ],
)
def test_when_the_server_fails_the_notes_are_quoted(ask, fake, team, failure, reason):
    fake.reasoning = failure
    found = ask(team.evidence("Who covers search when Ilya is away?"))
    assert reason in found.fallback_reason
    assert COVER in found.answer


def test_openai_itself_is_sent_nothing_that_its_reasoning_models_refuse():
    request = Request("gpt", "Hi", "Hi", {"type": "object"}, seed=1)
    assert not {"max_tokens", "temperature"} & body(request, OPENAI_URL).keys()
    assert body(request, "http://127.0.0.1:11434/v1")["temperature"] > 0


def test_extraction_is_off_until_a_model_is_named_for_it(fake, store, settings):
    assert not Policy.of(Settings(reasoner="openai", openai_model="small")).extracts
    named = Settings(reasoner="openai", openai_model="small", openai_extraction_model="small")
    fake.extraction = {"memories": [{"number": 0, "entities": [{"name": "Tobin"}]}]}
    quoting = hit("a", 'Tobin texted me "I live in Ghent now"', speaker="Ana")
    assert extract([quoting], store, named)["a"].entities[0].name == "Tobin"
    assert "Ghent" not in fake.calls[0].data


def test_no_list_in_a_small_models_extraction_can_run_on(fake, store):
    named = Settings(reasoner="openai", openai_model="small", openai_extraction_model="small")
    fake.extraction = {"memories": []}
    extract([hit("a", "Tobin lives in Ghent")], store, named)
    schema = fake.calls[0].body["response_format"]["json_schema"]["schema"]
    fields = [
        f for form in (schema, *schema["$defs"].values()) for f in form["properties"].values()
    ]
    assert [f.get("maxItems") for f in fields if f["type"] == "array"] == [1, 8, 8, 8]


def test_the_model_must_be_named(monkeypatch):
    monkeypatch.setenv("THENCE_REASONER", "openai")
    with pytest.raises(InvalidInputError, match="THENCE_OPENAI_MODEL"):
        Settings.load()
