web: thence serve --host ${THENCE_HTTP_HOST:-0.0.0.0} --port ${PORT:-8765}
ingest: thence worker --queues ingest,upkeep --concurrency 3
embed: thence worker --queues embed,reflect --concurrency 2
index: thence worker --queues index --concurrency 2
reason: thence worker --queues reason --concurrency 2
model: thence worker --queues model --concurrency 16
beat: thence beat
