"""The checks that a conclusion must pass. All are pure functions, and none calls a model."""
