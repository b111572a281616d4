"""Common fields of work, and the words that give each away.

A small embedding model puts "front-end" nearer to "back-end" than to "CSS". These lists settle
such cases. Work in any other field is matched by meaning and by shared words alone.
"""

import re
from collections import Counter

from thence.pipeline.text.words import terms

_FIELDS = {  # the field's own names, and then what belongs to it
    "database": (
        "database db dba",
        """sql nosql postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb cassandra
        oracle redis query index reindex schema table replication replica shard vacuum autovacuum
        deadlock orm pgbouncer partition migration""",
    ),
    "backend": (
        "backend serverside",
        """api endpoint grpc graphql microservice server cache kafka rabbitmq queue django rails
        flask fastapi middleware webhook""",
    ),
    "frontend": (
        "frontend ui ux clientside",
        """css html react vue angular svelte tailwind javascript typescript browser layout button
        stylesheet styling restyle webpack bundle modal dropdown navbar sidebar tooltip font
        animation responsive accessibility page component widget""",
    ),
    "mobile": ("", "mobile ios android iphone swiftui kotlin flutter xcode"),
    "infrastructure": (
        "infrastructure infra devops sre",
        """kubernetes k8s docker terraform helm ansible aws gcp azure deploy deployment rollout
        cluster pod container dns nginx ingress autoscaling ci jenkins""",
    ),
    "security": (
        "security infosec",
        """vulnerability cve exploit tls ssl certificate encryption oauth authentication xss csrf
        firewall pentest phishing malware""",
    ),
    "machine learning": (
        "ml machinelearning",
        "pytorch tensorflow classifier neural embedding hyperparameter finetune overfitting",
    ),
    "finance": (
        "finance billing accounting",
        "invoice refund payment payroll tax expense ledger chargeback",
    ),
    "legal": ("legal law", "contract nda gdpr lawsuit trademark patent litigation"),
    "marketing": ("marketing", "campaign newsletter seo advertising advert branding"),
    "hiring": ("hiring recruiting recruitment", "interview applicant recruiter headcount"),
}
_WITHIN = {"backend": {"database"}}

ONE_CRAFT = frozenset({"database", "frontend", "mobile", "security", "machine learning"})
"""Fields in which any task speaks for any other. A refund says little about payroll."""

_COMPOUND = re.compile(
    r"(?i)\b(front|back|server|client|machine|fine)[- ](end|side|learning|tune)\b"
)
_NAMES = {term: field for field, (names, _) in _FIELDS.items() for term in terms(names)}
_WORDS = {term: field for field, (_, words) in _FIELDS.items() for term in terms(words)}
_NAME_WEIGHT = 2
"""To name a field counts for as much as two of its words."""


def subject_terms(text: str) -> frozenset[str]:
    """The terms of `text`, with "front-end", "front end" and "frontend" made one."""
    return frozenset(terms(_COMPOUND.sub(r"\1\2", text)))


def fields_of(words: frozenset[str]) -> frozenset[str]:
    """The field that most of these terms belong to, or those that tie."""
    votes = Counter(_WORDS[word] for word in words & _WORDS.keys())
    votes.update({_NAMES[word]: _NAME_WEIGHT for word in words & _NAMES.keys()})
    most = max(votes.values(), default=0)
    return frozenset(field for field, count in votes.items() if count == most)


def named_fields(words: frozenset[str]) -> frozenset[str]:
    """The fields that these terms name outright, with those that lie within them."""
    named = {_NAMES[word] for word in words & _NAMES.keys()}
    return frozenset(named.union(*(_WITHIN.get(field, ()) for field in named)))


def vocabulary(fields: frozenset[str]) -> list[str]:
    """Every term of these fields, and the halves of their names as the index holds them."""
    halves = [field.removesuffix("end") for field in fields if field.endswith("end")]
    return [term for term, field in (_NAMES | _WORDS).items() if field in fields] + halves
