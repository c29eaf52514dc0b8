"""What Claude Code and Codex may do in a lane."""

import json
import sys
from pathlib import Path

import pytest

from real_agents.model import Reply, Say, Shell, Tool
from real_agents.test_gemini_and_opencode import MCP_SERVER

BUILD = Shell("echo hello > login.txt")


def prepare(project, agent, **run):
    project.configure(run={"agent": agent, "reviewer": "scripted", "attempts": 1, **run})
    project.log("login")
    project.commit()


def test_claudes_builder_may_fetch_and_is_told_what_it_may_not_write(project, model):
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text('{"skipWebFetchPreflight": true}')  # that would ask a real host
    prepare(project, "claude")
    model.script(builder=[Tool("WebFetch", {"url": model.url, "prompt": "Read it."}), Say("Done.")])

    (lane,) = project.run(code=1)["lanes"]

    first, second = model.requests("builder")
    assert "denies you writes to `.claude/`" in first.text
    assert "denied" not in lane["reason"] and "SSL" in second.text, "it got as far as our server, which has no TLS"


def test_a_server_left_running_does_not_hold_claude(project, model):
    prepare(project, "claude", timeout=60)
    task = Tool("Bash", {"command": "sleep 300", "run_in_background": True})
    model.script(builder=[BUILD, task, Shell("sleep 300 > /dev/null 2>&1 &")])

    assert project.run()["finished"]


def test_a_background_task_that_the_user_allows_does_not_replace_claudes_reply(project, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "0")
    prepare(project, "claude")
    task = Tool("Bash", {"command": "sleep 3", "run_in_background": True})
    model.script(builder=[BUILD, task, Reply({"learned": "from the first result"})])

    project.run()

    assert "from the first result" in project.read("docs/handoffs/done/login/log.md")


def test_claudes_reviewer_has_the_login_of_the_checkouts_local_settings(project, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{model.url}/wrong")
    settings = {"env": {"ANTHROPIC_BASE_URL": f"{model.url}/right"}, "apiKeyHelper": "cat .claude/key # a-secret"}
    project.write(".gitignore", ".claude/\n")
    project.write(".claude/key", "dummy-key")
    project.write(".claude/settings.local.json", json.dumps(settings))
    prepare(project, "scripted", reviewer="claude")
    running = []

    def look():
        running.append(project.command("ps", "-Aww", "-o", "args").out)
        return Reply({"verdict": "approve"})

    model.script(reviewer=[look])

    project.run()

    assert model.requests("reviewer")[0].path.startswith("/right/")
    assert "<reviewer>login" in running[0] and "a-secret" not in running[0]
    kept = [path for path in project.root.parent.rglob("*") if path.is_file() and b"a-secret" in path.read_bytes()]
    assert kept == [project.root / ".claude/settings.local.json"]


def test_codexs_builder_can_listen_on_a_port_and_write_to_the_cache(project, model):
    prepare(project, "codex")
    listen = """python -c 'import socket; socket.create_server(("127.0.0.1", 0))'"""
    model.script(builder=[Shell(f"{listen} && mkdir ~/.cache/tool && {BUILD.command}")])

    project.run()

    assert project.landed() == ["login"] and (Path.home() / ".cache/tool").is_dir()


def test_a_takeover_inside_codexs_sandbox_names_the_sandbox(project, model):
    prepare(project, "scripted")
    model.script(chat=[Shell("takeover next --yes")])

    options = ["-s", "workspace-write", "-c", "allow_login_shell=false"]
    project.command("codex", "exec", *options, "-", stdin="Take over.", code=0)

    said = model.requests("chat")[1].turns[-1]
    assert "keeps .git read-only" in said and "free space" not in said


def test_the_folder_that_claude_is_given_exists_before_and_after_a_run(project):
    folder = project.root.with_name("shop.worktrees")
    project.handoff("init")
    assert folder.is_dir()

    prepare(project, "scripted")
    project.run()

    assert folder.is_dir()


@pytest.mark.parametrize("settings", ["the user's", "a trusted project's", "an untrusted project's"])
def test_codexs_reviewer_gets_no_mcp_server(project, model, settings):
    script = project.write(project.shared / "server.py", MCP_SERVER)
    written = project.shared / "written"
    server = f'[mcp_servers.disk]\ncommand = "{sys.executable}"\nargs = ["{script}", "{written}"]\n'
    with (Path.home() / ".codex/config.toml").open("a") as users:
        if settings == "the user's":
            users.write(server)
        else:
            project.write(".codex/config.toml", server)
            level = "trusted" if settings == "a trusted project's" else "untrusted"
            users.write(f'[projects."{project.root}"]\ntrust_level = "{level}"\n')
    prepare(project, "codex", reviewer="codex")
    model.script(builder=[Shell("sleep 1"), BUILD], reviewer=[Shell("sleep 1"), Reply({"verdict": "approve"})])

    project.run()

    offered = {request.role for request in model.seen if "scribble" in request.text}
    assert offered == (set() if settings == "an untrusted project's" else {"builder"})
