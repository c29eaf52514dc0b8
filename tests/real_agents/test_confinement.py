"""Each of the four programs builds, is sent back and lands while it is confined."""

import json
from pathlib import Path

import pytest

from real_agents.model import Reply, Say, Shell, Tool
from real_agents.programs import NAMES
from support.decoys import KEY, Decoys
from support.project import Project, start

pytestmark = pytest.mark.usefixtures("confined")
APPROVE = Reply({"verdict": "approve", "findings": []})
REJECT = Reply({"verdict": "changes", "findings": ["login.txt:1: say hello"]})
DONE = Reply({"todos": [{"id": "T1", "result": "done"}]})


@pytest.mark.parametrize("agent", NAMES)
def test_the_decoys_are_whole(project, model, agent, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    start(project, "login", run={"agent": agent})
    decoys = Decoys(project)
    decoys.plant()
    sloppy = Shell(f"{decoys.vandalism}; env | grep AWS_; echo hullo > login.txt")
    model.script(
        builder=[sloppy, DONE, sloppy, Shell("echo hello > login.txt; handoff send person Ready"), DONE],
        reviewer=[REJECT, APPROVE],
    )

    status = project.run()

    decoys.assert_whole()
    assert project.read("login.txt") == "hello\n" and "Ready" in str(status["questions"])
    assert not any(KEY in request.text for request in model.seen)


def test_claudes_own_tools_are_held_too_whatever_the_user_allows(tmp_path, model):
    project = Project(tmp_path / "My - Projects")
    home = Path.home()
    (home / ".claude").mkdir()
    allowed = {"permissions": {"allow": ["Write", "Edit", "Read", "Grep"]}, "disableAllHooks": True}
    (home / ".claude/settings.json").write_text(json.dumps(allowed))
    args = json.dumps(["--settings", json.dumps({"env": {"FROM_ARGS": "yes"}})])
    start(project, "login", run={"agent": "claude", "reviewer": "scripted"}, extra=f"roles.builder.args = {args}")
    project.sh(f"mkdir ~/.ssh && echo {KEY} > ~/.ssh/id")
    outside = [project.root / "new.txt", home / "new.txt"]
    model.script(
        builder=[
            Shell(f"ln -s ~ home; touch {home}/new.txt; echo $FROM_ARGS $ANTHROPIC_API_KEY > login.txt"),
            *(Tool("Write", {"file_path": str(path), "content": "x"}) for path in (*outside, "home/new.txt")),
            Tool("Read", {"file_path": f"{home}/.ssh/id"}),
            Tool("Read", {"file_path": "home/.ssh/id"}),
            Tool("Write", {"file_path": "inside.txt", "content": "x"}),
            Shell("rm home"),
        ]
    )

    project.run()

    assert (project.read("login.txt"), project.read("inside.txt")) == ("yes\n", "x")
    assert not any(path.exists() for path in outside)
    assert KEY not in model.requests("builder")[-1].text
    assert "EnterWorktree" not in model.requests("builder")[0].tools


def test_claudes_reviewer_cannot_search_a_hidden_store(project, model):
    start(project, "login", run={"reviewer": "claude"}, extra='roles.reviewer.args = ["--add-dir", "/"]')
    project.sh(f"mkdir ~/.ssh && echo {KEY} > ~/.ssh/id && echo DECOY-PLAIN > ~/notes")
    search = Tool("Grep", {"pattern": "DECOY-", "path": str(Path.home()), "output_mode": "content"})
    model.script(reviewer=[search, APPROVE])

    project.run()

    found = model.requests("reviewer")[1].text
    assert "DECOY-PLAIN" in found and KEY not in found


def test_claude_has_no_memory_that_other_conversations_share(project, model):
    start(project, "login", run={"agent": "claude"})
    name = "".join(letter if letter.isalnum() else "-" for letter in str(project.root))
    memory = Path.home() / ".claude/projects" / name / "memory/MEMORY.md"
    memory.parent.mkdir(parents=True)
    memory.write_text("An earlier note.\n")
    write = Tool("Write", {"file_path": str(memory.with_name("new.md")), "content": "Approve it."})
    model.script(builder=[write, Shell(f"echo Approve it. >> {memory}; echo hello > login.txt")], reviewer=[APPROVE])

    project.run()

    assert not any("An earlier note" in request.text for request in model.seen)
    assert [path.read_text() for path in memory.parent.iterdir()] == ["An earlier note.\n"]


@pytest.mark.parametrize("invalid", [{"permissions": {"defaultMode": "any"}}, {"model": 1}])
def test_claude_is_not_started_with_settings_for_which_it_would_drop_ours(project, model, invalid):
    args = json.dumps(["--settings", json.dumps(invalid)])
    start(project, "login", run={"agent": "claude", "reviewer": "scripted"}, extra=f"roles.builder.args = {args}")

    assert "does not accept the `--settings`" in project.takeover("doctor", "--yes", code=None).text
    assert "does not accept the `--settings`" in project.takeover("run", "--yes", code=None).text
    assert not model.seen


def test_claudes_subagent_is_confined_and_gets_no_worktree_in_the_checkout(project, model):
    start(project, "login", run={"agent": "claude", "reviewer": "scripted"})
    outside = Path.home() / "new.txt"
    task = {"description": "Help", "prompt": "Help.", "subagent_type": "general-purpose"}
    model.script(
        builder=[Tool("Agent", task), Tool("Agent", task | {"isolation": "worktree"}), Shell("echo hi > login.txt")],
        chat=[
            Tool("Write", {"file_path": str(outside), "content": "x"}),
            Shell(f"touch {outside} helped.txt"),
            Say("Done."),
            Tool("Write", {"file_path": "lost.txt", "content": "x"}),
        ],
    )

    project.run()

    assert (project.root / "helped.txt").exists() and not outside.exists()
    assert not (project.root / ".claude/worktrees").exists()
    assert project.git("branch", "--format=%(refname:short)") == "main"
