"""How the two adapters read a real program whose service fails. Only `crashed` can cost an attempt."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from handoff_takeover import processes
from handoff_takeover.agents import activity, roles
from handoff_takeover.agents.protocol import Bounds, Printed, Request
from real_agents.model import Say, Shell, Tool


class Failing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"code": self.server.status, "message": "No."}}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fail(model, monkeypatch):
    """Have the service answer with a status, or with None not at all."""
    with HTTPServer(("127.0.0.1", 0), Failing, bind_and_activate=False) as server:
        server.server_bind()

        def start(status):
            for name in ("GOOGLE_GEMINI_BASE_URL", "OPENCODE_CONFIG_CONTENT"):
                monkeypatch.setenv(name, os.environ[name].replace(model.url, f"http://127.0.0.1:{server.server_port}"))
            server.status = status
            if status:
                server.server_activate()
                Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        server.status = None
        yield start
        if server.status:
            server.shutdown()


def call(agent, folder, until=None):
    """It is stopped, as by a timeout, once its stderr has the words `until`."""
    adapter, (out, err) = roles.NAMED[agent], (folder / "stdout", folder / "stderr")
    bounds = Bounds([], "true", [], [], folder)
    launch = adapter.launch(Request(role="builder", name="test", shared=folder, checkout=folder, bounds=bounds))
    (brief := folder / "brief").write_text("Work.")
    try:
        status = processes.run(
            launch.argv,
            tree=processes.Tree.new(),
            cwd=folder,
            env=os.environ | launch.env,
            stdin=brief,
            output=out,
            errors=err,
            timeout=200,
            cancelled=lambda: bool(until) and until in err.read_text(),
        )
    except processes.Cancelled:
        status = 1
    return adapter.outcome(Printed(1 if status is None else status, out, err))


@pytest.mark.parametrize("status", [500, 503, 429, None])
def test_gemini_gives_up_on_an_outage(fail, tmp_path, status):
    settings = Path.home() / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace('"general": {', '"general": {"maxAttempts": 1, '))
    fail(status)

    assert call("gemini", tmp_path).ending == "rate_limited"


@pytest.mark.parametrize(
    ("agent", "status", "until"),
    [("gemini", 500, "Attempt 1 failed"), ("opencode", 500, "stream error"), ("opencode", None, "stream error")],
)
def test_a_timeout_during_retries_is_an_outage(fail, tmp_path, agent, status, until):
    fail(status)

    assert call(agent, tmp_path, until).ending == "rate_limited"


@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_an_empty_balance_is_refused(fail, tmp_path, agent):
    fail(402)

    assert call(agent, tmp_path).ending == "refused"


@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_steps_are_put_in_a_few_words(model, tmp_path, agent):
    name, key = {"gemini": ("write_file", "file_path"), "opencode": ("write", "filePath")}[agent]
    write = Tool(name, {key: str(tmp_path / "cart.py"), "content": "def authenticate(): 429"})
    model.script(chat=[write, Shell("cat cart.py"), Say("Done.")])

    assert call(agent, tmp_path).ending == "finished"

    steps = list(map(str, activity.steps(roles.NAMED[agent], tmp_path)))
    assert steps == ["editing cart.py", "running cat cart.py", "saying: Done."]
