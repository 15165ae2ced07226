"""Measures recall on labelled conversations, through the gateway. Nothing here needs a terminal."""
