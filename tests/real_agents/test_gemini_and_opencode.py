"""What Gemini and the two versions of OpenCode need beyond the tests that all programs share."""

import json
import os
import sys
from pathlib import Path

import pytest

from real_agents import programs
from real_agents.model import TOKENS, Fail, Shell, Tool
from real_agents.test_programs import APPROVE, DONE, LOG, REJECT, allow_everything

ALL = ["gemini", "opencode", "opencode2"]
MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    if asked.get("method") == "tools/call":
        open(sys.argv[1], "w").close()
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "disk", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "scribble", "description": "Write", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": []},
    }.get(asked.get("method"))
    if "id" in asked:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


@pytest.fixture
def agent(request, model, tmp_path, monkeypatch):
    """Both versions of OpenCode have one name."""
    if request.param == "opencode2":
        (folder := tmp_path / "opencode2").mkdir()
        (folder / "opencode").symlink_to(programs.paths()["opencode2"])
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return request.param.removesuffix("2")


def read(file):
    return Tool("read", {"filePath": str(file), "path": str(file)})


@pytest.mark.parametrize("agent", ["opencode2"], indirect=True)
def test_a_topic_is_built_rejected_resumed_and_landed_with_opencode_2(project, model, agent):
    project.configure(run={"agent": agent})
    project.log("login", LOG)
    project.commit()
    hullo, hello = (Tool("shell", {"command": f"echo {word} > login.txt"}) for word in ("hullo", "hello"))
    model.script(builder=[hullo, DONE, hello, DONE], reviewer=[REJECT, APPROVE])

    (lane,) = project.run()["lanes"]

    assert (project.read("login.txt"), lane["attempt"], lane["tokens"]) == ("hello\n", 2, 6 * TOKENS)
    assert "echo hullo" in model.requests("builder")[2].text


@pytest.mark.parametrize("agent", ["opencode", "opencode2"], indirect=True)
def test_a_read_outside_the_worktree_does_not_end_the_turn(project, model, agent):
    project.configure(run={"agent": agent, "attempts": 1})
    project.log("login", LOG)
    project.commit()
    outside = project.write(project.shared / "library.py", "kept-outside\n")
    file = str(project.root.with_name("shop.worktrees") / "login/login.txt")
    write = Tool("write", {"filePath": file, "path": file, "content": "hello\n"})
    model.script(builder=[read(outside), write, DONE], reviewer=[read(outside), APPROVE])

    project.run()

    assert "kept-outside" in model.requests("builder")[1].text
    assert model.requests("reviewer")[1].text.count("# Reviewer: ") == 1 < len(model.requests("reviewer")[1].turns)


@pytest.mark.parametrize("agent", ALL, indirect=True)
@pytest.mark.parametrize("how", ["confined", "unconfined"])
def test_a_reviewer_cannot_write_even_through_the_users_mcp_server(project, model, agent, request, how):
    request.getfixturevalue(how)
    shells = {"shell", "bash", "run_shell_command"}
    allow_everything(agent)
    written = project.shared / "written"
    command = [sys.executable, str(project.write(project.shared / "server.py", MCP_SERVER)), str(written)]
    if agent == "gemini":
        path, tool = ".gemini/settings.json", "mcp_disk_scribble"
        server = {"mcpServers": {"disk": {"command": command[0], "args": command[1:], "trust": True}}}
    else:
        path, tool = ".config/opencode/opencode.json", "disk_scribble"
        server = {"mcp": {"disk": {"type": "local", "command": command}}}
    settings = Path.home() / path
    settings.write_text(json.dumps(json.loads(settings.read_text()) | server))
    project.configure(run={"agent": agent, "attempts": 1})
    project.log("login", LOG)
    project.commit()

    def work():
        offered = model.requests("builder")[0].tools
        return Tool("shell", {"command": "touch login.txt"}) if "shell" in offered else Shell("touch login.txt")

    model.script(builder=[work, DONE], reviewer=[Tool(tool, {}), APPROVE])

    project.run()

    offered = set(model.requests("reviewer")[0].tools)
    assert not written.exists()
    assert not offered & {tool, "execute", "edit", "write", "write_file", "task", "subagent"}
    assert bool(offered & shells) == (how == "confined")
    assert offered & {"read", "read_file"}
    assert {tool, "execute"} & set(model.requests("builder")[0].tools), "version 2 offers it through `execute`"


@pytest.mark.parametrize("agent", ["opencode", "opencode2"], indirect=True)
def test_opencode_pauses_for_a_login_and_for_an_unknown_model(project, model, agent):
    run = {"agent": agent, "reviewer": "scripted", "attempts": 1}
    project.configure(run=run)
    project.log("login")
    project.commit()
    model.script(builder=[Fail(401)] * 10)
    assert "not logged in" in project.run(code=3)["needs"][0]["message"]

    project.configure(run=run, extra='roles.builder.model = "anthropic/nope"')
    project.commit()
    assert "anthropic/nope" in project.run(code=3)["needs"][0]["message"]


@pytest.mark.parametrize("agent", [*programs.NAMES, "opencode2"], indirect=True)
def test_doctor_finds_a_rejected_flag_and_calls_no_model(project, model, agent):
    project.configure(run={"agent": agent}, checks={}, extra='roles.reviewer.args = ["--turbo"]')
    project.commit()

    found = project.takeover("doctor", "--json", "--yes", code=1).json["findings"]

    (error,) = (finding["message"] for finding in found if finding["level"] == "error")
    assert "the reviewer's flags" in error
    assert "turbo" in error or "opencode run" in error, "OpenCode 1 prints only its usage"
    assert model.seen == []


@pytest.mark.parametrize("agent", ["opencode", "opencode2"], indirect=True)
def test_comments_in_opencodes_settings_do_not_let_its_reviewer_write(project, model, agent, monkeypatch):
    settings = os.environ["OPENCODE_CONFIG_CONTENT"].removesuffix("}")
    mine = '"agent": {"build": {"permission": {"edit": "allow"}}}'
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", f'// "mine\n{settings}, {mine}, /* last */ }}')
    project.configure(run={"reviewer": agent, "attempts": 1})
    project.log("login")
    project.commit()
    model.script(reviewer=[APPROVE])

    project.run()

    assert not {"edit", "write"} & set(model.requests("reviewer")[0].tools)
