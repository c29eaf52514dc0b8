"""The real programs, with nothing of a contributor's in reach: a fresh home, a dummy key and a loopback model."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from real_agents import programs
from real_agents.model import Model

NODE = shutil.which("node")  # now, before each test is given a PATH of its own
KEY = "dummy-key"
CODEX = """
model = "mock-model"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
# Or its sandbox can write to all of /tmp, where the project is, and leaves an empty /tmp/.git if it is killed.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-pro"},
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def programs_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, path in (programs.paths() | {"node": NODE}).items():
        assert path and Path(path).exists(), f"{name} is not installed: run `make test-agents`"
        (folder / name).symlink_to(path)
    return folder


@pytest.fixture(autouse=True)
def model(environment, programs_path, monkeypatch):
    # Sockets go here. Where their path would be too long, a program may fall back on a folder that all share.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as runtime:
        served, home = Model(), Path.home()
        for path, text in ((".codex/config.toml", CODEX.format(url=served.url)), (".gemini/settings.json", GEMINI)):
            (home / path).parent.mkdir()
            (home / path).write_text(text if isinstance(text, str) else json.dumps(text))
        for name, value in _variables(served.url, home, runtime).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("PATH", str(programs_path), prepend=os.pathsep)
        yield served
        served.close()


def _variables(url, home, runtime):
    opencode = {
        "model": "anthropic/claude-sonnet-4-5",
        "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
    }
    return {
        "TMPDIR": runtime,
        "XDG_RUNTIME_DIR": runtime,
        "SHELL": shutil.which("bash"),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "CLAUDE_CODE_TMPDIR": runtime,
        "CLAUDE_CODE_MAX_RETRIES": 0,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
        "DISABLE_TELEMETRY": 1,
        "DISABLE_ERROR_REPORTING": 1,
        "DISABLE_AUTOUPDATER": 1,
        "CODEX_HOME": home / ".codex",
        "SCRIPTED_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        "GEMINI_CLI_NO_RELAUNCH": "true",  # or it starts twice
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        "OPENCODE_DISABLE_AUTOUPDATE": 1,
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": 1,
        "OPENCODE_DISABLE_MODELS_FETCH": 1,
    }
