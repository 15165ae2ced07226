"""Request and reply, and durable events, over either transport."""
