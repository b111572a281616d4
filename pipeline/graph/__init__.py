"""Walks the graph for a goal: to the answer of a lookup, or to whoever fits a topic."""
