import tomllib

from cli.harness import EDITOR_READY


def saved(owner):
    return tomllib.loads((owner.home / "config.toml").read_text())


def test_the_first_run_offers_a_local_server_and_goes_on_to_chat(newcomer, own_model):
    own_model.models = ["nomic-embed-text", "small", "large"]
    with newcomer.terminal(OLLAMA_HOST=own_model.url.removeprefix("http://").removesuffix("/v1")) as terminal:
        terminal.see("running, 2 models")
        terminal.answer("[Ollama]")
        terminal.answer("[small]", "2")
        terminal.answer("Time zone", "Mars/Olympus")
        terminal.see("IANA")
        terminal.answer("Time zone", "Pacific/Chatham")
        terminal.type("hello")
        terminal.leave()
    expected = {"llm_provider": "ollama", "llm_base_url": own_model.url, "llm_model": "large"}
    assert saved(newcomer) == expected | {"tz": "Pacific/Chatham"}
    assert own_model.requests[-1]["model"] == "large"
    assert "OK" in terminal.lines()


def test_skipped_it_is_not_asked_again_and_memory_answers(newcomer):
    with newcomer.terminal() as terminal:
        terminal.see("[Skip]")
        terminal.press("\x04")
        terminal.type("My locker code is 4821.")
        terminal.leave()
    with newcomer.terminal() as terminal:
        terminal.type("What is my locker code?")
        terminal.leave()
    assert "Provider" not in terminal.raw
    assert "4821" in terminal.text()
    assert not (newcomer.home / "config.toml").exists()


def test_it_is_not_offered_when_a_model_is_set(famulus):
    with famulus.terminal() as terminal:
        assert terminal.child.expect_exact([EDITOR_READY, "Provider"]) == 0


def test_a_key_is_typed_unseen_and_the_saved_default_gives_way(newcomer, own_model):
    own_model.key = "sk-very-secret-key"
    newcomer.run("models", "--set-default", "stale-model")
    with newcomer.terminal("setup") as terminal:
        terminal.answer("Provider", "other")
        terminal.answer("Address", own_model.url)
        terminal.answer("API key", own_model.key)
        terminal.answer("[test-model]")
        terminal.answer("Time zone")
        assert terminal.wait() == 0
    assert own_model.key not in terminal.raw
    assert saved(newcomer)["llm_api_key"] == own_model.key
    assert newcomer.api("GET", "/models/current")["model"] == "test-model"


def test_ctrl_c_writes_nothing(newcomer):
    with newcomer.terminal("setup") as terminal:
        terminal.see("[Skip]")
        terminal.press("\x03")
        assert terminal.wait() == 130
    assert not (newcomer.home / "config.toml").exists()
