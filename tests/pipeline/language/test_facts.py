import pytest

from thence.pipeline.language.facts import MOST_RELATIONS, find_relations


def facts(text, speaker=None):
    return [f"{r.subject}|{r.predicate}|{r.object}" for r in find_relations(text, speaker)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Odile owns the ledger service", ["Odile|owns|ledger service"]),
        ("Bram is an expert in SQL.", ["Bram|expert_in|SQL"]),
        ("Brisa fixed the cache yesterday", ["Brisa|fixed|cache"]),
        ("Sefa reviews Bram's code", ["Sefa|reviews|Bram's code"]),
        ("Priya reports directly to Will.", ["Priya|reports_to|Will"]),
        ("Mark looks after search", ["Mark|looks_after|search"]),
        ("Grace is in charge of hiring.", ["Grace|in_charge_of|hiring"]),
        ("Marek is responsible for the front end.", ["Marek|responsible_for|front end"]),
        ("Ilka is on the platform team.", ["Ilka|is_on|platform team"]),
        ("Ilka is based in Porto, Portugal.", ["Ilka|based_in|Porto"]),
        ("Ilka is a database engineer.", ["Ilka|is_a|database engineer"]),
        ("Bram's manager is Sefa Okoro.", ["Sefa Okoro|manager_of|Bram"]),
        ("Sefa is Bram's manager.", ["Sefa|manager_of|Bram"]),
        ("The ledger service is owned by Odile.", ["ledger service|owned_by|Odile"]),
        ("The checkout service depends on shard-17.", ["checkout service|depends_on|shard-17"]),
        ("The payments team owns billing.", ["payments team|owns|billing"]),
        ("Team Heron owns the search index.", ["Team Heron|owns|search index"]),
        ("Dr. Ilka Brandt leads Heron.", ["Ilka Brandt|leads|Heron"]),
        ("Since March, Odile has owned billing.", ["Odile|owned|billing"]),
        ("FYI: Tavi now maintains the deploy scripts", ["Tavi|maintains|deploy scripts"]),
        ("Odile owns the ledger service, not billing.", ["Odile|owns|ledger service"]),
        ("Odile owns the claims service.", ["Odile|owns|claims service"]),
        ("Odile owns billing but Bram does not own search.", ["Odile|owns|billing"]),
        ("Bram knows Go, SQL and Rust.", ["Bram|knows|Go", "Bram|knows|SQL", "Bram|knows|Rust"]),
        ("Bram knows Go and lives in Lisbon.", ["Bram|knows|Go", "Bram|lives_in|Lisbon"]),
        ("Odile owns billing and Bram owns search.", ["Odile|owns|billing", "Bram|owns|search"]),
        ("Odile and Bram work on payments.", ["Odile|works_on|payments", "Bram|works_on|payments"]),
        ("Odile mentors Sefa. She lives in Porto.", ["Odile|mentors|Sefa"]),
        ("Tom owns billing and payments.", ["Tom|owns|billing", "Tom|owns|payments"]),
        ("Al, Bo and Cy use Go.", ["Al|uses|Go", "Bo|uses|Go", "Cy|uses|Go"]),
        ("Wen fixed the cache.", ["Wen|fixed|cache"]),
        ("Bram is working on search.", ["Bram|works_on|search"]),
        ("Zoë Müller works at Île Labs.", ["Zoë Müller|works_at|Île Labs"]),
    ],
)
def test_a_plain_statement_becomes_relations(text, expected):
    assert facts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Odile does not own the ledger service.",
        "Odile doesn't own the ledger service.",
        "Odile no longer owns billing.",
        "Odile never owned billing.",
        "Odile owns no services.",
        "Odile owns neither billing nor search.",
        "Neither Odile nor Bram owns billing.",
        "Bram is not an expert in SQL.",
        "Bram isn't an expert in SQL.",
        "Bram is no expert in SQL.",
        "Bram is hardly an expert in SQL.",
        "Bram is far from an expert in SQL.",
        "Bram knows little about SQL.",
        "Nobody owns billing.",
        "No one owns billing.",
        "It is not true that Odile owns billing.",
        "Odile owns billing: that is wrong.",
        "Odile used to own billing.",
        "Odile is the former owner of billing.",
        "Odile stopped owning billing.",
        "If Odile owns billing, ask her.",
        "Odile owns billing if Bram leaves.",
        "Had Odile owned billing, all was well.",
        "Suppose Bram is an expert in SQL.",
        "Odile might own billing.",
        "Odile may own billing.",
        "Odile should own billing.",
        "Odile will own billing.",
        "Odile wants to own billing.",
        "Odile hopes to lead Heron.",
        "Odile is going to lead Heron.",
        "Odile is expected to lead Heron.",
        "Odile almost joined Heron.",
        "Odile or Bram owns billing.",
        "Odile owns billing or search.",
        "Does Odile own billing?",
        "Odile owns billing?",
        "I doubt Odile owns billing.",
        "Bram thinks Odile owns billing.",
        "Bram claims Odile owns billing.",
        "Rumour has it that Odile owns billing.",
        "Make sure Odile owns billing.",
        "Tests passed on Tuesday.",
        "Crazy things happened.",
        "Sara's manager was Tom.",
        "Backup completed successfully.",
        "Tom called earlier.",
        "Tom is a bit tired.",
        "Bram is on the lookout.",
        "Bram is thinking about Rust.",
    ],
)
def test_what_is_denied_supposed_asked_or_doubted_becomes_none(text):
    assert facts(text) == []


def test_the_first_person_is_the_speaker_and_nobody_without_one():
    text = "I live in Porto and work at Acme. My manager is Tavi. I love it!"
    assert facts(text, "Ana") == ["Ana|lives_in|Porto", "Ana|works_at|Acme", "Tavi|manager_of|Ana"]
    assert facts(text) == []
    assert facts("I don't live in Porto.", "Ana") == []


def test_a_long_text_cannot_flood_the_graph():
    text = " ".join(f"Odile owns shard-{n}." for n in range(500))
    assert len(find_relations(text)) == MOST_RELATIONS
