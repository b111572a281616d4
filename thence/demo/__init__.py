"""`thence demo`: an invented team's history, and a tour of what Thence concludes from it."""
