"""Rules that people own: the rules file, what a rule would have done, and reviews of lessons."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from thence.schemas.base import ANY_CASE, Model, Name, Text, at_most
from thence.schemas.examples import NewExample
from thence.schemas.lessons import Action, Counts, Criterion, Lesson, Repeats, Rule
from thence.schemas.steps import ToolCall

MOST_RULES = 5_000
TEXT_CHARS = 4_000
"""A rule's text goes into prompts and results."""
FILE_BYTES = 4 * 1024 * 1024

_NEEDS = {
    kind: fields.split()
    for fields, kinds in {
        "argument": "missing given relative unseen taken",
        "argument values": "is like unlike has_word shaped shape",
        "argument values|digests": "outside",
        "argument bound": "above below longer",
        "argument other": "exceeds same",
        "argument tool": "last_used_by",
        "values": "uses runs",
        "values|digests": "unknown_tool",
        "tool": "before after",
        "tool other": "since",
        "argument|tool values|digests": "shown shown_otherwise",
        "argument|tool field other": "exceeds_shown",
    }.items()
    for kind in kinds.split()
}
"""Without these, a test would be met by every call or by none, and say nothing of it."""


def _as_written(test: Any) -> Any:
    """People write one value without brackets, and numbers without quotes."""
    if not isinstance(test, dict) or test.get("values") is None:
        return test
    given = test["values"] if isinstance(test["values"], list | tuple) else [test["values"]]
    spelt = [str(v).lower() if isinstance(v, bool | int | float) else v for v in given]
    return test | {"values": spelt}


def _complete(test: Criterion) -> Criterion:
    for need in _NEEDS.get(test.kind, ()):
        fields = need.split("|")
        if test.kind == "is":
            fields += ["digests"] * (need == "values")
        if all(getattr(test, field) in (None, "", []) for field in fields):
            raise ValueError(f"a test of the kind `{test.kind}` needs `{'` or `'.join(fields)}`")
    return test


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.strip()


Tests = list[Annotated[Criterion, BeforeValidator(_as_written), AfterValidator(_complete)]]
Words = Annotated[Text, AfterValidator(_words), at_most(TEXT_CHARS, "characters")]


class Learned(Counts):
    """Marks a rule as a lesson, which stays open to doubt. Without it, the rule is a person's."""

    kind: Literal["precondition", "correlation", "remedy", "names", "failure"] = "precondition"
    evidence: Text = ""
    """It follows the text when the agent is told."""
    brief: bool | Text = False
    """What may go in a prompt: the text itself, other words, or nothing."""
    error_digest: Text = ""
    instead: Criterion | None = None
    repeats: Repeats | None = None


class WrittenRule(Model):
    """One rule of a rules file."""

    id: Name
    tool: Name = Field(description="The tool's name, or a glob pattern.")
    when: Tests = Field(default_factory=list, description="All must be met. None: every call.")
    action: Annotated[Action, ANY_CASE] = Field(
        description="advise: the call runs, and the text is added to its result. "
        "stop: it is stopped once. block: it never runs."
    )
    text: Words = Field(description="What the agent is told.")
    learned: Learned | None = None

    @model_validator(mode="after")
    def _acts_as_it_can(self) -> Self:
        if self.learned and not self._checks_calls and self.action != "advise":
            raise ValueError(f"a lesson of the kind `{self.learned.kind}` can only advise")
        if self.learned and self.learned.kind == "names" and not self.when:
            raise ValueError("a lesson of the kind `names` needs its `when`")
        return self

    @property
    def _checks_calls(self) -> bool:
        return not self.learned or self.learned.kind in ("precondition", "correlation")

    @classmethod
    def of(cls, lesson: Rule) -> Self:
        """A lesson in the form of the file, with its instruction apart from its figures."""
        text, evidence = instruction_and_evidence(lesson)
        brief = lesson.brief == text or lesson.brief or False
        learned = lesson.model_dump(include=set(Learned.model_fields))
        return cls(
            id=lesson.lesson_id,
            tool=lesson.tool,
            when=lesson.condition,
            action=lesson.action if lesson.kind in ("precondition", "correlation") else "advise",
            text=text[:TEXT_CHARS],
            learned=Learned(**learned | {"evidence": evidence, "brief": brief}),
        )

    def as_rule(self) -> Rule:
        """What calls are checked against. A lesson that a person has made a block is theirs."""
        fields = {"lesson_id": self.id, "tool": self.tool, "condition": self.when}
        fields |= {"text": self.text, "advice": self.text, "brief": self.text}
        if (learned := self.learned) is None or self.action == "block":
            return Rule.parse(fields | {"kind": "written", "action": self.action})
        fields |= learned.model_dump(exclude={"evidence"})
        fields["text"] = f"{self.text} {learned.evidence}".strip()
        fields["brief"] = self.text if learned.brief is True else learned.brief or ""
        return Rule.parse(fields | {"action": self.action if self._checks_calls else "stop"})


