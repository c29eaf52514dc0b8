"""Landing and closing respect the user's checkout, whatever state it is in."""

import os
from pathlib import Path

import pytest

from handoff_takeover.errors import WaitingError
from support.documents import lane_states, needs, warnings
from support.landings import during_the_gate, prepared
from support.meddling import hook
from support.observing import rev
from support.project import start
from support.steps import Steps, write


def local_changes(project):
    return [project.git(*command.split()) for command in ("status --porcelain -uall", "diff", "diff --cached")]


def test_unrelated_local_changes_stay_exactly_as_they_were(project):
    for name in ("unstaged", "staged", "both", "deleted", "renamed"):
        project.write(name, f"{name}\n")
    start(project, "a")
    for name in ("staged", "both", "added"):
        project.write(name, "in the index\n")
    project.write("docs/handoffs/staged-idea/log.md", "---\ndraft: true\n---\n")
    project.git("add", "-A")
    project.git("mv", "renamed", "new-name")
    for name in ("unstaged", "both", "untracked", "announced", "docs/handoffs/notes.txt"):
        project.write(name, "on the disk\n")
    project.git("add", "--intent-to-add", "announced")
    (project.root / "deleted").unlink()
    before = local_changes(project)

    project.run()

    assert (project.landed(), project.done()) == (["a"], ["a"])
    assert local_changes(project) == before
    assert project.git("stash", "list") == ""


def approve_three_files(project):
    start(project, "a")
    with Steps(project) as steps:
        steps.approved("a", dict.fromkeys(["a.txt", "README.md", "out/x.txt"], "done\n"))


@pytest.fixture
def queued(tmp_path):
    """Steps in a project where the lane of `a` is approved."""
    with Steps(prepared(tmp_path, approve_three_files)) as steps:
        yield steps


COLLISIONS = {  # the user's file, and what they tell git about it
    "unstaged": ("README.md", "true"),
    "staged": ("README.md", "git add README.md"),
    "untracked": ("a.txt", "true"),
    "ignored": ("a.txt", "echo a.txt > .gitignore"),
    "in an ignored folder": ("out/x.txt", "echo out/ > .gitignore"),
}


@pytest.mark.parametrize("kind", COLLISIONS)
def test_a_colliding_local_change_makes_the_lane_wait(queued, kind):
    project = queued.project
    name, script = COLLISIONS[kind]
    project.git("config", "merge.autostash", "true")
    before = rev(project)
    mine = project.write(name, "mine\n")
    project.sh(script)

    queued.land(queued.lane())

    found = queued.status()
    assert lane_states(found) == {"a": "approved"}
    assert name in needs(found) and not found["needs"][0]["failed"]
    assert (mine.read_text(), rev(project)) == ("mine\n", before)


@pytest.mark.usefixtures("as_the_person")
def test_a_collision_during_the_gate_holds_only_its_own_lane_until_it_is_cleared(project, steps):
    start(project, "a", "b", checks=during_the_gate(project, "echo a.txt > .gitignore; echo mine > a.txt"))
    for topic in "ab":
        steps.approved(topic)
    steps.release()

    assert "a.txt" in project.takeover("run", "--yes", code=3).text
    assert (project.landed(), project.read("a.txt")) == (["b"], "mine\n")

    (project.root / "a.txt").unlink()
    assert project.run()["finished"]
    assert project.calls() == []


@pytest.mark.parametrize("where", ["in another worktree", "nowhere"])
def test_the_target_need_not_be_checked_out_here(project, steps, where):
    start(project, "a")
    before = rev(project)
    project.git("checkout", "-qb", "mine")
    other = project.root.with_name("other")
    if where != "nowhere":
        project.git("worktree", "add", "-q", str(other), "main")
    steps.options.target = "main"

    steps.landed()

    assert (project.landed(), project.done()) == (["a"], ["a"])
    assert rev(project, "HEAD") == before
    assert not (project.root / "a.txt").exists()
    assert "uncommitted" in warnings(steps.status())[0]
    if where != "nowhere":
        assert (other / "a.txt").exists()
        assert project.git("status", "--porcelain", cwd=other) == ""


@pytest.mark.usefixtures("as_the_person")
def test_switching_branch_during_the_gate_does_not_change_the_target(project, steps):
    start(project, "a", checks=during_the_gate(project, "git checkout -qb elsewhere"))
    before = rev(project)
    steps.approved()
    steps.release()

    assert project.run()["target"] == "main"

    assert project.landed() == ["a"]
    assert rev(project, "elsewhere") == before
    assert not (project.root / "a.txt").exists()


def test_switching_to_a_branch_without_the_config_does_not_switch_the_gate_off(project, steps):
    project.git("branch", "old")
    start(project, checks={"e2e": "test ! -e a.txt"})
    steps.approved()  # its log is untracked, so it stays when the branch changes
    steps.release()
    project.git("checkout", "-q", "old")

    project.takeover("next", "--yes", code=None)

    assert project.landed() == []


