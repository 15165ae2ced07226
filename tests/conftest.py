import os

import pytest


@pytest.fixture(autouse=True)
def isolated_settings(monkeypatch, tmp_path):
    """No test sees the developer's own settings, keys, `.env` or home folder."""
    for name in list(os.environ):
        if name.startswith(("FAMULUS_", "OPENAI_")) and not name.startswith("FAMULUS_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("FAMULUS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
