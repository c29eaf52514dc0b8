"""Claude Code and Codex when their service fails, and when the person looks in or speaks up."""

import base64
import json
import time
from pathlib import Path

import pytest

from real_agents.model import Fail, Reply, Say, Shell, Tool
from support.project import wait_until

BUILD = [Shell("echo hello > login.txt"), Say("Done.")]
BOTH = pytest.mark.parametrize("agent", ["claude", "codex"])
OUTLASTS, REFUSED = "outlasts `run.wait`", "could not work"
FAILURES = {
    "claude-500": (Fail(500), OUTLASTS),
    "claude-balance": (
        Fail(400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}),
        REFUSED,
    ),
    "claude-model": (Fail(404, {"type": "not_found_error"}), REFUSED),
    "codex-500": (Fail(500), OUTLASTS),
    "codex-502": (Fail(502), OUTLASTS),
    "codex-capacity": (Fail(503, {"code": "server_is_overloaded"}), OUTLASTS),
    "codex-balance": (Fail(429, {"type": "insufficient_quota", "code": "insufficient_quota"}), REFUSED),
    "codex-model": (
        Fail(404, {"code": "model_not_found", "message": "The model `mock-model` does not exist"}),
        REFUSED,
    ),
}


def prepare(project, agent, **run):
    project.configure(run={"agent": agent, "reviewer": "scripted", "attempts": 1, "wait": 0.1, **run})
    project.log("login")
    project.commit()


def paused(project):
    """Why the run has paused. The lane has one attempt, so it would have failed had that been charged."""
    status = project.run(code=3)
    assert status["lanes"][0]["state"] == "building"
    (need,) = status["needs"]
    return f"{need['message']}; {need['hint']}"


def activity(project):
    return project.lanes().get("login", {}).get("activity", "")


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_of_the_service_in_the_middle_of_the_work_costs_no_attempt(project, model, case):
    failure, words = FAILURES[case]
    prepare(project, case.partition("-")[0])
    model.script(builder=[BUILD[0], *[failure] * 50])

    assert words in paused(project)


def test_codex_with_an_expired_login_costs_no_attempt(project, model, monkeypatch):
    config, claims = Path.home() / ".codex/config.toml", base64.urlsafe_b64encode(b'{"exp": 1}').decode().rstrip("=")
    provider = config.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true")
    config.write_text(f'chatgpt_base_url = "{model.url}"\nfeatures.enable_request_compression = false\n{provider}')
    tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), f"e30.{claims}.dummy") | {"account_id": "a"}
    config.with_name("auth.json").write_text(json.dumps({"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}))
    monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", f"{model.url}/oauth/token")
    prepare(project, "codex", timeout=40)
    model.script(builder=[Fail(401)] * 20)

    said = paused(project)

    assert "not logged in" in said and "sign in again" in said


def test_claude_without_a_connection_costs_no_attempt(project, model):
    prepare(project, "claude")
    model.close()

    assert OUTLASTS in paused(project)


@BOTH
def test_a_timeout_in_the_programs_own_retries_is_an_outage(project, model, monkeypatch, agent):
    monkeypatch.delenv("CLAUDE_CODE_MAX_RETRIES")
    prepare(project, agent, timeout=10, wait=10)
    model.close()

    assert OUTLASTS in paused(project)


@BOTH
def test_a_timeout_costs_an_attempt_whatever_a_tool_has_printed(project, model, agent):
    prepare(project, agent, timeout=10)
    model.script(builder=[Shell("echo 'def authenticate(): 429 rate limit'"), *[Shell("sleep 60")] * 9])

    (lane,) = project.run(code=1)["lanes"]

    assert "def authenticate" in model.requests("builder")[1].text
    assert (lane["state"], lane["attempt"]) == ("failed", 1) and "timed out" in lane["reason"]


@pytest.mark.parametrize("hours", [0.1, 72])
def test_codex_says_when_its_limit_resets(project, model, hours):
    prepare(project, "codex")
    reset = int(time.time() + hours * 3600)
    model.script(builder=[Fail(429, {"type": "usage_limit_reached", "code": None, "resets_at": reset})] * 9)

    said = paused(project)

    shown = time.strftime("%a %H:%M" if hours > 24 else "%H:%M", time.localtime(reset + 60))
    assert "run again after" in said and shown in said


def test_claude_sleeps_through_a_limit_and_finishes_in_the_same_conversation(project, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")  # only a subscription has such limits
    prepare(project, "claude", wait=600)
    times = []

    def limit():
        times.append(int(time.time()) + 8)
        said = {"status": "rejected", "reset": times[0], "representative-claim": "five_hour"}
        return Fail(429, headers={f"anthropic-ratelimit-unified-{name}": value for name, value in said.items()})

    model.script(builder=[BUILD[0], limit, lambda: times.append(time.time()) or Shell("echo bye >> login.txt")])

    run = project.spawn("takeover", "run", "--yes")
    shown = wait_until(lambda: "usage limit" in (words := activity(project)) and words)

    assert run.wait(60) == 0, run.output.read_text()
    clock = time.strftime("%H:%M", time.localtime(times[0]))
    assert clock in shown and clock in run.output.read_text()
    assert times[1] >= times[0]
    assert "echo hello" in model.requests("builder")[2].text
    assert len(list(Path.home().glob(".claude/projects/*/*.jsonl"))) == 1
    assert (project.read("login.txt"), project.lanes()["login"]["attempt"]) == ("hello\nbye\n", 1)


def test_tell_turns_claude_round_in_the_middle_of_its_work(project, model):
    prepare(project, "claude", reviewer="claude")
    model.script(
        builder=[BUILD[0], Shell(f"touch {project.shared}/busy; sleep 100"), Shell("echo bonjour >> login.txt")],
        reviewer=[Reply({"verdict": "approve"})],
    )
    run = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "busy").exists)

    project.takeover("tell", "login", "Greet in French too")

    assert run.wait(60) == 0, run.output.read_text()
    resumed = model.requests("builder")[2].text
    assert "echo hello" in resumed and "Greet in French too" in resumed
    assert "Greet in French too" in model.requests("reviewer")[0].text
    assert project.read("login.txt") == "hello\nbonjour\n", "it landed, though it had only one attempt"


@BOTH
def test_the_status_says_what_the_builder_is_doing(project, model, agent):
    prepare(project, agent)
    file, go = project.root.with_name("shop.worktrees") / "login/cart.py", project.shared / "go"
    edit = {
        "claude": Tool("Write", {"file_path": str(file), "content": "x"}),
        "codex": Shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: cart.py\n+x\n*** End Patch\nEND"),
    }[agent]
    model.script(builder=[edit, lambda: wait_until(go.exists) and Shell("sleep 30")])
    project.spawn("takeover", "run", "--yes")

    wait_until(lambda: activity(project) == "editing cart.py", 30)
    go.touch()
    assert wait_until(lambda: (words := activity(project)).startswith("running") and words) == "running sleep 30"


def test_codex_without_its_providers_key_is_not_logged_in(project, monkeypatch):
    monkeypatch.delenv("SCRIPTED_KEY")
    prepare(project, "codex")

    assert "not logged in" in paused(project)
