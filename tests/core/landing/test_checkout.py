"""Landing and closing respect the user's checkout, whatever state it is in."""

import os
from pathlib import Path

import pytest

from handoff_takeover.git import repository, target
from handoff_takeover.git.runner import Git
from handoff_takeover.git.worktrees import Worktrees
from support.meddling import hook


def one_topic(project, agent="", **options):
    project.configure(agent, **options)
    project.log("a")
    return project.commit()


def during_the_gate(project, script):
    """Checks whose e2e, the first time, does what the user does in their checkout. It lists the files of each run."""
    once = f"if mkdir {project.shared}/once; then cd {project.root}; {script}; fi"
    return {"test": "true", "e2e": f"echo * >> {project.shared}/gates; {once}"}


def gates(project):
    return [line.split() for line in (project.shared / "gates").read_text().splitlines()]


def local_changes(project):
    return [project.git(*command.split()) for command in ("status --porcelain -uall", "diff", "diff --cached")]


def messages(document):
    return " ".join(problem["message"] for problem in document["problems"])


def test_unrelated_local_changes_stay_exactly_as_they_were(project):
    for name in ("unstaged", "staged", "both", "deleted", "renamed"):
        project.write(name, f"{name}\n")
    one_topic(project)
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


@pytest.mark.parametrize("kind", ["unstaged", "staged", "untracked", "ignored", "in an ignored folder"])
def test_a_colliding_local_change_makes_the_lane_wait(project, kind):
    name = {"unstaged": "README.md", "staged": "README.md", "in an ignored folder": "out/x.txt"}.get(kind, "x.txt")
    project.write(".gitignore", "out/\nx.txt\n" if "ignored" in kind else "")
    project.git("config", "merge.autostash", "true")
    start = one_topic(project, f"def builder(): write({name!r}); sh('git add -f {name}')")
    mine = project.write(name, "mine\n")
    if kind == "staged":
        project.git("add", name)

    found = project.run(code=3)

    assert found["lanes"][0]["state"] == "approved"
    assert name in messages(found)
    assert (mine.read_text(), project.git("rev-parse", "main")) == ("mine\n", start)


def test_a_collision_during_the_gate_holds_only_its_own_lane_until_it_is_cleared(project):
    project.log("b")
    project.write(".gitignore", "a.txt\n")
    agent = "def builder(): write(f'{topic}.txt'); sh(f'git add -f {topic}.txt')"
    one_topic(project, agent, checks=during_the_gate(project, "echo mine > a.txt"))

    assert "a.txt" in project.takeover("run", "--yes", code=3).text
    assert (project.landed(), project.read("a.txt")) == (["b"], "mine\n")

    (project.root / "a.txt").unlink()
    assert project.run()["finished"]
    assert len(project.calls(topic="a")) == 2


@pytest.mark.parametrize("where", ["in another worktree", "nowhere"])
def test_the_target_need_not_be_checked_out_here(project, where):
    start = one_topic(project)
    project.git("checkout", "-qb", "mine")
    other = project.root.with_name("other")
    if where != "nowhere":
        project.git("worktree", "add", "-q", str(other), "main")

    found = project.run("--target", "main")

    assert (project.landed(), project.done()) == (["a"], ["a"])
    assert project.git("rev-parse", "HEAD") == start
    assert not (project.root / "a.txt").exists()
    assert "uncommitted" in messages(found)
    if where != "nowhere":
        assert (other / "a.txt").exists()
        assert project.git("status", "--porcelain", cwd=other) == ""


def test_a_commit_during_the_gate_is_kept_and_tested_with_the_lane(project):
    one_topic(project, checks=during_the_gate(project, "touch mine; git add mine; git commit -qm Mine"))

    assert project.run()["finished"]

    assert [{"mine", "a.txt"} <= set(files) for files in gates(project)] == [False, True]
    assert {"mine", "a.txt"} <= set(project.git("ls-tree", "--name-only", "main").split())


def test_a_commit_dropped_during_the_gate_does_not_come_back(project):
    one_topic(project, checks=during_the_gate(project, "git reset -q --hard HEAD^"))
    project.write("regret", "a secret\n")
    dropped = project.commit()

    assert project.run()["finished"]

    assert project.landed() == ["a"]
    assert dropped not in project.git("rev-list", "main")
    assert not (project.root / "regret").exists()
    assert ["regret" in files for files in gates(project)] == [True, False]


def test_switching_branch_during_the_gate_does_not_change_the_target(project):
    start = one_topic(project, checks=during_the_gate(project, "git checkout -qb elsewhere"))

    assert project.run()["target"] == "main"

    assert project.landed() == ["a"]
    assert project.git("rev-parse", "elsewhere") == start
    assert not (project.root / "a.txt").exists()


