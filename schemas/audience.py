"""Who may see an event."""

NOBODY = "~nobody"
"""A user id that no event may carry. An agent that works for no user reads as this one."""


def sees(reader: str | None, user_id: str | None, shared: bool, run_id: str | None) -> bool:
    """The operator, who is None, sees everything.

    A run that has named no user may yet turn out to be one user's, so no user is shown it.
    """
    return reader in (None, user_id) or (shared and (run_id is None or reader == NOBODY))
