"""The work itself: ingest, the six stages, the reasoners, reflection and the stores. No Celery."""
