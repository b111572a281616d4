"""Reads event files and agent logs, and publishes them. docs/publishing.md gives the rules."""
