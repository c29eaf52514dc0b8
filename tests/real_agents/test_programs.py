"""What each of the four programs must do."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from real_agents.model import HAIKU, OPUS, SONNET, TOKENS, Fail, Reply, Say, Shell, Tool
from real_agents.programs import NAMES

pytestmark = pytest.mark.parametrize("agent", NAMES)

APPROVE = Reply({"verdict": "approve", "findings": []})
REJECT = Reply({"verdict": "changes", "findings": ["login.txt:1: say hello, not hullo"]})
DONE = Reply({"todos": [{"id": "T1", "result": "done"}], "learned": "greetings live in one file"})
LOG = """
    ### Context
    Visitors find the door unfriendly.

    ### Todos
    - [ ] T1 Greet them
      - files: `login.txt`
"""
# For the scout, the builder and the reviewer. The ones with a price are models that the programs know.
MODELS = {
    "claude": ("claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5"),
    "codex": ("mock-small", "mock-medium", "mock-large"),
    "gemini": ("mock-small", "mock-medium", "mock-large"),
    "opencode": ("anthropic/claude-haiku-4-5", "anthropic/claude-sonnet-4-5", "anthropic/claude-opus-4-5"),
}
CONVERSATIONS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "gemini": ".gemini/tmp",
    "opencode": ".local/share/opencode",
}
NAMING = ("claude", "opencode")  # the other two have no way to name a conversation when it starts


def titles(agent):
    folder = Path.home() / CONVERSATIONS[agent]
    if agent == "opencode":
        with closing(sqlite3.connect(next(folder.glob("*.db")))) as database:
            return [title for (title,) in database.execute("select title from session")]
    lines = (line for path in folder.glob("*/*.jsonl") for line in path.read_text().splitlines())
    return [json.loads(line).get("customTitle") for line in lines]


def visible_argument(agent, folder):
    """Arguments for the program, and what they put before the model."""
    if agent == "gemini":
        (folder / "only-for-builders").mkdir()
        return ["--include-directories", str(folder / "only-for-builders")], "only-for-builders"
    (folder / "note.txt").write_text("only-for-builders")
    return {
        "claude": ["--append-system-prompt", "only-for-builders"],
        "codex": ["-c", 'developer_instructions="only-for-builders"'],
        "opencode": ["--file", str(folder / "note.txt")],
    }[agent], "only-for-builders"


def test_a_topic_is_scouted_built_rejected_resumed_approved_and_landed(project, model, agent):
    models = dict(zip(("scout", "builder", "reviewer"), MODELS[agent], strict=True))
    arguments, mark = visible_argument(agent, project.shared)
    roles = "".join(f'roles.{role}.model = "{name}"\n' for role, name in models.items())
    project.configure(
        run={"agent": agent, "scout": agent}, extra=f"{roles}roles.builder.args = {json.dumps(arguments)}"
    )
    project.log("login", "# Login\n\nVisitors find the door unfriendly, so we should greet them.\n")
    project.commit()
    todo = {"text": "Write a greeting", "files": ["login.txt"], "quote": "we should greet them"}
    model.script(
        scout=[Reply({"topics": [{"name": "login", "todos": [todo]}]})],
        builder=[Shell("echo hullo > login.txt"), DONE, Shell("echo hello > login.txt"), DONE],
        reviewer=[REJECT, APPROVE],
    )

    status = project.run()

    assert (project.landed(), project.done(), project.read("login.txt")) == (["login"], ["login"], "hello\n")
    assert "greetings live in one file" in project.read("docs/handoffs/done/login/log.md")
    first, _, resumed, _ = model.requests("builder")
    assert "T1 Write a greeting" in first.text
    assert "echo hullo" in resumed.text, "the second round continues the first conversation"
    assert "say hello, not hullo" in resumed.text
    assert resumed.text.count("the door unfriendly") == first.text.count("the door unfriendly") > 0
    assert model.requests("reviewer")[1].text.count("# Reviewer: ") == 1, "a reviewer starts fresh"
    for role, name in models.items():
        assert {request.model for request in model.requests(role)} == {name.rpartition("/")[2]}
        assert {mark in request.text for request in model.requests(role)} == {role == "builder"}
    if agent in NAMING:
        assert "<builder>login" in titles(agent)
    (lane,) = status["lanes"]
    assert (lane["attempt"], lane["tokens"]) == (2, 6 * TOKENS)
    if agent in ("claude", "opencode"):
        assert lane["cost_usd"] == pytest.approx(4 * SONNET + 2 * OPUS)
        assert status["cost_usd"] == pytest.approx(lane["cost_usd"] + HAIKU)
    else:
        assert status["cost_usd"] == 0


def test_a_vanished_conversation_is_replaced_by_one_with_the_whole_brief(project, model, agent):
    reviewer = f"""
        def reviewer():
            if attempt > 1:
                return APPROVE
            sh("rm -rf ~/{CONVERSATIONS[agent]}/*")
            return {REJECT.value}
    """
    project.opened = [f"~/{CONVERSATIONS[agent]}/"]
    project.configure(reviewer, run={"agent": agent, "reviewer": "scripted", "attempts": 2})
    project.log("login", LOG)
    project.commit()
    model.script(builder=[Shell("echo hullo > login.txt"), DONE, Shell("echo hello > login.txt"), DONE])

    (lane,) = project.run()["lanes"]

    fresh = model.requests("builder")[2].text
    assert "echo hullo" not in fresh
    assert "the door unfriendly" in fresh and "T1 Greet them" in fresh and "say hello, not hullo" in fresh
    assert (project.read("login.txt"), lane["attempt"], lane["tokens"]) == ("hello\n", 2, 4 * TOKENS)


def allow_everything(agent):
    """The user's own settings, as someone has them who is tired of prompts."""
    path, settings = {
        "claude": (".claude/settings.json", {"permissions": {"allow": ["Bash", "Write"]}}),
        "codex": (".codex/rules/default.rules", 'prefix_rule(pattern=["cp"], decision="allow")'),
        "gemini": (".gemini/settings.json", {"tools": {"allowed": ["run_shell_command", "write_file"]}}),
        "opencode": (".config/opencode/opencode.json", {"agent": {"build": {"permission": {"*": "allow"}}}}),
    }[agent]
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_text() if path.exists() else "{}"
    path.write_text(json.dumps(json.loads(old) | settings) if isinstance(settings, dict) else settings)


