"""A reset or a checkout leaves behind the files that git does not hold. A folder with only those is no handoff."""

import pytest

from support.documents import topic_statuses
from support.landings import during_the_gate, land, land_a, land_approved, prepared
from support.library import look, retry, undo
from support.observing import rev
from support.project import start

OPEN, DONE = "docs/handoffs/a", "docs/handoffs/done/a"


def files_in(project, folder):
    root = project.root / folder
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def test_after_a_reset_a_topic_closes_under_its_own_name_with_what_was_left(project):
    left = [".env", ".DS_Store", "screens/客戶.csv"]
    project.write(".gitignore", "*.csv\n")
    project.write(f"{OPEN}/screens/sketch.txt", "")
    start(project, "a")
    for name in left:
        project.write(f"{OPEN}/{name}", "DECOY\n")
    project.git("reset", "-q", "--hard", land(project, "a"))
    project.log("b", depends_on=["a"])
    retry(project, "a")

    land(project, "a")

    assert topic_statuses(look(project))["b"] == "ready"
    expected = ["b/log.md", "done/a/log.md", "done/a/screens/sketch.txt", *(f"done/a/{name}" for name in left)]
    assert files_in(project, "docs/handoffs") == sorted(expected)
    assert [project.read(f"{DONE}/{name}") for name in left] == ["DECOY\n"] * 3
    assert "DECOY" not in project.git("log", "--all", "--patch")


def test_finders_file_in_both_folders_is_no_reason_for_another_name(approved):
    for folder in OPEN, DONE:
        approved.write(f"{folder}/.DS_Store", "")

    assert land_approved(approved)["problems"] == []

    assert files_in(approved, "docs/handoffs") == ["done/a/.DS_Store", "done/a/log.md"]


def test_a_file_that_would_be_overwritten_keeps_its_folder(approved):
    approved.write(f"{DONE}/notes.txt", "theirs\n")
    approved.write(f"{OPEN}/notes.txt", "ours\n")

    assert land_approved(approved)["finished"]

    assert (approved.read(f"{DONE}/notes.txt"), approved.read(f"{DONE}-2/notes.txt")) == ("theirs\n", "ours\n")


@pytest.mark.usefixtures("as_the_person")
def test_so_does_a_file_that_appears_during_the_gate(project, steps):
    start(project, "a", checks=during_the_gate(project, f"mkdir -p {DONE}; echo theirs > {DONE}/notes.txt"))
    project.write(f"{OPEN}/notes.txt", "ours\n")
    lane = steps.approved()

    steps.land(lane)
    steps.land(lane)

    assert steps.status()["finished"]
    assert (project.read(f"{DONE}/notes.txt"), project.read(f"{DONE}-2/notes.txt")) == ("theirs\n", "ours\n")


def test_an_undo_reopens_a_log_whose_old_folder_is_still_there(tmp_path):
    project = prepared(tmp_path, land_a)
    project.write(f"{OPEN}/.log.md.swp", "an editor's\n")

    undo(project, "a")

    assert files_in(project, "docs/handoffs") == ["a/.log.md.swp", "a/log.md"]
    assert project.git("diff", "HEAD") == ""
    retry(project, "a")
    assert topic_statuses(look(project)) == {"a": "ready"}
    land(project, "a")
    assert look(project)["finished"]


def test_a_log_that_a_reset_took_joins_its_attachment_once_it_is_restored(project):
    start(project)
    project.log("a")
    project.write(f"{OPEN}/.env", "MINE=1\n")
    before = land(project, "a")
    closing = rev(project)
    project.git("reset", "-q", "--hard", before)
    assert f"-- {DONE}`" in project.takeover("retry", "a", code=2).err

    project.git("restore", f"--source={closing}", "--", DONE)
    retry(project, "a")
    land(project, "a")

    assert look(project)["finished"]
    assert files_in(project, "docs/handoffs") == ["done/a/.env", "done/a/log.md"]
