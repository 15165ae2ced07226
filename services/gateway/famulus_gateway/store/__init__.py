"""The gateway's record. Each function runs inside its caller's transaction."""
