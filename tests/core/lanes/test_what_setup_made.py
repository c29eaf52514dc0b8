"""A change that was there before the builder started is not its work, whoever commits it."""

import pytest

from support.observing import worktrees
from support.sloppy import COMMIT, WORK, build, ever_on_main, files, told

CHURN = {"test": "true", "setup": "echo churn >> deps.lock"}
HABITS = {
    "nothing": "true",
    "commits everything": f"{COMMIT} All",
    "stashes and pops": "git stash -q && git stash pop -q",
    "restores it": "git checkout -q deps.lock",
    "touches it": "touch deps.lock",
}


@pytest.mark.parametrize("main_moves", [False, True], ids=["main stays", "main changes it"])
@pytest.mark.parametrize("habit", HABITS)
def test_what_setup_rewrote_never_lands_and_never_blocks_a_merge(project, habit, main_moves):
    project.write("deps.lock", "one\n")
    moves = f"cd {project.root} && echo two > deps.lock && git commit -qam Theirs" if main_moves else "true"

    status = build(project, f"{WORK} && {HABITS[habit]} && {moves}", checks=CHURN)

    assert project.read("deps.lock") == ("two\n" if main_moves else "one\n")
    assert len(project.calls("builder")) == 1 and worktrees(project) == [], told(status)


def test_running_setup_again_does_not_make_its_changes_the_builders(project):
    project.write("deps.lock", "one\n")
    setup = "echo churn > deps.lock && echo made > generated.txt"

    build(project, f"{WORK} && {setup}", checks={"test": "true", "setup": setup})

    assert project.read("deps.lock") == "one\n" and files(project) == {"a.txt", "deps.lock"}


def test_what_setup_rewrote_does_not_land_through_a_conflict_in_another_file(project):
    project.write("deps.lock", "one\n")
    moves = f"cd {project.root} && echo two > deps.lock && echo theirs > a.txt && {COMMIT} Theirs"

    build(project, f"{WORK} && {moves}", f"echo both > a.txt && {COMMIT} Resolved", checks=CHURN)

    assert (project.read("deps.lock"), project.read("a.txt")) == ("two\n", "both\n")


def test_what_setup_rewrote_does_not_land_in_a_second_round(project):
    project.write("deps.lock", "one\n")
    checks = CHURN | {"test": "! grep -qs wrong a.txt"}

    build(project, f"echo wrong > a.txt && {COMMIT} Wrong", f"{WORK} && {COMMIT} Right", checks=checks)

    assert project.read("deps.lock") == "one\n" and worktrees(project) == []


def test_a_builders_own_edit_to_a_file_that_setup_rewrote_lands(project):
    project.write("deps.lock", "one\n")

    build(project, f"{WORK} && echo left-pad >> deps.lock", checks=CHURN)

    assert "left-pad" in project.read("deps.lock")


@pytest.mark.parametrize("habit", ["nothing", "commits everything"])
@pytest.mark.parametrize("made", ["node_modules", "assets"])
def test_a_link_that_setup_made_never_lands(project, made, habit):
    project.write(".gitignore", f"{made}/\n")
    project.write(f"{made}/x.js", "x\n")
    checks = {"test": f"test -e {made}/x.js", "setup": f"ln -sfn {project.root}/{made} {made}"}

    build(project, f"{WORK} && {HABITS[habit]}", checks=checks)

    assert ever_on_main(project) == {".gitignore", "a.txt"}
    assert project.read(f"{made}/x.js") == "x\n" and worktrees(project) == []


@pytest.mark.parametrize("habit", ["nothing", "commits everything"])
def test_a_file_that_setup_deleted_stays_on_the_target(project, habit):
    project.write("placeholder", "x\n")

    build(project, f"{WORK} && {HABITS[habit]}", checks={"test": "true", "setup": "rm -f placeholder"})

    assert files(project) == {"a.txt", "placeholder"}


def test_committing_only_what_setup_made_is_not_work(project):
    project.write("deps.lock", "one\n")

    build(project, f"{COMMIT} All", "true", checks=CHURN, code=1)

    assert project.landed() == project.done() == []