@pytest.mark.parametrize("operation", ["merge", "rebase"])
@pytest.mark.usefixtures("as_the_person")
def test_landing_waits_while_the_user_is_in_the_middle_of_something(project, steps, operation):
    start(project, "a", checks=during_the_gate(project, f"git {operation} side || true"))
    project.git("checkout", "-qb", "side")
    project.write("README.md", "theirs\n")
    project.commit()
    project.git("checkout", "-q", "main")
    project.write("README.md", "ours\n")
    before = project.commit()
    lane = steps.approved()

    with pytest.raises(WaitingError, match=f"a {operation} of main is under way"):
        steps.land(lane)

    assert rev(project) == before
    assert "UU README.md" in project.git("status", "--porcelain")
    project.git(operation, "--abort")
    steps.land(lane)
    assert steps.status()["finished"]
    assert project.landed() == ["a"]


def test_landing_waits_during_a_revert_though_git_would_allow_it(queued):
    project = queued.project
    project.write("regretted", "")
    before = project.commit()
    project.git("revert", "--no-commit", "HEAD")

    assert "a revert of main is under way" in needs(project.run(code=3))
    assert rev(project) == before


def test_landing_waits_while_two_checkouts_hold_the_target(queued, tmp_path):
    queued.project.git("worktree", "add", "-qf", str(tmp_path / "second"), "main")

    with pytest.raises(WaitingError, match="is checked out in both"):
        queued.land(queued.lane())

    assert queued.project.landed() == []


def test_a_branch_that_git_will_not_move_is_not_reported_as_landed(queued):
    project = queued.project
    before = rev(project)
    hook(project, "reference-transaction", "! grep -q refs/heads/main || { echo main is frozen >&2; exit 1; }")

    with pytest.raises(WaitingError, match="main is frozen"):
        queued.land(queued.lane())

    assert lane_states(queued.status()) == {"a": "approved"}
    assert (rev(project), project.done()) == (before, [])
    assert project.git("status", "--porcelain") == ""


def test_the_post_merge_hook_runs_in_the_checkout_that_has_moved(queued):
    project = queued.project
    hook(project, "post-merge", f"git diff --name-only ORIG_HEAD HEAD -- '*.txt' >> {project.shared}/merged")

    queued.land(queued.lane())

    assert (project.shared / "merged").read_text() == "a.txt\nout/x.txt\n"


def test_every_commit_is_signed_when_the_users_are(project, steps):
    start(project, "a")
    before = rev(project)
    signer = project.shared / "signer"
    signer.write_text("#!/bin/sh\nfor last; do :; done\necho '-----BEGIN SSH SIGNATURE-----' > \"$last.sig\"\n")
    signer.chmod(0o755)
    settings = {"commit.gpgsign": "true", "gpg.format": "ssh", "gpg.ssh.program": signer, "user.signingkey": signer}
    for name, value in settings.items():
        project.git("config", name, value)

    steps.land(steps.approved())

    commits = project.git("rev-list", f"{before}..main").split()
    assert ["\ngpgsig " in project.git("cat-file", "commit", commit) for commit in commits] == [True] * 3


def test_a_signing_failure_is_shown_and_costs_the_builder_nothing(project):
    start(project, "a")
    before = rev(project)
    project.git("config", "gpg.program", "false")
    project.git("config", "commit.gpgsign", "true")

    assert "sign" in needs(project.run(code=1))
    assert rev(project) == before

    project.git("config", "commit.gpgsign", "false")
    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


def test_a_hooks_refusal_goes_to_the_builder(project, steps):
    start(project, "a")
    hook(project, "pre-commit", "! git grep -q --cached debugger || { echo remove the debugger; exit 1; }")
    lane = steps.start()
    write(lane, {"a.txt": "debugger"})

    assert steps.take(lane)

    assert "remove the debugger" in steps.brief(lane)
    write(lane, {"a.txt": "clean"})
    assert steps.take(lane) is None
    assert project.git("log", "-Sdebugger", "--oneline", lane.head, "--", "a.txt") == ""


def test_without_a_git_identity_no_agent_is_started(project):
    start(project, "a")
    Path(os.environ["HOME"], ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")

    assert "user.name" in project.takeover("run", "--yes", code=2).err
    assert project.calls() == []


@pytest.mark.usefixtures("unconfined")
def test_what_an_agent_does_in_the_main_checkout_is_reported_and_kept(project):
    agent = f"""
        def builder():
            write("a.txt")
            os.chdir({str(project.root)!r})
            sh("touch committed.txt; git add committed.txt; git commit -qm Astray; touch written.txt")
    """
    project.log("a", f"### Context\nSee {project.root}/README.md.\n\n### Todos\n- [ ] T1 Write the file\n")
    start(project, agent=agent)

    said = " ".join(warnings(project.run()))

    assert "committed.txt" in said
    assert "written.txt" in said
    assert project.git("status", "--porcelain") == "?? written.txt"
    assert (project.root / "committed.txt").exists()
    assert [f"{project.root}/" in call["brief"] for call in project.calls()] == [False, False]
