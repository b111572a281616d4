"""From a published event to its effects: `sealing`, then `recording`, then `applying`."""
