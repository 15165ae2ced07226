"""From a message to checked statements. The model proposes, and code decides."""
