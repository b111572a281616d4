"""What an agent is told when a task begins."""

import re

import pytest

from tests.stackwide.test_lessons import taught  # noqa: F401 (a fixture)
from thence import DerivedMemory, DerivedMemoryStore, Message, Note, TaskStep

SATAY = "Find me a Thai restaurant and order satay"
CHATTER = [f"I walked past house number {n} and stopped for coffee." for n in range(120)]


def say(client, *texts, time=None):
    client.publish([Message(role="user", content=text) for text in texts], run_id="chat", time=time)


def test_it_leads_with_the_precondition_in_few_words_and_quotes_no_task(taught):  # noqa: F811
    for reader in (taught, taught.for_user("newcomer")):
        assert reader.context("Post the weekly update").splitlines()[2:] == [
            "Lessons:",
            "- Call sign_in before post.",
            "</memory>",
        ]
    assert taught.context("What is the tallest mountain in Peru?") == ""
    assert taught.context("Post the weekly update", lessons=False) == ""


def test_asking_changes_nothing_that_agents_are_told(taught):  # noqa: F811
    before = taught.context("Post the weekly update")
    assert taught.reason("Which tool fails most often?").answer_entities[0] == "post"
    taught.sync()
    assert taught.context("Post the weekly update") == before


@pytest.mark.parametrize("chatter", [[], CHATTER], ids=["little said", "much said"])
def test_a_users_standing_facts_always_come_and_reach_nobody_else(client, chatter):
    ada = client.for_user("ada")
    say(ada, "I'm allergic to peanuts.", time="2024-01-01")
    ada.publish(Note(content="Lives in Lima", memory_type="profile"))
    ada.publish(TaskStep(task="I never eat pork. Book a table for Friday."), run_id="earlier")
    say(ada, *chatter)
    client.publish(Note(content="Thai restaurants close at nine"))
    client.sync()
    told = ada.context(SATAY, 300)
    assert all(fact in told for fact in ("peanuts", "Lima", "never eat pork", "close at nine"))
    assert "Friday" not in told
    for other in (client, client.for_user("bo")):
        assert re.findall(r"\] (.*)", other.context(SATAY)) == ["Thai restaurants close at nine"]


@pytest.mark.parametrize("chatter", [[], CHATTER], ids=["little said", "much said"])
def test_an_old_statement_never_comes_without_its_update(client, chatter):
    ada = client.for_user("ada")
    say(ada, "I live in Berlin.", time="2024-01-01")
    say(ada, "We moved to Hamburg last week!", time="2024-06-01")
    say(ada, *chatter)
    client.sync()
    told = ada.context("Find a dentist near where I live", 300)
    assert "Hamburg" in told.partition("Berlin")[0]


def test_news_that_ends_a_statement_in_unrelated_words_comes_with_it(client):
    ada = client.for_user("ada")
    say(ada, "I have an allotment where I grow most of our vegetables.", time="2024-01-01")
    say(ada, "Handed the plot back to the council.", time="2024-06-01")
    say(ada, *(f"What is {n} squared?" for n in range(120)))
    client.sync()
    told = ada.context("Plan what I should sow this April", 300)
    assert ("allotment" in told, "council" in told, "squared" in told) == (True, True, False)


def test_a_constraint_selects_runs_that_are_otherwise_the_operators(client):
    client.publish(TaskStep(task="Repaint the boathouse green"), run_id="r", metadata={"site": "a"})
    client.sync()
    assert client.context("Repaint the boathouse") == ""
    for constraints in ({"metadata": {"site": "a"}}, {"run_ids": ["r"]}):
        assert "boathouse green" in client.context("Repaint the boathouse", 1000, constraints)


def test_an_added_conclusion_comes_only_to_those_who_may_see_its_sources(client):
    shared = client.publish(Note(content="The kiln cracked on Monday"))
    private = client.for_user("ada").publish(Note(content="My kiln smokes"))
    for content, sources in (("The kiln needs repair", shared), ("The kiln is smoky", private)):
        DerivedMemoryStore(client).add(
            DerivedMemory(
                content=content,
                inference_type="deduction",
                source_memory_ids=sources,
                confidence_score=0.9,
            )
        )
    client.sync()
    told = client.context("Fire the kiln")
    assert "needs repair" in told
    assert "smok" not in told
