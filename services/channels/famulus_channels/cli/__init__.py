"""The `famulus` command."""
