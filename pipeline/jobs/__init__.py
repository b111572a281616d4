"""A reasoning job: running its stages, reusing an earlier answer, and reading its result."""
