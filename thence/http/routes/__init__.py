"""The routes. Each reads a request, makes one call of the client and returns what it gives."""
