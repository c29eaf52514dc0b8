"""A reset or a checkout leaves behind the files that git does not hold. A folder with only those is no handoff."""

import pytest

from support.history import builders, rev
from support.observing import start

OPEN, DONE = "docs/handoffs/a", "docs/handoffs/done/a"


def files_in(project, folder):
    root = project.root / folder
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", [".env", ".DS_Store", "screens/客戶.csv"])
def test_after_a_reset_a_topic_closes_under_its_own_name_with_what_was_left(project, name):
    project.write(".gitignore", "*.csv\n")
    project.write(f"{OPEN}/screens/sketch.txt", "")
    start(project, "a")
    project.write(f"{OPEN}/{name}", "DECOY\n")
    before = rev(project)
    project.run()
    project.git("reset", "-q", "--hard", before)
    project.log("b", "---\ndepends_on: [a]\n---\n### Todos\n- [ ] T1 Write the file\n  - files: `b.txt`\n")
    project.takeover("retry", "a")

    assert project.run()["finished"]

    assert files_in(project, "docs/handoffs") == sorted(
        ["done/a/log.md", "done/a/screens/sketch.txt", f"done/a/{name}", "done/b/log.md"]
    )
    assert project.read(f"{DONE}/{name}") == "DECOY\n"
    assert "DECOY" not in project.git("log", "--all", "--patch")


def test_finders_file_in_both_folders_is_no_reason_for_another_name(project):
    start(project, "a")
    for folder in OPEN, DONE:
        project.write(f"{folder}/.DS_Store", "")

    assert project.run()["problems"] == []

    assert files_in(project, "docs/handoffs") == ["done/a/.DS_Store", "done/a/log.md"]


@pytest.mark.parametrize("when", ["before the run", "during the gate"])
def test_a_file_that_would_be_overwritten_keeps_its_folder(project, when):
    theirs = f"mkdir -p {project.root}/{DONE}; echo theirs > {project.root}/{DONE}/notes.txt"
    start(project, "a", checks={"test": theirs} if when == "before the run" else {"test": "true", "e2e": theirs})
    project.write(f"{OPEN}/notes.txt", "ours\n")

    assert project.run()["finished"]

    assert (project.read(f"{DONE}/notes.txt"), project.read(f"{DONE}-2/notes.txt")) == ("theirs\n", "ours\n")


def test_a_file_that_gets_in_the_way_after_a_kill_is_kept_aside(project):
    start(project, "a")
    project.write(f"{OPEN}/.env", "ours\n")
    project.killed(["Landed"], "run", "--yes", code=-9)
    project.git("config", "status.showUntrackedFiles", "no")
    project.write(f"{DONE}/.env", "theirs\n")

    assert project.run()["finished"]

    assert project.read(f"{DONE}/.env") == "ours\n"
    assert [path.read_text() for path in project.root.glob(".git/handoff/aside/*")] == ["theirs\n"]


def test_an_undo_reopens_a_log_whose_old_folder_is_still_there(project):
    start(project, "a")
    project.run()
    project.write(f"{OPEN}/.log.md.swp", "an editor's\n")

    project.takeover("undo", "a")

    assert files_in(project, "docs/handoffs") == ["a/.log.md.swp", "a/log.md"]
    assert project.git("diff", "HEAD") == ""
    project.takeover("retry", "a")
    assert project.run()["finished"] and builders(project) == ["a", "a"]


def test_a_log_that_a_reset_took_joins_its_attachment_once_it_is_restored(project):
    start(project)
    before = rev(project)
    project.log("a")
    project.write(f"{OPEN}/.env", "MINE=1\n")
    project.run()
    closing = rev(project)
    project.git("reset", "-q", "--hard", before)
    assert f"-- {DONE}`" in project.takeover("retry", "a", code=2).err

    project.git("restore", f"--source={closing}", "--", DONE)
    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert files_in(project, "docs/handoffs") == ["done/a/.env", "done/a/log.md"]
