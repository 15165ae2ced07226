"""Fetches the engines that the tests run against into `.cache`, without root, and names any it cannot get."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from famulus_common.settings import MemorySettings
from famulus_search.embedding import load_embedder

BIN = Path(__file__).resolve().parent.parent / ".cache" / "bin"
NATS_FOR_GO = "github.com/nats-io/nats-server/v2@v2.10.29"


def succeeds(command: list[str], folder: str, **environment: str) -> bool:
    if not shutil.which(command[0]):
        return False
    return (
        subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True).returncode == 0
    )


def unpack_debian_package(name: str, program: str, folder: str) -> bool:
    # Package lists of our own, as the system's may be missing and only root can update them.
    lists = Path(folder, "lists")
    (lists / "partial").mkdir(parents=True)
    own = ["-o", f"Dir::State::lists={lists}", "-o", f"Dir::Cache={folder}"]
    downloaded = succeeds(["apt-get", "download", name], folder) or (
        succeeds(["apt-get", *own, "update"], folder)
        and succeeds(["apt-get", *own, "download", name], folder)
    )
    if not downloaded or not succeeds(["dpkg", "-x", str(next(Path(folder).glob("*.deb"))), "files"], folder):
        return False
    shutil.copy(next(Path(folder, "files").glob(f"**/*bin/{program}")), BIN)
    return True


def nats_server() -> bool:
    if shutil.which("nats-server"):
        return True
    print("Fetching nats-server.", file=sys.stderr)
    BIN.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        return unpack_debian_package("nats-server", "nats-server", folder) or succeeds(
            ["go", "install", NATS_FOR_GO], folder, GOBIN=str(BIN)
        )


def embedding_model() -> bool:
    for download in (False, True):
        try:
            load_embedder(MemorySettings.model_fields["embedding_model"].default, download=download)
        except Exception:
            continue
        return True
    return False


ENGINES: dict[str, tuple[Callable[[], bool], str]] = {
    "nats-server": (nats_server, "put it on PATH, or install Go so that it can be built"),
    "the embedding model": (embedding_model, "it needs a connection to huggingface.co once"),
}


def main() -> None:
    required = os.environ.get("CI", "").lower() == "true"
    missing = [(name, fix) for name, (fetch, fix) in ENGINES.items() if not fetch()]
    for name, fix in missing:
        print(f"{'Missing' if required else 'Skipping the tests that need'} {name}: {fix}.", file=sys.stderr)
    sys.exit(1 if missing and required else 0)


if __name__ == "__main__":
    main()
