"""The real embedding model, and a stand-in for the hub that it is downloaded from."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from famulus_common.settings import MemorySettings
from support.engines import missing

DEFAULT_MODEL = MemorySettings.model_fields["embedding_model"].default
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")


def model_folder():
    cached = [try_to_load_from_cache(DEFAULT_MODEL, file) for file in FILES]
    if not all(isinstance(path, str) for path in cached):
        missing("the embedding model", "run scripts/test to fetch it")
    return Path(cached[-1]).parent


class Hub(ThreadingHTTPServer):
    """Serves the real model's files under any name, while `up`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = model_folder()
        self.up = False
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        file = next((file for file in FILES if self.path.endswith(file)), None)
        if not self.server.up:
            status, body = 403, b"blocked by the firewall"
        elif file:
            status, body = 200, (self.server.folder / file).read_bytes()
        else:
            listing = [{"type": "file", "path": file, "size": 1, "oid": "0" * 40} for file in FILES]
            status, body = 200, json.dumps(listing).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "1" * 40)
        self.end_headers()
        return body
