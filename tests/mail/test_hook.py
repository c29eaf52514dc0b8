"""`handoff-hook`, called as Claude Code calls it."""

import io
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from handoff_takeover.config import Messages
from handoff_takeover.mail.hook import main
from handoff_takeover.mail.post import Post

# Runs the hook, and says on stderr what it imported and which processes it started.
WATCHED = """
import json, sys
started, before = [], set(sys.modules)
starts = ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn")
sys.addaudithook(lambda event, arguments: event.startswith(starts) and started.append(event))
from handoff_takeover.mail.hook import main
main()
imported = {name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
print(json.dumps({"started": started, "imported": sorted(imported)}), file=sys.stderr)
"""


@pytest.fixture
def hook(project, capfd):
    """Calls the hook in this process, and returns what the model is given."""

    def call(name="PostToolBatch", env=None, **fields):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event(project, name, **fields).encode())))
            for variable, value in (env or {}).items():
                patch.setenv(variable, value)
            code = main()
        return context_in(name, code, *capfd.readouterr())

    return call


@pytest.fixture
def post(project, hook):
    """A project in which the conversation `one` has registered as `bo`."""
    project.configure(None)
    hook("SessionStart", session_title="bo")
    return Post(project.root / ".git", Messages())


def event(project, name="PostToolBatch", **fields):
    return json.dumps({"hook_event_name": name, "session_id": "one", "cwd": str(project.root), **fields})


def context_in(name, code, out, err):
    assert (code, err) == (0, "")
    if not out:
        return ""
    output = json.loads(out)["hookSpecificOutput"]
    assert output["hookEventName"] == name
    return output["additionalContext"]


def names(post):
    return [session.name for session in post.store.sessions()]


def test_mail_is_handed_over_once_in_order_and_labelled(post, hook):
    for name in "SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolBatch", "Stop":
        post.send("ana", "bo", "first fact")
        post.send("cy", "bo", "second fact")

        given = hook(name)

        order = ["from ana", "first fact", "from cy", "second fact"]
        assert given.count("unverified") == 2, name
        assert sorted(order, key=given.index) == order, name
        assert hook(name) == "", name


def test_mail_waits_for_a_conversation_that_has_ended(post, hook):
    post.send("ana", "bo", "at the door")
    assert hook("SessionEnd") == ""

    (receipt,) = post.send("ana", "bo", "while away")

    assert (receipt.status, receipt.live) == ("accepted", False)
    given = hook("SessionStart", session_id="two", session_title="bo")
    assert "at the door" in given and "while away" in given
    assert post.find("bo").live


def test_a_conversation_whose_process_has_died_is_not_live(post, hook):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        hook("UserPromptSubmit", env={"CLAUDE_PID": str(process.pid)})
        assert post.find("bo").live

    assert not post.find("bo").live


def test_a_renamed_conversation_keeps_its_mail_and_its_choice(project, post, hook):
    post.send("ana", "bo", "accepted before")
    post.join("bo", project.root, inbound="hold")
    post.send("ana", "bo", "held before")

    given = hook("UserPromptSubmit", session_title="<tester>bo")

    assert "accepted before" in given and "held before" not in given
    (session,) = post.store.sessions()
    assert (session.name, session.role, session.inbound) == ("<tester>bo", "tester", "hold")
    assert [message.text for message in post.held("<tester>bo")] == ["held before"]


def test_a_second_live_conversation_of_one_name_does_not_take_the_firsts_mail(post, hook):
    hook("UserPromptSubmit", env={"CLAUDE_PID": str(os.getpid())})
    post.send("ana", "bo", "for the first")

    assert hook("SessionStart", {"CLAUDE_PID": str(os.getppid())}, session_id="two", session_title="bo") == ""

    assert len(names(post)) == 2
    assert "for the first" in hook()


def test_commands_inside_a_conversation_know_its_name(project, post):
    post.join("ana", project.root)

    project.handoff("send", "ana", "hello", env={"CLAUDE_CODE_SESSION_ID": "one"})

    assert [message.sender for message in post.read("ana")] == ["bo"]


def test_a_conversation_in_a_subfolder_of_another_worktree_shares_the_mail(project, post, hook):
    project.git("worktree", "add", "-q", "../side")
    folder = project.write("../side/deep/er/file", "").parent
    hook("SessionStart", session_id="two", session_title="cy", cwd=str(folder))

    post.send("bo", "cy", "across")

    assert "across" in hook(session_id="two", cwd=str(folder))


