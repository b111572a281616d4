"""Tells a writer's own words from those that they quote or paste."""

import re

from thence.pipeline.language.dictionary import may_open

FIRST_PERSON = re.compile(r"\b(?:I|(?i:i(?=['’ ])|me|my|mine|myself|we|our|ours))\b(?!-\w)")

_MARKED = re.compile(
    r"""\"[^"]*"|“[^“”]*”|«[^«»]*»|(?<!\w)['‘]\w(?:[^'‘’\n]|(?<=\w)['’](?=\w))*['’](?!\w)"""
    r"|```[^`]*```|^>.*|^(?P<speaker>[A-Z][a-z]+): .*",
    re.MULTILINE,
)
"""Words in quotation marks or a fence, and a line of a reply or of a pasted chat."""
_WRITING = "(?:e?mail|letter|message|text|review|post|reply)"
_INTRODUCED = re.compile(
    r"(?im)(?:\b(?:(?<!\bi )(?:wrote|writes|said|says|texted|e?mailed|messaged|sent|replied|posted)"
    rf"|(?:his|her|their|this|\w+['’]s) (?:\w+ )?{_WRITING}|(?:this|{_WRITING}) from|told me"
    r"|fwd?|forwarded|pasted|translate|summari[sz]e|proofread)\b[^.!?:…\n]{0,40}|^from)"
    r"(?::\s(?!\s*…)|\n\n)"
)
"""All that follows may be pasted: "Ana wrote:", "Here is her email:"."""


def own_words(text: str) -> str:
    """`text` with a gap for each passage in which "I" may be someone else."""
    text = _MARKED.sub(_gap, text)
    lead = _INTRODUCED.search(text)
    return f"{text[: lead.end()]}…" if lead and FIRST_PERSON.search(text, lead.end()) else text


def _gap(match: re.Match[str]) -> str:
    label = match["speaker"] or ""
    if label and may_open(label.lower(), takes_object=True):  # "Update: I have moved"
        return f"{label}:{own_words(match[0][len(label) + 1 :])}"
    return "…" if FIRST_PERSON.search(match[0]) else match[0]
