"""Pure functions over plain text. None uses a model or a store."""
