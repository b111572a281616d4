"""Reads event files and agent logs, and publishes them. docs/log-formats.md gives the rules."""
