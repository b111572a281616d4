"""What is written down about the sample team: its people, services and decisions."""

from datetime import timedelta

from thence.schemas.base import now
from thence.schemas.events import Entity, Event, Note, Relation
from thence.schemas.steps import Message

_NAMES = {
    "Person": ["John", "Priya", "Marek", "Odile", "Ilka"],
    "Team": ["Platform", "Payments", "Storefront"],
    "Service": ["Orders API", "Billing", "Checkout page"],
    "Skill": ["backend performance", "PostgreSQL", "caching", "React", "release engineering"],
}
_TYPES = {name: kind for kind, names in _NAMES.items() for name in names}
_ONE_AT_A_TIME = {"member_of", "owned_by"}
_FIRST_DAY = 28

_FACTS: dict[str, list[tuple[str, str, str]]] = {
    "Odile leads the Platform team.": [("Odile", "leads", "Platform")],
    "John is on the Platform team.": [("John", "member_of", "Platform")],
    "Priya is on the Payments team.": [("Priya", "member_of", "Payments")],
    "Marek is on the Storefront team.": [("Marek", "member_of", "Storefront")],
    "Ilka is on the Platform team.": [("Ilka", "member_of", "Platform")],
    "John is an expert in backend performance and PostgreSQL.": [
        ("John", "expert_in", "backend performance"),
        ("John", "expert_in", "PostgreSQL"),
    ],
    "Priya is an expert in backend performance and caching.": [
        ("Priya", "expert_in", "backend performance"),
        ("Priya", "expert_in", "caching"),
    ],
    "Marek is an expert in React.": [("Marek", "expert_in", "React")],
    "Ilka is an expert in release engineering.": [("Ilka", "expert_in", "release engineering")],
    "The Orders API is owned by John.": [("Orders API", "owned_by", "John")],
    "Billing is owned by Priya.": [("Billing", "owned_by", "Priya")],
    "The Checkout page is owned by Marek.": [("Checkout page", "owned_by", "Marek")],
    "The Orders API keeps its data in PostgreSQL.": [("Orders API", "depends_on", "PostgreSQL")],
    "The Checkout page calls the Orders API and Billing.": [
        ("Checkout page", "depends_on", "Orders API"),
        ("Checkout page", "depends_on", "Billing"),
    ],
}

_PLANNING_MEETING = [
    ("Odile", "The winter sale starts next month. What could go wrong?"),
    ("John", "The orders table has doubled since spring, and its indexes need another look."),
    ("Marek", "The checkout page is still too heavy on older phones."),
    ("Ilka", "Deploys keep tripping over the release lock. I will look into it."),
    ("Odile", "Then we freeze releases two days before the sale."),
]


def background() -> list[Event]:
    """The notes from before the first run, and one meeting."""
    notes = [
        _note(f"note-{number}", content, triples, _FIRST_DAY)
        for number, (content, triples) in enumerate(_FACTS.items(), 1)
    ]
    start = now() - timedelta(days=_FIRST_DAY - 1)
    meeting = [
        Message(
            id=f"meeting-{turn}",
            run_id="planning-meeting",
            time=start + timedelta(minutes=turn),
            speaker=speaker,
            content=content,
        )
        for turn, (speaker, content) in enumerate(_PLANNING_MEETING, 1)
    ]
    return [*notes, *meeting]


def handover() -> Note:
    """A note that replaces an earlier fact."""
    return _note("handover", "Billing is now owned by Ilka.", [("Billing", "owned_by", "Ilka")], 0)


def entity(name: str) -> Entity:
    return Entity(name=name, type=_TYPES[name])


def _note(id: str, content: str, triples: list[tuple[str, str, str]], days_ago: float) -> Note:
    names = dict.fromkeys(name for subject, _, object in triples for name in (subject, object))
    return Note(
        id=id,
        time=now() - timedelta(days=days_ago),
        content=content,
        entities=[entity(name) for name in names],
        relations=[
            Relation(subject=s, predicate=p, object=o, exclusive=p in _ONE_AT_A_TIME)
            for s, p, o in triples
        ],
    )
