"""Fills in a request from a sentence, a field at a time."""

from collections.abc import Iterator
from typing import Any

from thence.pipeline.language.questions.figures.conditions import (
    Placed,
    conditions_of,
    counted_part,
)
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, Tag, UnreadError
from thence.pipeline.language.questions.figures.vocabulary import PICKERS
from thence.schemas.figures import AMOUNTS, CALENDAR, Condition, FigureRequest, Subject

_MODIFIERS = (*RESULTS, "actor", "user", "task", "number", "adjective", "most", "statistic", "when")
_DISTINCT = ("different", "distinct", "unique")
_EACH = ("per", "each", "by", "across")


def is_picked(sentence: Sentence, at: int) -> bool:
    """True for the noun in "which tool", "by actor" and "show me runs"."""
    lead = sentence.before(at, *_MODIFIERS, "tool", "error", "window").text
    return lead in PICKERS or lead == "me"


def _per_run(sentence: Sentence) -> bool:
    return any(sentence[at - 1].text == "per" for at in sentence.places("runs", "calls"))


class Draft:
    def __init__(self, sentence: Sentence, subject: Subject) -> None:
        self._sentence, self._subject = Sentence([*sentence.tags]), subject
        self._fields: dict[str, Any] = {"among": [], "windows": sentence.values("window")}
        self._conditions: Placed = {}
        """Those that have no place in the request as yet."""
        self._rising = True
        """Whether it asks for more of the measure ("slowest") or for less ("fastest")."""

    def request(self) -> FigureRequest:
        self._read_grouping()
        self._conditions = conditions_of(self._sentence, self._subject)
        self._read_measure()
        self._read_statistic()
        self._read_numbers()
        self._read_comparison()
        self._read_order()
        self._read_parts()
        return FigureRequest(subject=self._subject, **self._fields)

    def _set(self, name: str, value: object) -> None:
        """A request has one measure and one grouping. A question that needs two is unread."""
        if self._fields.setdefault(name, value) != value:
            raise UnreadError

    def _place(self, name: str, places: list[int]) -> None:
        self._fields.setdefault(name, []).extend(map(self._conditions.pop, places))

    def _ask_for_the_share(self, result: str) -> None:
        counted = Condition("outcome" if self._subject == "runs" else "status", (result,))
        self._fields |= {"measure": "share", "counted": [counted]}

    def _nouns(self) -> Iterator[tuple[int, str]]:
        """The place of each noun that could name a grouping, with that grouping."""
        sentence, calls = self._sentence, self._subject == "calls"
        for at, (role, value, _) in enumerate(sentence.tags):
            # "Tool errors", "error rate" and "the search tool" are about no one tool or error.
            modifies = sentence[at + 1].role in ("share", "count", "runs", "calls")
            modifies |= sentence.is_failure_noun(at + 1)
            named = (value if role == "group" else "error") in sentence.beside(at)
            if role == "group" and not named and (not modifies or is_picked(sentence, at)):
                yield at, "status" if calls and value == "outcome" else value
            elif role == self._subject and not modifies and sentence[at - 1].value != "mean":
                yield at, "each"
            elif calls and (role == "kinds" or sentence.is_failure_noun(at)):
                yield from [] if modifies or named else [(at, "error")]

    def _read_grouping(self) -> None:
        sentence, nouns = self._sentence, dict(self._nouns())
        sorts = [at for at in nouns if sentence[at].role in ("group", "kinds")]
        kinds = [at for at in nouns if at in sorts or sentence[at - 1].text in _DISTINCT]
        varied = [at for at in kinds if sentence.before(at, "filler").text == "how many"]
        # In "tools by failures" and "errors per run", the second noun is what is measured.
        picked = [at for at in nouns if is_picked(sentence, at)]
        chosen = varied + [at for at in picked if at in sorts or sentence[at - 1].text not in _EACH]
        chosen += [at for at in sorts if sentence[at].role == "kinds" or nouns[at] in CALENDAR]
        if sentence.places("who"):
            self._set("grouping", "actor")
        elif not chosen and sentence.degree == "most":
            chosen = [*sorts, *nouns][:1]
        for at in chosen:
            self._set("grouping", nouns[at])
        if varied:
            self._set("measure", "variety")
        if sentence[0].text == "when":
            self._set("measure", [*sentence.values("when"), "last"][0])
        # "Which tools never failed?" is not "which tools had a call that did not fail".
        if self._fields.get("grouping") in ("tool", "actor", "user") and not sentence.degree:
            for at in sentence.places("not"):
                if sentence[at].text != "never":
                    raise UnreadError
                self._set("order", "none")
                sentence.tags[at] = Tag()

    def _read_measure(self) -> None:
        sentence, fields = self._sentence, self._fields
        for at in sentence.places("tokens", "seconds"):
            self._set("measure", sentence[at].role)
        if sentence.is_of_money:
            raise UnreadError  # money is never recorded
        of_calls = self._subject == "runs" and sentence.places("calls", "errors", "error")
        each = (
            sentence.places("statistic") or _per_run(sentence) or fields.get("grouping") == "each"
        )
        weighed = (sentence.before(at, *RESULTS, "tool").role for at in of_calls or ())
        if each and {"most", "count", "statistic"}.intersection(weighed):
            self._set("measure", "calls")  # "the most errors"
        if "calls" in (fields.get("measure"), *(b.amount for b in sentence.values("bound"))):
            self._place("tallied", [at for at, c in self._conditions.items() if c.on_calls])
        for meaning in sentence.values("adjective")[:1]:  # "better or worse" asks one thing
            self._read_adjective(meaning[:-1], rising=meaning[-1] == "+")
        self._rising ^= sentence.values("most", "more")[:1] == ["-"]
        oftener = sentence.degree == "more" and sentence.has_word("often", "frequently")
        often = (oftener or "often" in sentence.values("count")) and sentence.places(*RESULTS)
        fields.setdefault("measure", "share" if often or sentence.places("share") else "count")

    def _read_adjective(self, measure: str, *, rising: bool) -> None:
        """ "Slow" is of seconds and "reliable" of successes. "Worst" is of whatever is measured."""
        ends = [c for c in self._conditions.values() if c.on in ("outcome", "status", "error")]
        if measure in AMOUNTS:
            self._set("measure", measure)
            self._rising = rising
        elif ends or self._fields.get("measure") in AMOUNTS:
            self._rising = any(c.values == ("success",) for c in ends) == (measure == "success")
        else:
            self._ask_for_the_share(measure)
            self._set("proven", True)

    def _read_statistic(self) -> None:
        sentence, measure = self._sentence, self._fields["measure"]
        stated = sentence.values("statistic") + ["total"] * ("total" in sentence.values("seconds"))
        for each in stated if measure != "share" else ():
            self._set("statistic", each if each.isalpha() else float(each))
        if measure in AMOUNTS:
            if measure != "tokens" or _per_run(sentence) or sentence.places("adjective", "trend"):
                self._fields.setdefault("statistic", "mean")
        elif self._fields.get("statistic", "total") != "total":
            raise UnreadError

    def _read_numbers(self) -> None:
        """ "More than 5 calls", "the top 3" and "the last 20 runs"."""
        sentence = self._sentence
        for at in sentence.places("bound"):
            self._set("bound", sentence[at].value)
            of_groups = self._subject == "calls" and sentence[at].value.amount == "calls"
            if of_groups or sentence[at + 1].role in ("group", "runs"):
                raise UnreadError
        for at in sentence.places("number"):
            recent = sentence[at - 1].value == "last"
            if not (recent or sentence.degree == "most"):
                raise UnreadError
            self._set("latest" if recent else "top", sentence[at].value)
        for at in sentence.places("when") if sentence[0].text != "when" else ():
            if sentence[at].value == "last" and sentence[at + 1].text in ("run", "call", "error"):
                self._set("latest", 1)
            elif sentence[at + 1].role != "number" or sentence[at + 2].role != self._subject:
                raise UnreadError
        if sentence.places("share", "count", "most") and sentence[0].text == "when":
            raise UnreadError

    def _read_comparison(self) -> None:
        """Two of a sort are compared. A comparative with nothing to compare asks for a trend."""
        sentence, fields = self._sentence, self._fields
        weighs = sentence.degree or sentence.places("compare")
        for each in self._conditions.values():
            if (
                len(each.values) > 1
                and not each.negated
                and (weighs or not sentence.has_word("or"))
            ):
                self._set("grouping", each.on)
        if len(fields["windows"]) > 1:
            self._set("grouping", "period")
        verbs = (sentence[at].text.endswith(("ing", "ed")) for at in sentence.places("adjective"))
        moves, grouping = sentence.places("trend") or any(verbs), fields.get("grouping")
        changes = moves or (weighs and sentence.degree != "most" and not grouping)
        if changes and grouping not in ("period", *CALENDAR):
            ended = fields["measure"] in AMOUNTS and sentence.places(*RESULTS)
            if fields["windows"] or sentence.places("compare") or ended:
                raise UnreadError  # "worse than last week", "Do failed runs take longer?"
            way = "up" if ("down" not in sentence.values("trend")) == self._rising else "down"
            graded = {"up", "down"} & {*sentence.values("trend")} or sentence.degree or not moves
            self._set("trend", way if graded or sentence.places("adjective") else "any")
        counts = sentence.places("count", "more", "most", "use", "errors", "error", *RESULTS)
        in_general = sentence.places("compare") or "record" in sentence.values("share")
        if in_general and fields["measure"] not in AMOUNTS and not (counts or "counted" in fields):
            self._ask_for_the_share("success")  # "Compare A and B", "How is A doing?"

    def _read_order(self) -> None:
        fields = self._fields
        if self._sentence.degree and "trend" not in fields and fields.get("grouping") != "period":
            if fields["measure"] in AMOUNTS:  # "the maximum latency" is that of one call
                fields.setdefault("grouping", "each")
            elif fields.get("grouping") in (None, "each"):
                raise UnreadError
            self._set("order", "highest" if self._rising else "lowest")

    def _read_parts(self) -> None:
        fields, shares = self._fields, self._sentence.places("share")
        grouping = fields.get("grouping")
        counts = fields["measure"] not in (*AMOUNTS, "first", "last")
        if grouping == "error" and not self._sentence.places(*RESULTS, "errors"):
            fields["among"].append(Condition("status", ("failure",)))
        elif grouping != "error" and "counted" not in fields and (shares or counts):
            free = {at: c for at, c in self._conditions.items() if c.on != grouping}
            of_whole = bool(shares and not grouping) or fields.get("order") == "none"
            part = counted_part(self._sentence, self._subject, free, of_whole=of_whole)
            self._place("counted", list(part))
        limit = "latest" if grouping == "each" else "bound" if shares else ""
        if fields.get("counted") and limit in fields:
            raise UnreadError  # is that limit on the whole, or on the part?
        self._place("among", list(self._conditions))
