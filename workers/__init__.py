"""The Celery app, its thin tasks, the beat schedule and the local launcher."""
