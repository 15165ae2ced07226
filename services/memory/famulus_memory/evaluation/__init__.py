"""Measures recall on the owner's own memory, and keeps the figures of every run."""