def test_switching_to_a_branch_without_the_config_does_not_switch_the_gate_off(project):
    project.git("branch", "old")
    project.configure(checks={"e2e": "test ! -e a.txt"}, run={"reviewer": "person"})
    project.commit()
    project.log("a")  # untracked, so it stays when the branch changes
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    project.git("checkout", "-q", "old")

    project.takeover("next", code=None)

    assert project.landed() == []


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_landing_waits_while_the_user_is_in_the_middle_of_something(project, operation):
    one_topic(project, checks=during_the_gate(project, f"git {operation} side || true"))
    project.git("checkout", "-qb", "side")
    project.write("README.md", "theirs\n")
    project.commit()
    project.git("checkout", "-q", "main")
    project.write("README.md", "ours\n")
    start = project.commit()

    found = project.run(code=3)

    assert operation in messages(found)
    assert project.git("rev-parse", "main") == start
    assert "UU README.md" in project.git("status", "--porcelain")
    project.git(operation, "--abort")
    assert project.next(code=0)["finished"]
    assert project.landed() == ["a"]


def test_landing_waits_during_a_revert_though_git_would_allow_it(project):
    one_topic(project)
    project.write("README.md", "regretted\n")
    start = project.commit()
    project.git("revert", "--no-commit", "HEAD")

    assert "a revert of main is under way" in messages(project.run(code=3))
    assert project.git("rev-parse", "main") == start


def test_landing_waits_while_two_checkouts_hold_the_target(project, tmp_path):
    one_topic(project)
    project.git("worktree", "add", "-qf", str(tmp_path / "second"), "main")

    assert "is checked out in both" in messages(project.run(code=3))
    assert project.landed() == []


def test_the_users_git_settings_do_not_change_the_result(project):
    project.configure("""
        def builder():
            write(f"新 {topic}.txt")
            write("菜單.txt", f"{topic}\\n" if attempt == 1 else "both\\n")
    """)
    project.write("菜單.txt", "water\n")
    project.log("a")
    project.log("b")
    start = project.commit()
    project.git("tag", "main")
    settings = "merge.autostash=true merge.ff=only branch.main.mergeoptions=--squash rerere.enabled=true"
    settings += " rerere.autoupdate=true status.showUntrackedFiles=no core.quotepath=true color.ui=always"
    for setting in settings.split():
        project.git("config", *setting.split("="))
    project.write("README.md", "mine\n")

    assert project.run()["finished"]

    assert sorted(project.landed("refs/heads/main")) == project.done() == ["a", "b"]
    assert project.git("rev-list", "--count", "--first-parent", "--merges", "refs/heads/main") == "2"
    assert [project.read(name) for name in ("菜單.txt", "新 a.txt", "新 b.txt")] == ["both\n", "done\n", "done\n"]
    assert "`菜單.txt`" in project.calls("builder")[-1]["brief"]
    assert project.git("status", "--porcelain", "-uall") == " M README.md"
    assert project.git("rev-parse", "refs/tags/main") == start


def test_a_branch_that_git_will_not_move_is_not_reported_as_landed(project):
    start = one_topic(project)
    hook(project, "reference-transaction", "! grep -q refs/heads/main || { echo main is frozen >&2; exit 1; }")

    found = project.run(code=3)

    assert found["lanes"][0]["state"] == "approved"
    assert "main is frozen" in messages(found)
    assert (project.git("rev-parse", "main"), project.done()) == (start, [])
    assert project.git("status", "--porcelain") == ""


def sign_with(project, key):
    for setting in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", str(key))):
        project.git("config", *setting)


def test_every_commit_is_signed_when_the_users_are(project):
    start = one_topic(project)
    signer = project.shared / "signer"
    signer.write_text("#!/bin/sh\nfor last; do :; done\necho '-----BEGIN SSH SIGNATURE-----' > \"$last.sig\"\n")
    signer.chmod(0o755)
    project.git("config", "gpg.ssh.program", str(signer))
    sign_with(project, signer)

    project.run()

    commits = project.git("rev-list", f"{start}..main").split()
    assert ["\ngpgsig " in project.git("cat-file", "commit", commit) for commit in commits] == [True] * 3


def test_a_signing_failure_is_shown_and_costs_the_builder_nothing(project):
    start = one_topic(project)
    project.git("config", "gpg.program", "false")
    project.git("config", "commit.gpgsign", "true")

    assert "sign" in messages(project.run(code=1))
    assert project.git("rev-parse", "main") == start

    project.git("config", "commit.gpgsign", "false")
    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


def test_a_hooks_refusal_goes_to_the_builder(project):
    one_topic(project, "def builder(): write('a.txt', 'debugger' if attempt == 1 else 'clean')")
    hook(project, "pre-commit", "! git grep -q --cached debugger || { echo remove the debugger; exit 1; }")

    assert project.run()["finished"]

    assert "remove the debugger" in project.calls("builder")[1]["brief"]
    assert project.git("log", "-Sdebugger", "--oneline", "main", "--", "a.txt") == ""


