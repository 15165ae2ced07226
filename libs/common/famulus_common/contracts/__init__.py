"""The messages that services exchange, and that the HTTP API is made from."""
