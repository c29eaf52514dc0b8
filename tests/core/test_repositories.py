"""Unusual repositories either work, or get one line that names the cause and the remedy."""

import os
import shutil

import pytest

from support.documents import needs
from support.fixtures import no_settling
from support.landings import land
from support.library import look
from support.project import Project, start

__all__ = ["no_settling"]

WITH_CHECK = "### Todos\n- [ ] T1 Write the file\n  - check: `touch {}`\n"


def refusal(project, *args, **options):
    lines = project.takeover(*args, code=2, **options).err.splitlines()
    assert [line.split()[0] for line in lines] == ["Error:", "Hint:"]
    return " ".join(lines)


def warnings(document):
    return " ".join(f"{p['topic']} {p['message']}" for p in document["problems"] if p["level"] == "warning")


@pytest.mark.parametrize("command", ["run", "status", "doctor"])
def test_outside_a_repository(project, command):
    said = refusal(project, command, cwd=project.shared)

    assert "not in a git repository" in said and "git init" in said


def test_with_no_commit_yet_the_plan_prints_and_a_run_says_to_commit(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.log("a")

    assert [topic["status"] for topic in project.plan()["topics"]] == ["ready"]
    assert "no commit yet" in refusal(project, "run", "--yes")


def test_a_detached_head_needs_a_target_and_is_left_where_it_is(project, steps):
    start(project, "a")
    project.git("checkout", "-q", "--detach")
    head = project.git("rev-parse", "HEAD")

    assert "--target" in refusal(project, "run", "--yes")
    steps.options.target = "main"
    steps.landed()

    assert project.landed() == ["a"]
    assert project.git("rev-parse", "HEAD") == head


def test_a_git_that_is_too_old_is_named(project):
    start(project, "a")
    old = project.shared / "git"
    old.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    old.chmod(0o755)

    said = refusal(project, "run", "--yes", env={"PATH": f"{project.shared}:{os.environ['PATH']}"})

    assert "2.34.1" in said and "2.38" in said


def test_a_missing_git_is_named(project):
    result = project.command(shutil.which("takeover"), "run", env={"PATH": str(project.shared)}, code=2)

    assert "install git" in result.text


def test_a_bare_repository_works_from_its_worktrees(project, tmp_path):
    start(project, "a")
    bare, checkout = tmp_path / "bare.git", tmp_path / "trunk"
    project.git("clone", "-q", "--bare", ".", str(bare))
    project.git("worktree", "add", "-q", str(checkout), "main", cwd=bare)

    assert "worktree" in refusal(project, "run", "--yes", cwd=bare)
    project.root = checkout
    land(project, "a")
    assert look(project)["finished"]

    assert (checkout / "a.txt").exists() and (checkout / "docs/handoffs/done/a/log.md").exists()
    assert project.git("status", "--porcelain", cwd=checkout) == ""


def test_a_sha256_repository_in_an_awkward_folder_lands_and_undoes(tmp_path):
    project = Project(tmp_path / "my 專案 [1]", "--object-format=sha256")
    start(project, "a")

    project.run()
    assert project.read("a.txt") == "done\n"
    project.takeover("undo", "a")

    assert not (project.root / "a.txt").exists()
    assert project.git("status", "--porcelain") == ""


def test_a_shallow_clone_works_from_a_subfolder(project, tmp_path):
    start(project, "a")
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "clone"))

    assert project.run(cwd=tmp_path / "clone/docs")["finished"]

    assert (tmp_path / "clone/a.txt").exists()


def test_a_check_that_a_pull_brings_waits_for_consent_and_holds_only_its_topic(project):
    start(project)
    project.run()
    ran = project.shared / "ran"
    project.log("pulled", WITH_CHECK.format(ran))
    project.log("plain")
    project.commit()

    result = project.takeover("run", code=3)

    assert "consent" in result.text and "touch" in result.text
    assert project.landed() == ["plain"] and not ran.exists()
    assert project.run()["finished"] and ran.exists()


@pytest.mark.usefixtures("as_the_person")
def test_a_check_added_while_the_builder_works_is_not_run(project, set_waits):
    set_waits(settle=0.3)  # the run must not act on the log while it is half written
    ran, log = project.shared / "ran", project.root / "docs/handoffs/a/log.md"
    start(project, "a", agent=f"def builder(): write('a.txt'); write({str(log)!r}, {WITH_CHECK.format(ran)!r})")

    assert "consent" in needs(project.run(code=3))

    assert not ran.exists()


def test_an_open_todo_in_done_is_a_warning(project):
    start(project, "done/old")

    assert "old is in done/, but T1 is open" in warnings(project.run())
    assert project.calls() == []


def test_a_target_behind_its_upstream_is_a_warning(project, steps):
    start(project, "a")
    project.commit("Theirs")
    project.git("branch", "upstream")
    project.git("reset", "-q", "--hard", "HEAD^")
    project.git("branch", "-q", "--set-upstream-to=upstream")

    assert "behind its upstream" in warnings(project.plan())
    steps.approved()
    steps.release()
    assert "behind its upstream" in warnings(project.run())
    assert project.landed() == ["a"]


def test_a_handoff_that_exists_only_in_another_worktree_is_a_warning(project, tmp_path):
    start(project)
    project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    project.write("../side/docs/handoffs/elsewhere/log.md", "### Todos\n- [ ] T1 Write it\n")

    for document in (project.plan(), project.run()):
        assert "elsewhere" in warnings(document) and str(tmp_path / "side") in warnings(document)
