"""Finding, starting and stopping the server."""
