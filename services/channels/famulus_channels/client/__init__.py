"""The HTTP client that every channel uses to reach the gateway."""
