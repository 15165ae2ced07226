"""The HTTP door: tokens, sessions, turns and preferences."""
