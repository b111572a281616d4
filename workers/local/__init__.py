"""The local stack: Redis, the workers, beat and HTTP under one supervisor."""

from thence.workers.local.launcher import LocalStack, processes, start, stop

__all__ = ["LocalStack", "processes", "start", "stop"]