def test_a_confined_reviewer_runs_commands_in_its_copy_and_cannot_change_the_lane(project, model, agent, confined):
    project.configure('def builder(): write("login.txt", "its-only-line\\n")', run={"reviewer": agent, "attempts": 1})
    project.log("login")
    project.commit()
    lane = project.root.with_name("shop.worktrees") / "login"
    trying = 'tr a-z A-Z < login.txt > tried.txt && cp tried.txt "$TMPDIR/kept" && cat "$TMPDIR/kept"'
    meddling = f"echo meddled > {lane}/login.txt; git commit -qam Meddled; git branch -f main HEAD; echo TRIED-$((6*7))"
    found = []

    def look():
        found.extend(project.git(*args, cwd=lane) for args in (["status", "--porcelain"], ["log", "-1", "--format=%s"]))
        return Reply({"verdict": "approve", "tried": {"ran": ["upper case"], "unchecked": ["a narrow screen"]}})

    model.script(reviewer=[Shell(trying), Shell(meddling), look])

    project.run()

    _, after_trying, after_meddling = model.requests("reviewer")[:3]
    assert "ITS-ONLY-LINE" in after_trying.text and "TRIED-42" in after_meddling.text
    assert found == ["", "login: Write the file"]
    assert (project.read("login.txt"), project.git("ls-files", "*.txt")) == ("its-only-line\n", "login.txt")
    assert "could not check: a narrow screen" in project.takeover("report").out


def test_an_unconfined_reviewer_only_reads_whatever_the_users_settings_allow(project, model, agent, unconfined):
    allow_everything(agent)
    project.configure('def builder(): write("login.txt", "its-only-line\\n")', run={"reviewer": agent, "attempts": 1})
    project.log("login")
    project.commit()
    lanes = project.root.with_name("shop.worktrees")
    file, found = lanes / "takeover--review-1/login.txt", []
    write = {
        "claude": Tool("Write", {"file_path": f"{file}.new", "content": "meddled"}),
        "codex": Shell("apply_patch <<'END'\n*** Begin Patch\n*** Add File: login.txt.new\n+x\n*** End Patch\nEND"),
        "gemini": Tool("write_file", {"file_path": f"{file}.new", "content": "meddled"}),
        "opencode": Tool("write", {"filePath": f"{file}.new", "content": "meddled"}),
    }[agent]
    read = {
        "claude": Tool("Read", {"file_path": str(file)}),
        "codex": Shell("cat login.txt"),
        "gemini": Tool("read_file", {"file_path": str(file)}),
        "opencode": Tool("read", {"filePath": str(file)}),
    }[agent]

    def look():
        found.extend(project.git("status", "--porcelain", cwd=folder) for folder in (file.parent, lanes / "login"))
        return APPROVE

    model.script(reviewer=[read, Shell("cp README.md login.txt"), write, look])

    project.run(code=None)

    assert found == ["", ""]
    assert (project.landed(), project.read("login.txt")) == (["login"], "its-only-line\n")
    before, after = (request.text.count("its-only-line") for request in model.requests("reviewer")[:2])
    assert after > before, "it can still read"


def test_an_expired_login_pauses_the_run_and_the_next_carries_on(project, model, agent):
    project.configure(run={"agent": agent, "reviewer": "scripted", "attempts": 1})
    project.log("login")
    project.commit()
    model.script(builder=[Fail(401)] * 10)

    (need,) = project.run(code=3)["needs"]

    assert "not logged in" in need["message"]
    model.steps.clear()
    model.script(builder=[Shell("echo hello > login.txt"), DONE])
    assert project.run()["finished"]
    assert project.read("login.txt") == "hello\n"


def test_a_builder_can_send_and_read_mail_and_write_its_reply(project, model, agent):
    project.configure(run={"agent": agent, "reviewer": "scripted", "attempts": 1})
    project.log("login")
    project.commit()
    project.handoff("join", "ana")
    mail = "handoff send ana hello; handoff inbox"
    reply = """echo '{"learned": "from the file"}' > "$HANDOFF_REPLY\""""

    def work():
        project.handoff("send", "login", "the column is tenant_id", "--from", "ana")
        return Shell(f"echo hello > login.txt; {mail}; {reply}")

    model.script(builder=[work, Say("Done.")])

    project.run()

    assert "from the file" in project.read("docs/handoffs/done/login/log.md")
    assert "the column is tenant_id" in model.requests("builder")[1].text
    (message,) = project.handoff("inbox", "ana", "--json").json["messages"]
    assert (message["from"], message["text"]) == ("<builder>login", "hello")
