"""The shapes of everything Thence takes in, stores and returns. No I/O."""
