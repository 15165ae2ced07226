"""The indexes are made from the record, and recall goes on while they are."""

import shutil

from support.deployment import Deployment
from support.embedding import Hub, model_folder
from support.engines import eventually

CAT, BY_MEANING = "We adopted a kitten called Miso.", "Which pet do I own?"


def wait_for_vectors(famulus):
    eventually(lambda: famulus.get("/memory/stats")["vectors"] == "ready", "the vectors")


def test_keywords_carry_on_until_the_model_can_be_downloaded(tmp_path, monkeypatch, space_on):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "models"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        with Deployment(tmp_path / "home") as famulus:
            space = space_on(famulus, "main")
            assert "keywords alone" in space.note("cat", CAT)["notices"][0]
            assert (space.ids("kitten"), space.ids(BY_MEANING)) == (["cat"], [])
            assert CAT in famulus.say("What is my kitten called?")["reply"]
            (memory,) = [one for one in famulus.get("/status")["services"] if one["name"] == "memory"]
            assert "could not be downloaded" in memory["checks"][0]["detail"]

            hub.up = True
            wait_for_vectors(famulus)
            recalled = space.recall(BY_MEANING)
            assert (recalled["hits"][0]["id"], recalled["notices"]) == ("cat", [])


def test_another_model_re_embeds_while_recall_goes_on(tmp_path, space_on):
    other = shutil.copytree(model_folder(), tmp_path / "other-model")
    with Deployment(tmp_path / "home") as famulus:
        space = space_on(famulus, "main")
        space.note("filler", "The committee noted the minutes and moved on. " * 5000)
        space.note("cat", CAT)
        famulus.restart(embedding_model=other)

        famulus.say("I play the oboe in a wind band.")
        assert space.ids("kitten")[0] == "cat"
        assert "oboe" in space.recall("Which instrument have I learnt?")["hits"][0]["text"]
        stats = famulus.get("/memory/stats")
        assert (stats["embedding_model"], stats["vectors"]) == (str(other), "catching_up")

        wait_for_vectors(famulus)
        assert space.ids(BY_MEANING)[0] == "cat"


def test_lost_indexes_are_rebuilt_and_an_older_record_gets_no_stale_entries(tmp_path, space_on):
    model_folder()
    folder = tmp_path / "home" / "memory"
    with Deployment(tmp_path / "home") as famulus:
        space = space_on(famulus, "main")
        space.note("cat", CAT)
        famulus.stop()
        older = (folder / "memory.db").read_bytes()
        (folder / "keywords.db").unlink()
        (folder / "vectors.db").write_bytes(b"damaged" * 1000)
        famulus.start()
        space.note("heron", "A heron stood in the pond.")
        assert {"keywords", "meaning"} <= space.recall("kitten")["hits"][0]["signals"].keys()

        famulus.stop()
        (folder / "memory.db").write_bytes(older)
        famulus.start()
        space.note("rice", "Buy rice.")
        assert not any("keywords" in hit["signals"] for hit in space.recall("heron")["hits"])
        assert space.ids("rice")[0] == "rice"
