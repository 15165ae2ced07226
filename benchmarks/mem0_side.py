"""mem0's half of versus_mem0.py: reads the job on stdin and prints the timings."""

import json
import os
import sys
import time
from importlib.metadata import version


def main():
    job = json.load(sys.stdin)
    os.environ.update(
        MEM0_TELEMETRY="False",
        MEM0_DIR=job["folder"],
        HF_HUB_DISABLE_TELEMETRY="1",
        ORT_DISABLE_TELEMETRY="1",
    )
    from mem0 import Memory

    memory = Memory.from_config(
        {
            "embedder": {
                "provider": "huggingface",
                "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
            },
            "vector_store": {
                "provider": "qdrant",
                "config": {"path": f"{job['folder']}/qdrant", "embedding_model_dims": 384, "on_disk": True},
            },
            # It must have a model client, which `infer=False` never calls.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{job['folder']}/history.db",
        }
    )
    started = time.perf_counter()
    for user, talk in enumerate(job["talks"]):
        said = [{"role": "user", "content": f"{one['speaker']}: {one['text']}"} for one in talk["messages"]]
        memory.add(said, user_id=str(user), infer=False)
    adding = time.perf_counter() - started

    def search(user, query, limit):
        started = time.perf_counter()
        found = memory.search(query, filters={"user_id": str(user)}, top_k=limit)
        assert found["results"]
        return time.perf_counter() - started

    searches = {
        limit: [
            search(user, query, limit) for user, talk in enumerate(job["talks"]) for query in talk["queries"]
        ]
        for limit in job["limits"]
    }
    print(json.dumps({"version": version("mem0ai"), "adding": adding, "searches": searches}))


if __name__ == "__main__":
    main()
