import os

import pytest
from forge import Forge


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def forge(request):
    with Forge(getattr(request, "param", "github")) as server:
        yield server
        server.shutdown()
