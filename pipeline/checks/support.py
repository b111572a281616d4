"""The names, numbers and phrases that some sources hold, and what a text says beyond them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from decimal import Decimal
from typing import Self

from thence.pipeline.checks import scripts
from thence.pipeline.language import figures
from thence.pipeline.language.dates import Day, take_dates
from thence.pipeline.language.dictionary import english, may_open, ordinary
from thence.pipeline.language.english import MONTHS, WEEKDAYS
from thence.pipeline.language.figures import Number
from thence.pipeline.language.roots import FUNCTION_WORDS, parts, plain, stem

_TOKEN = re.compile(r"\w+(?:(?:[-./:@]|'(?=[A-Z]))\w+)*(?:\+\+|#)?")
_IDENTIFIER = re.compile(r"[\d_@]|\w\w\.\w\w")
_SENTENCE_START = re.compile(r"(?:^|[.!?:;\n])[\s\"'(\[*•-]*$")
_NAME_PAIR = re.compile(r"\b(?=([^\W\d_]+) ([^\W\d_]+))")
_CONTRACTION = re.compile(r"(?i)\b[a-z]{2,6}n't\b")
_OBJECT = re.compile(r" (?:the|an?|this|these|those|its|their|your|all|any|each|every)\b")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")


@dataclass
class Support:
    """What some texts hold, indexed for quick look-up."""

    texts: set[str] = field(default_factory=set)
    phrases: set[str] = field(default_factory=set)
    """Each text as its `parts`, with a space around every one."""
    words: set[str] = field(default_factory=set)
    tokens: set[str] = field(default_factory=set)
    common_roots: set[str] = field(default_factory=set)
    """Roots of the words written in lower case, which are no names."""
    name_pairs: set[tuple[str, str]] = field(default_factory=set)
    numbers: set[tuple[Decimal, bool]] = field(default_factory=set)
    measures: set[tuple[Decimal, str | None]] = field(default_factory=set)
    """Each number with its unit of time or size."""
    counts: set[tuple[Decimal, str]] = field(default_factory=set)
    """Each number with the root of the word that it counts."""
    ratios: set[tuple[Decimal, Decimal]] = field(default_factory=set)
    rates: set[float] = field(default_factory=set)
    days: set[Day] = field(default_factory=set)

    @classmethod
    def of(
        cls, texts: Iterable[str], time: datetime | None = None, rate: float | None = None
    ) -> Self:
        support = cls(rates=set() if rate is None else {rate})
        for text in set(texts):
            support._read(plain(text))
        if time is not None:
            support.days.add(Day(time.year, time.month, time.day))
            support.words.add(WEEKDAYS[time.weekday()])
        for day in support.days:
            support.words.add(MONTHS[day.month - 1])
            if day.year is not None:
                support.numbers.add((Decimal(day.year), False))
        return support

    @classmethod
    def union(cls, supports: Iterable["Support"]) -> Self:
        whole = cls()
        names = [each.name for each in fields(cls)]
        for support in supports:
            for name in names:
                getattr(whole, name).update(getattr(support, name))
        return whole

    def _read(self, text: str) -> None:
        words = parts(scripts.without_caseless(text))
        self.texts.add(text)
        self.phrases.add(f" {' '.join(words)} ")
        self.words.update(words)
        tokens = set(_TOKEN.findall(text))
        self.tokens.update(map(str.casefold, tokens))
        self.common_roots.update(stem(token) for token in tokens if token.islower())
        self.name_pairs.update(_name_pairs(text))
        undated, days = take_dates(text)
        found = list(figures.numbers(undated))
        self.days.update(days)
        self.numbers.update((number.value, number.percent) for number in found)
        self.measures.update((number.value, number.unit) for number in found)
        self.counts.update(count for count, _ in _counts(undated, found))
        self.ratios.update((a.value, b.value) for a, b in figures.ratios(undated, found))

    def has_phrase(self, text: str, *, cut_short: bool = False) -> bool:
        """Whether the words of `text` occur together, whatever their case and punctuation."""
        wanted = " ".join(["", *parts(scripts.without_caseless(text))]) + ("" if cut_short else " ")
        return any(wanted in phrase for phrase in self.phrases) and all(
            any(run in source for source in self.texts) for run in scripts.caseless_runs(text)
        )

    def has_quote(self, quote: str) -> bool:
        """An ellipsis may stand for words left out, within one text."""
        pieces = _ELLIPSIS.split(plain(quote))
        if len(pieces) == 1:
            return self.has_phrase(quote)
        starts = [" ".join(["", *parts(scripts.without_caseless(piece))]) for piece in pieces]
        held = all(self.has_phrase(piece, cut_short=True) for piece in pieces)
        in_order = re.compile("".join(f"(?>.*?{re.escape(start)})" for start in starts))
        return held and any(map(in_order.match, self.phrases))

    def lacks(self, text: str) -> list[str]:
        """The Latin words of `text` that are not here in any form, function words aside."""
        return [
            word
            for word in parts(text)
            if word.isascii() and word.isalpha() and word not in FUNCTION_WORDS
            if word not in self.words and stem(word) not in self.common_roots
        ]

    def invented(self, text: str) -> Iterator[tuple[str, str]]:
        """Each "name" or "number" of `text` that is not here, as it was written."""
        text, days = take_dates(self._without_excerpts(plain(text)))
        for day, written in days.items():
            if not any(day.within(known) for known in self.days):
                yield "number", written
        found = list(figures.numbers(text))
        yield from (("number", written) for written in self._invented_numbers(text, found))
        for number in reversed(found):
            if not text[number.start].isupper() or _opens_sentence(text, number.start):
                text = f"{text[: number.start]}~{text[number.end :]}"
        yield from (("name", name) for name in self._invented_names(text))

    def miscounted(self, text: str) -> Iterator[str]:
        """Each count whose number is here only for something else: "two dogs" for "two years"."""
        text, _ = take_dates(plain(text))
        for (value, thing), number in _counts(text, list(figures.numbers(text))):
            if number.unit or (value, thing) in self.counts or figures.is_pronoun(text, number):
                continue
            units = {unit for known, unit in self.measures if known == value}
            nearby = {stem(word) for word in parts(text[number.end :])[:2]}
            only_measures = units and units.isdisjoint({None, *nearby})
            if only_measures or _spliced((value, thing), self.counts):
                yield " ".join([text[number.start : number.end], *parts(text[number.end :])[:1]])

    def _without_excerpts(self, text: str) -> str:
        """Blanks source text that ends in an ellipsis, since its last word may be cut in two."""
        *cut, last = text.split("...")
        for place, piece in enumerate(cut):
            words, kept = piece.split(" "), piece.count(" ") + 1
            while kept and self.has_phrase(" ".join(words[kept - 1 :]), cut_short=True):
                kept -= 1
            cut[place] = " ".join(words[:kept])
        return " ~ . ".join([*cut, last])

    def _invented_numbers(self, text: str, found: list[Number]) -> Iterator[str]:
        for number in found:
            written = text[number.start : number.end]
            if self._has_number(number) or figures.is_pronoun(text, number):
                continue
            before = parts(text[max(0, number.start - 40) : number.start])[-1:]
            as_name = before and not number.percent and not ordinary(before[0])
            if not (as_name and self.has_phrase(f"{before[0]} {written}")):
                yield written
        for part, whole in figures.ratios(text, found):
            pair = (part.value, whole.value)
            inverted = pair[::-1] in self.ratios and pair not in self.ratios
            if inverted or _spliced(pair, self.ratios):
                yield text[part.start : whole.end]

    def _has_number(self, number: Number) -> bool:
        value = number.value
        units = {unit for known, unit in self.measures if known == value} if number.unit else set()
        if units and units.isdisjoint({number.unit, None}):
            return False
        if (value, number.percent) in self.numbers:
            return True
        if number.percent:
            if 0 < value < 100 and (value / 100, False) in self.numbers:
                return True
        elif not 0 < value < 1:
            return False
        elif (value * 100, True) in self.numbers:
            return True
        # A computed rate may be given to any precision.
        rounding = 0.5 * 10.0 ** int(value.as_tuple().exponent) + 1e-9
        scale = 100 if number.percent else 1
        return any(abs(rate * scale - float(value)) <= rounding for rate in self.rates)

    def _invented_names(self, text: str) -> Iterator[str]:
        yield from scripts.invented_runs(text, self.texts)
        text = _CONTRACTION.sub("~", scripts.without_caseless(text))
        for match in _TOKEN.finditer(text):
            token = match[0]
            if token.isalpha() and token.islower():
                continue
            opens = _opens_sentence(text, match.start())
            if self._has_name(token, opens, bool(_OBJECT.match(text, match.end()))):
                continue
            if not self.has_phrase(token) or self._is_clipped(token.casefold()):
                yield token
        for pair in _name_pairs(text):
            if _spliced(pair, self.name_pairs) and not self.has_phrase(" ".join(pair)):
                yield " ".join(pair).title()

    def _has_name(self, token: str, opens_sentence: bool, takes_object: bool) -> bool:
        """Word by word. An identifier has to be found whole."""
        if _IDENTIFIER.search(token):
            return False
        pieces = re.split("[-./:']", token)
        for place, piece in enumerate(pieces):
            word = piece.casefold()
            if self.words & {word, word.removesuffix("s") if piece[:-1].isupper() else word}:
                continue
            known = len(word) == 1 or stem(word) in self.common_roots
            if piece.islower():
                # "customer-facing" is prose, but "payments-gateway" may be a name.
                fits = (
                    known
                    or may_open(word, takes_object=False)
                    or (english(word) and any(may_open(w, takes_object=False) for w in pieces[1:]))
                )
            else:
                opens = opens_sentence and place == 0 and piece.istitle()
                fits = piece == "I" or (
                    opens and (known or may_open(word, takes_object=takes_object))
                )
            if not fits:
                return False
        return True

    def _is_clipped(self, token: str) -> bool:
        """True for `AX-220` where the sources have only `AX-220b`."""
        longer = (t for t in self.tokens if t.startswith(token) and t[len(token) :].isalpha())
        return token[-1].isdigit() and token not in self.tokens and any(longer)


def _counts(text: str, found: list[Number]) -> Iterator[tuple[tuple[Decimal, str], Number]]:
    for number in (each for each in found if not each.percent):
        if (word := _NEXT_WORD.match(text, number.end)) and word[1] not in FUNCTION_WORDS:
            yield (number.value, stem(word[1])), number


def _opens_sentence(text: str, position: int) -> bool:
    return bool(_SENTENCE_START.search(text, max(0, position - 8), position))


def _name_pairs(text: str) -> Iterator[tuple[str, str]]:
    for first, last in _NAME_PAIR.findall(text):
        if first.istitle() and last.istitle() and not ordinary(first.casefold()):
            yield first.casefold(), last.casefold()


def _spliced(pair: tuple[object, object], known: Iterable[tuple[object, object]]) -> bool:
    """Whether it joins the halves of two known pairs: one's first name, another's surname."""
    firsts = [other for other in known if other[0] == pair[0]]
    return bool(firsts) and pair not in firsts and any(other[1] == pair[1] for other in known)