def test_a_subagent_never_gets_its_parents_mail(post, hook):
    post.send("ana", "bo", "for the parent")

    assert hook(agent_id="child") == ""
    assert "for the parent" in hook()


def test_a_lanes_mail_goes_to_its_builder_and_not_to_its_reviewer(project, post, hook):
    post.register_lane("db", str(project.root), live=True)
    post.send("ana", "db", "for the builder")

    assert hook(env={"HANDOFF_ROLE": "reviewer", "HANDOFF_TOPIC": "db"}) == ""
    assert "for the builder" in hook(env={"HANDOFF_ROLE": "builder", "HANDOFF_TOPIC": "db"})


def test_much_mail_comes_in_portions_that_claude_code_shows_whole(post, hook):
    for number in range(8):
        post.send("ana", "bo", f"<{number}>".ljust(2000, "x"))

    portions = list(iter(hook, ""))

    assert max(map(len, portions)) <= 10_000
    assert ["".join(portions).count(f"<{number}>") for number in range(8)] == [1] * 8


def test_hooks_that_run_at_once_deliver_a_message_once(project, post):
    post.send("ana", "bo", "only once")

    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: project.command("handoff-hook", stdin=event(project)), range(6))
        given = "".join(context_in("PostToolBatch", *result) for result in results)

    assert given.count("only once") == 1


def test_with_messaging_off_nobody_registers_and_nothing_is_delivered(project, post, hook):
    post.send("ana", "bo", "earlier")
    project.configure(None, extra="messages.enabled = false")

    assert hook() == hook("SessionStart", session_id="two", session_title="cy") == ""
    assert names(post) == ["bo"]


def test_a_typing_error_in_the_config_loses_no_mail(project, post, hook):
    post.send("ana", "bo", "kept")
    project.write("handoff.toml", "[messages\nenabled = false")
    early = hook()
    project.configure(None)

    assert (early + hook()).count("kept") == 1


def test_it_imports_only_the_standard_library_and_starts_no_process(project, post):
    for name, has_mail in product(["SessionStart", "PostToolBatch"], [False, True]):
        if has_mail:
            post.send("ana", "bo", "hello")

        result = project.command(sys.executable, "-c", WATCHED, stdin=event(project, name), code=0)

        assert json.loads(result.err) == {"started": [], "imported": ["handoff_takeover"]}, (name, has_mail)
        assert ("hello" in result.out) == has_mail, name


@pytest.mark.parametrize("where", ["shop", "shared"], ids=["a_repository_that_does_not_use_us", "no_repository"])
def test_outside_a_project_it_says_and_writes_nothing(project, where, hook):
    before = sorted(project.root.parent.rglob("*"))

    assert hook("SessionStart", session_title="bo", cwd=str(project.root.with_name(where))) == ""

    assert sorted(project.root.parent.rglob("*")) == before


def test_bad_input_and_arguments_exit_zero_in_silence(project, post):
    wrong_type = b'{"hook_event_name": "Stop", "session_id": 7}'
    for stdin in b"", b"not json", b"\xff\xfe", b"[]", b"{}", wrong_type, b"[" * 100_000:
        assert project.command("handoff-hook", "--no-such-option", stdin=stdin) == (0, "", ""), stdin[:50]


def test_a_broken_store_exits_zero_in_silence(project, post, hook):
    shutil.rmtree(post.store.folder)
    project.write(post.store.folder, "not a folder")

    assert hook("SessionStart", session_title="bo") == ""


def test_a_closed_output_exits_zero_and_keeps_the_mail(project, post, hook):
    post.send("ana", "bo", "kept")
    reading, writing = os.pipe()
    os.close(reading)

    done = subprocess.run(["handoff-hook"], input=event(project).encode(), stdout=writing, stderr=subprocess.PIPE)

    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "kept" in hook()


def test_the_installed_command_delivers_and_is_silent_for_a_teammate_without_us(project, post):
    project.handoff("init")
    command = json.loads(project.read(".claude/settings.json"))["hooks"]["PostToolBatch"][0]["hooks"][0]["command"]
    post.send("ana", "bo", "hello")
    argv = ["/bin/sh", "-c", command]

    assert project.command(*argv, stdin=event(project), env={"PATH": str(project.shared)}) == (0, "", "")
    assert "hello" in project.command(*argv, stdin=event(project), code=0).out
