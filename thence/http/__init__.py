"""The HTTP server: the API, OTLP, health, metrics and the dashboard. It only calls the client."""
