"""Records the runs of agent frameworks. Importing this package imports none of them."""