def test_a_hook_that_refuses_the_closing_commit_is_shown_and_not_bypassed(project):
    one_topic(project)
    hook(project, "pre-commit", "git diff --cached --quiet -- docs || { echo no docs today; exit 1; }")

    found = project.run()

    assert "uncommitted" in messages(found)
    assert "no docs today" in messages(found)
    assert project.git("ls-tree", "-r", "--name-only", "main", "docs") == "docs/handoffs/a/log.md"
    assert project.git("diff", "--cached", "--name-only") == ""
    assert project.done() == ["a"]


def test_without_a_git_identity_no_agent_is_started(project):
    one_topic(project)
    Path(os.environ["HOME"], ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")

    assert "user.name" in project.takeover("run", "--yes", code=2).err
    assert project.calls() == []


@pytest.mark.parametrize("kind", ["untracked", "staged", "edited", "ignored"])
def test_a_log_that_is_not_committed_reaches_its_agents_and_closes(project, kind):
    project.configure()
    project.write(".gitignore", "docs/handoffs/\n" if kind == "ignored" else "")
    if kind == "edited":
        project.log("a")
    project.commit()
    project.log("a", "### Context\nOnly on this disk.\n\n### Todos\n- [ ] T1 Write the file\n")
    project.write("docs/handoffs/a/notes/sketch.txt", "An attached sketch.\n")
    if kind == "staged":
        project.git("add", "-A")

    found = project.run()

    for call in project.calls():
        assert "Only on this disk." in call["brief"]
        assert "An attached sketch." in call["brief"]
    assert project.read("docs/handoffs/done/a/notes/sketch.txt") == "An attached sketch.\n"
    assert project.git("status", "--porcelain") == ""
    assert len(project.git("ls-files", "docs").split()) == (0 if kind == "ignored" else 2)
    assert ("uncommitted" in messages(found)) == (kind == "ignored")


def test_what_an_agent_does_in_the_main_checkout_is_reported_and_kept(project):
    project.configure(f"""
        def builder():
            write("a.txt")
            os.chdir({str(project.root)!r})
            sh("touch committed.txt; git add committed.txt; git commit -qm Astray; touch written.txt")
    """)
    project.log("a", f"### Context\nSee {project.root}/README.md.\n\n### Todos\n- [ ] T1 Write the file\n")
    project.commit()

    said = messages(project.run())

    assert "committed.txt" in said
    assert "written.txt" in said
    assert project.git("status", "--porcelain") == "?? written.txt"
    assert (project.root / "committed.txt").exists()
    assert [f"{project.root}/" in call["brief"] for call in project.calls()] == [False, False]


def test_an_inherited_git_environment_reaches_neither_git_nor_agents_nor_checks(project):
    names = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    agent = f"def builder(): write('a.txt', str([name for name in {names} if name in os.environ]))"
    one_topic(project, agent, checks={"test": 'test -z "$GIT_DIR$GIT_INDEX_FILE$GIT_WORK_TREE"'})
    decoy = project.shared / "decoy"
    project.git("init", "-q", str(decoy))

    project.run(env=dict(zip(names, (f"{decoy}/.git", f"{decoy}/.git/index", str(decoy)), strict=True)))

    assert (project.landed(), project.read("a.txt")) == (["a"], "[]")
    assert project.git("status", "--porcelain") == ""
    assert not (decoy / ".git/index").exists()


def test_a_log_with_a_credential_is_not_committed(project):
    project.configure()
    project.commit()
    project.log("a", "### Context\nIt is " + "AKIA" + "X" * 16 + "\n### Todos\n- [ ] T1 Write it\n")
    project.run()
    assert project.git("ls-files", "docs") == ""


def test_a_log_that_turns_draft_during_the_gate_does_not_land(project):
    draft = r"sed -i '1i ---\ndraft: true\n---' docs/handoffs/a/log.md"
    one_topic(project, checks=during_the_gate(project, draft))
    project.run(code=None)
    assert project.landed() == []


def test_the_ref_moves_only_from_the_commit_that_was_expected(project, monkeypatch):
    old, new = project.git("rev-parse", "HEAD"), project.commit("Ours")
    theirs = project.git("commit-tree", "-p", old, "-m", "Theirs", "HEAD^{tree}")
    project.git("branch", "release", theirs)
    answers, tip = [old], repository.tip  # the branch moves just after the first look
    monkeypatch.setattr(repository, "tip", lambda *args: answers.pop() if answers else tip(*args))
    assert not target.advance(Worktrees(Git(project.root), project.shared / "lock"), "release", old, new)
    assert project.git("rev-parse", "release") == theirs
