"""Reads a question about runs, calls, failures, tokens or time into a `FigureRequest`.

`vocabulary` gives each word a role, and `tags` cuts a question into a `sentence` of those roles.
`reading` makes the request of them, with its `conditions`. A word or a role that finds no place in
the request leaves the question unread. `wording` puts a request back into English.
"""
