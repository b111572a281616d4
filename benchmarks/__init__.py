"""Measures the real stack through the public client. See docs/benchmarks.md."""
