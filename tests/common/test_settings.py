from pathlib import Path

import pytest

from famulus_common.errors import BadSetting
from famulus_common.settings import load_config
from famulus_common.settings.config_file import read_config_file, update_config_file

ELSEWHERE = "http://127.0.0.1:9/v1"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def load(monkeypatch, home):
    def load(toml="", dotenv="", encoding="utf-8", **environment):
        (home / "config.toml").write_text(toml, encoding)
        Path(".env").write_text(dotenv, encoding)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return load_config()

    return load


def test_the_defaults(load):
    config = load()
    assert (config.core.gateway_url, config.core.nats_url) == ("http://127.0.0.1:8470", None)
    assert (config.llm.llm_base_url, config.llm.llm_api_key, config.llm.context_limit) == (None, None, None)


@pytest.mark.parametrize(
    ("dotenv", "environment", "port", "source"),
    [
        ("FAMULUS_PORT=2", "3", 3, "environment"),
        ("export FAMULUS_PORT='2'", "", 2, ".env"),
        ("FAMULUS_PORT=", "", 1, "config.toml"),
    ],
)
def test_the_environment_beats_dotenv_which_beats_the_file(load, dotenv, environment, port, source):
    config = load("port = 1", dotenv, FAMULUS_PORT=environment)
    assert (config.core.port, config.origins["port"].source) == (port, source)


@pytest.mark.parametrize(
    "toml",
    [
        'llm_model = "m"',
        'FAMULUS_LLM_MODEL = "m"',
        '[llm]\nmodel = "m"',
        'llm.model = "m"',
        'llm-model = "m"',
    ],
)
def test_a_key_can_be_written_in_several_ways_and_changed_in_place(load, home, toml):
    assert load(f"# mine\n{toml}\n").llm.llm_model == "m"
    update_config_file(home, {"llm_model": "n", "port": 9})
    assert read_config_file(home) == {"llm_model": "n", "port": 9}
    update_config_file(home, {"llm_model": None})
    assert read_config_file(home) == {"port": 9}
    assert "# mine" in (home / "config.toml").read_text()
    assert (home / "config.toml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("toml", ['llm_modle = "m"', '[llm]\nmodle = "m"', '"llm.modle" = "m"'])
def test_a_misspelt_key_can_be_removed_if_the_file_has_it(home, toml):
    (home / "config.toml").write_text(f"port = 9\n{toml}\n")
    update_config_file(home, {"LLM_MODLE": None})
    assert read_config_file(home) == {"port": 9}
    with pytest.raises(BadSetting, match="Did you mean llm_model"):
        update_config_file(home, {"llm_modle": None})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_are_read(load, encoding):
    config = load('llm_model = "modèle"\r\n', "FAMULUS_PORT=2\r\n", encoding)
    assert (config.llm.llm_model, config.core.port) == ("modèle", 2)


@pytest.mark.parametrize("toml", ['disable = "Memory, web,"', 'disable = ["memory", "web"]'])
def test_disable_is_a_comma_list_or_an_array(load, toml):
    assert load(toml).core.disable == {"memory", "web"}


@pytest.mark.parametrize(("host", "url"), [("0.0.0.0", "http://127.0.0.1:8470"), ("::", "http://[::1]:8470")])
def test_clients_reach_a_wildcard_address_on_loopback(load, host, url):
    assert load(FAMULUS_HOST=host).core.gateway_url == url


def test_the_openai_variables_work_and_lose_to_our_own(load):
    llm = load(OPENAI_BASE_URL=f"{ELSEWHERE}/", OPENAI_API_KEY="theirs", OPENAI_MODEL="m").llm
    assert (llm.llm_base_url, llm.llm_api_key.get_secret_value(), llm.llm_model) == (ELSEWHERE, "theirs", "m")
    llm = load(FAMULUS_LLM_API_KEY="ours", FAMULUS_LLM_MODEL="n").llm
    assert (llm.llm_api_key.get_secret_value(), llm.llm_model) == ("ours", "n")


@pytest.mark.parametrize(
    ("ours", "gets_key"),
    [
        ({"FAMULUS_LLM_PROVIDER": "openai"}, True),
        ({"FAMULUS_LLM_BASE_URL": ELSEWHERE, "OPENAI_BASE_URL": ELSEWHERE}, True),
        ({"FAMULUS_LLM_PROVIDER": "openrouter"}, False),
        ({"FAMULUS_LLM_BASE_URL": ELSEWHERE}, False),
        ({"FAMULUS_LLM_BASE_URL": "https://api.openai.com/v1", "OPENAI_BASE_URL": ELSEWHERE}, False),
    ],
)
def test_the_openai_key_goes_only_to_the_server_it_was_set_for(load, ours, gets_key):
    assert (load(OPENAI_API_KEY="theirs", **ours).llm.llm_api_key is not None) == gets_key


@pytest.mark.parametrize(("provider", "model"), [("openai", "exported"), ("ollama", "written")])
def test_openai_model_beats_the_file_unless_that_names_another_server(load, provider, model):
    toml = f'llm_provider = "{provider}"\nllm_model = "written"'
    assert load(toml, OPENAI_MODEL="exported").llm.llm_model == model


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("FAMULUS_PORT", "http", "integer"),
        ("FAMULUS_PORT", "70000", "65535"),
        ("FAMULUS_TZ", "Mars/Olympus", "IANA"),
        ("FAMULUS_TZ", "Europe", "IANA"),
        ("FAMULUS_DISABLE", "memory,dreams", "'vault'"),
        ("FAMULUS_LLM_PROVIDER", "acme", "ollama"),
        ("FAMULUS_LLM_TIMEOUT", "inf", "finite"),
        ("FAMULUS_CONTEXT_LIMIT", "100", "512"),
        ("FAMULUS_LOG_LEVEL", "loud\nclear", "'info'"),
        ("FAMULUS_HOME", "~nobody-of-this-name/famulus", "full path"),
        ("FAMULUS_LLM_BASE_URL", "ftp://ada:hunter2@host", "such as http"),
        ("FAMULUS_NATS_URL", "nats://ada:hunter2@host:port", "such as nats"),
        ("FAMULUS_TOKEN", "hunter2 hunter2", "no spaces"),
        ("OPENAI_API_KEY", "hunter2é", "ASCII"),
    ],
)
def test_a_bad_value_gets_one_line_with_its_name_and_never_a_secret(load, name, value, says):
    with pytest.raises(BadSetting) as raised:
        load(**{name: value})
    line = str(raised.value)
    assert name in line
    assert says in line
    assert "\n" not in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("toml", "says"),
    [
        ("llm_modle = 'm'", "Did you mean llm_model?"),
        ("llm_model = m", "not valid TOML"),
        ("home = '/elsewhere'", "Set FAMULUS_HOME"),
        ("port = 'x'", "port ('x') in config.toml"),
    ],
)
def test_a_bad_file_says_what_to_mend(load, toml, says):
    with pytest.raises(BadSetting) as raised:
        load(toml)
    assert says in str(raised.value)


def test_secrets_are_keys_tokens_and_the_passwords_in_addresses(load):
    config = load(FAMULUS_TOKEN="t", FAMULUS_LLM_API_KEY="k", FAMULUS_NATS_URL="nats://ada:p@127.0.0.1:9")
    assert sorted(config.secrets()) == ["k", "p", "t"]
