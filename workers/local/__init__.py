"""The local stack: Redis, the workers, beat and HTTP under one supervisor."""
