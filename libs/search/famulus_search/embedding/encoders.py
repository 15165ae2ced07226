"""The two ways to run an embedding model."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from famulus_search.ports import Floats

MOST_TOKENS = 256


@dataclass(frozen=True)
class Encoded:
    text: Floats
    # A row for each token, and the characters it stands for: none for the model's own marks.
    tokens: Floats
    offsets: Sequence[tuple[int, int]]


class Encoder(Protocol):
    vocabulary: int

    def encode(self, texts: Sequence[str]) -> list[Encoded]: ...


class OnnxEncoder:
    def __init__(self, weights: Path, tokenizer: Path, *, first_token: bool) -> None:
        # Read once, at import: the runtime reports to its maker unless told not to.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self.vocabulary: int = self._tokenizer.get_vocab_size()
        options = onnxruntime.SessionOptions()
        # One thread a call: indexing then leaves the other cores to recall and to the chat model.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [needed.name for needed in self._session.get_inputs()]
        pooled = {given.name for given in self._session.get_outputs()} & {"sentence_embedding"}
        self._outputs = [self._session.get_outputs()[0].name, *pooled]
        self._first_token = first_token

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        # One at a time: quantised activations would make a text's vector depend on its batch.
        return [self._encode(text) for text in texts]

    def _encode(self, text: str) -> Encoded:
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (tokens,), *pooled = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        whole = pooled[0][0] if pooled else tokens[0] if self._first_token else tokens.mean(axis=0)
        return Encoded(whole, tokens, encoding.offsets)


class TorchEncoder:
    """Any sentence-transformers model, on a GPU if there is one."""

    def __init__(self, name: str, *, download: bool) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(name, local_files_only=not download)
        self._model.max_seq_length = min(self._model.max_seq_length or MOST_TOKENS, MOST_TOKENS)
        self.vocabulary = len(self._model.tokenizer)
        # Its tokenizer cannot be shared between threads.
        self._running = threading.Lock()

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        with self._running:
            outputs = self._model.encode(list(texts), output_value=None, prompt="", show_progress_bar=False)
            offsets = self._model.tokenizer(
                list(texts),
                return_offsets_mapping=True,
                truncation=True,
                max_length=self._model.max_seq_length,
            )["offset_mapping"]
        return [
            Encoded(
                output["sentence_embedding"].float().cpu().numpy(),
                output["token_embeddings"][output["attention_mask"].bool()].float().cpu().numpy(),
                spans,
            )
            for output, spans in zip(outputs, offsets, strict=True)
        ]
