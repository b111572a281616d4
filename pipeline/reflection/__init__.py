"""The background pass that keeps conclusions true, and draws new ones."""
