"""Keeps the index in step with Redis, and serves those who cannot open it themselves."""
