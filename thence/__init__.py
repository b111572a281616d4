"""Thence: memory that draws conclusions."""
