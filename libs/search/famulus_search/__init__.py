"""Embedders and the vector and keyword indexes."""
