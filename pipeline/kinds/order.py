"""The kinds of question, in the order in which TRAVERSE tries them."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from thence.pipeline.kinds import analogies, figures, fit, lookup, quotations, tools
from thence.pipeline.kinds.findings import Findings, Inquiry

Gather = Callable[[Inquiry], Findings | None]

FROM_RECORDS: tuple[Gather, ...] = (lookup.gather, figures.gather, tools.gather, analogies.gather)
"""These need no more text than RETRIEVE found."""

FROM_TEXT: tuple[Gather, ...] = (lookup.from_notes, fit.gather, figures.unread)
"""These are tried once the links from that text have been followed."""

AnyFindings = Annotated[
    figures.Figures
    | lookup.Lookup
    | fit.Fit
    | fit.Strengths
    | tools.ToolFindings
    | analogies.Precedents
    | quotations.Summary,
    Field(discriminator="kind"),
]
