"""When evidence goes, so does whatever rests on it.

A removal records a purge or a doubt in the same step as itself. `settle` works through those, and
every read calls it first, so no reader sees a half-finished withdrawal.
"""
