"""Turns text into vectors, on this machine."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from famulus_common.errors import FamulusError
from famulus_search.ports import Floats

# Eight-bit weights are about three times as quick, and rank the same.
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MOST_TOKENS = 256


class Embedder(Protocol):
    def query(self, text: str) -> Floats:
        """A unit vector."""

    def passages(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""


class ModelMissing(FamulusError):
    code = "embedding_model_missing"


class OnnxEmbedder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        # Read once, at import: the runtime reports to its maker unless told not to.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        # One thread a call: indexing then leaves the other cores to recall and to the chat model.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [needed.name for needed in self._session.get_inputs()]

    def query(self, text: str) -> Floats:
        return self._embed(text)

    def passages(self, texts: Sequence[str]) -> Floats:
        # One at a time: quantised activations would make a text's vector depend on its batch.
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text[: MOST_TOKENS * 8]).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: Floats = tokens.mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))


def load_embedder(name: str, *, download: bool) -> Embedder:
    """`name` is a folder or a Hugging Face model. Without `download`, nothing leaves the machine."""
    weights = next(filter(None, (_find(name, file, download) for file in ONNX_FILES)), None)
    tokenizer = weights and _find(name, "tokenizer.json", download)
    if not weights or not tokenizer:
        raise ModelMissing(
            f"The embedding model {name} could not be found or downloaded.",
            "Check the connection and FAMULUS_EMBEDDING_MODEL.",
        )
    return OnnxEmbedder(weights, tokenizer)


def _find(name: str, file: str, download: bool) -> Path | None:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder / file if (folder / file).is_file() else None
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, local_files_only=not download))
    except errors.LocalEntryNotFoundError:
        if download:
            raise
        return None
    except errors.EntryNotFoundError:
        return None
