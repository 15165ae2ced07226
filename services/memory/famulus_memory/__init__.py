"""Long-term memory: stored messages and their recall."""
