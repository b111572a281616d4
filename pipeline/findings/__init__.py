"""Puts what the stages gathered into sentences. Every figure in an answer is written here."""