def instruction_and_evidence(lesson: Rule) -> tuple[str, str]:
    """From "Sign in: it failed 7 of 7 times.", "Sign in." and "It failed 7 of 7 times."."""
    if lesson.advice and lesson.text.startswith(f"{lesson.advice} "):  # a person's wording
        return lesson.advice, lesson.text.removeprefix(lesson.advice).strip()
    heads = (lesson.text[: colon.start()] for colon in re.finditer(": ", lesson.text))
    head = next((each for each in heads if lesson.advice.startswith(f"{each}.")), None)
    if head is None:
        return lesson.text, ""
    rest, listing = lesson.text[len(head) :], lesson.advice[len(head) + 1 :].strip()
    evidence = rest.removesuffix(listing).strip(": ")
    return lesson.advice, evidence[:1].upper() + evidence[1:]


def for_a_prompt(rules: Iterable[Rule]) -> list[Rule]:
    """Those that say what to do, without the remedies for errors that a precondition spares."""
    told = [rule for rule in rules if rule.brief and rule.kind != "failure"]
    spared = {(rule.tool, rule.error_digest) for rule in told if rule.kind == "precondition"}
    return [r for r in told if r.kind != "remedy" or (r.tool, r.error_digest) not in spared]


class RulesFile(Model):
    """Rules for the tool calls of agents, as Thence reads them."""

    rules: Annotated[list[WrittenRule], at_most(MOST_RULES, "rules")]
    examples: Annotated[list[NewExample], at_most(MOST_RULES, "examples")] = Field(
        default_factory=list, description="Approved ways to do a task."
    )

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if (at := first_repeat([rule.id for rule in self.rules])) is not None:
            raise ValueError(f"two rules have the id {self.rules[at].id!r}")
        return self


def first_repeat(ids: list[str]) -> int | None:
    first: dict[str, int] = {}
    return next((at for at, id_ in enumerate(ids) if first.setdefault(id_, at) != at), None)


class RulesChange(Model):
    """What applying a file did, by the ids of the rules."""

    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    examples: int


class MetCall(Model):
    run_id: str
    call: ToolCall
    """Without its output."""


class RulePreview(Model):
    """The recorded calls that meet a rule, and how they and their runs ended."""

    id: str
    runs: int
    """That were replayed: the latest that called the tool."""
    calls: int
    """Of the tool, in those runs."""
    met: int
    failed: int
    succeeded: int
    runs_met: int
    runs_failed: int
    runs_succeeded: int
    samples: list[MetCall]
    """The latest few of each ending."""


class Verdict(Model):
    """An operator's decision on a lesson. It holds for as long as the lesson keeps being drawn."""

    decision: Annotated[Literal["approved", "rejected", "undecided"], ANY_CASE]
    text: Words | None = None
    """In place of the lesson's own instruction."""
    when: Tests = Field(default_factory=list)
    """Further tests, which narrow it."""
    everyone: bool = True
    """Whether approving one user's lesson makes it bind, and tells its words to, all users."""


class PendingLesson(Model):
    lesson: Lesson
    shadow: RulePreview | None
    """What it would have stopped since it was drawn. None for a lesson that stops no call."""


class ReviewMode(Model):
    holding: bool
    """Whether new lessons wait for approval."""


class ReviewQueue(ReviewMode):
    pending: list[PendingLesson]
