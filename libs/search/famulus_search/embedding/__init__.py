"""Turns text into vectors, on this machine."""

from famulus_search.embedding.embedder import Embedder, QueryEmbedding
from famulus_search.embedding.loading import ModelMissing, load_embedder

__all__ = ["Embedder", "ModelMissing", "QueryEmbedding", "load_embedder"]
