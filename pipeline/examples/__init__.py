"""Examples: what worked, drawn from runs or given by people. See docs/examples.md."""
