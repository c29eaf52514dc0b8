"""A takeover carries on when the repository is moved or copied, or its worktrees are deleted."""

import shutil
from pathlib import Path

import pytest

from support.fixtures import no_settling
from support.landings import land_a, prepared
from support.library import look, undo
from support.observing import builders, worktrees
from support.project import start
from support.steps import Steps, write

__all__ = ["no_settling"]


def files_of(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def open_a_lane(project, extra=""):
    """With some work in it that is not committed."""
    start(project, "a", run={"attempts": 1}, extra=extra)
    folder = Path(project.next()["lanes"][0]["worktree"])
    (folder / "begun.txt").write_text("begun\n")
    return folder


@pytest.fixture
def begun(tmp_path):
    return prepared(tmp_path, open_a_lane)


def move(project, script, new_root):
    """Both are relative to the folder above the repository."""
    above = project.root.parent
    project.sh(script, above)
    project.root = above / new_root


MOVES = {
    "renamed": ("mv shop store", "store"),
    "renamed with its worktrees": ("mv shop store; mv shop.worktrees store.worktrees", "store"),
    "moved away": ("mkdir far; mv shop far", "far/shop"),
    "the parent moved": ("mkdir far; mv shop shop.worktrees far", "far/shop"),
    "renamed, leaving a symlink": ("mv shop store; ln -s store shop", "store"),
    "renamed, and cloned to the old name": ("mv shop store; git clone -q store shop", "store"),
    "the lane moved": ("git -C shop worktree move ../shop.worktrees/a ../lane", "shop"),
    "the worktrees moved and linked": ("mv shop.worktrees big; ln -s big shop.worktrees", "shop"),
}


def finish_the_open_lane(project):
    """With the job that it has."""
    with Steps(project) as steps:
        lane = steps.lane()
        write(lane, {"a.txt": "done\n"})
        steps.finish(lane)
        assert lane.returns == [] and steps.status()["finished"]


@pytest.mark.parametrize("how", MOVES)
def test_a_move_with_a_lane_open_costs_no_call_and_no_work(begun, how):
    move(begun, *MOVES[how])
    assert not look(begun)["finished"]

    if how in ("renamed", "the parent moved"):  # the agent is started in a lane that has stayed, and one that has not
        assert begun.run()["finished"] and builders(begun) == ["a"]
    else:
        finish_the_open_lane(begun)

    assert begun.git("ls-files", "*.txt").split() == ["a.txt", "begun.txt"]
    assert worktrees(begun) == []


COPIES = {
    "alone": ("cp -R shop copy", "copy"),
    "with its worktrees": ("mkdir far; cp -R shop shop.worktrees far", "far/shop"),
}


@pytest.mark.parametrize("command", ["run --yes", "abandon a", "submit a", "doctor"])
@pytest.mark.parametrize("copy", COPIES)
def test_a_command_in_a_copy_leaves_the_original_untouched(begun, copy, command):
    original = begun.root
    lanes = original.with_name("shop.worktrees")
    move(begun, *COPIES[copy])
    before = files_of(original, lanes)

    result = begun.takeover(*command.split(), code=None)

    assert files_of(original, lanes) == before
    if command == "run --yes":
        assert (result.code, begun.landed(), builders(begun)) == (0, ["a"], ["a"]), result.text
    if (copy, command) == ("alone", "run --yes"):
        begun.root = original
        finish_the_open_lane(begun)
        assert begun.read("begun.txt") == "begun\n"


def test_a_copy_sends_no_builder_into_the_originals_lane(begun):
    lane = str(begun.root.with_name("shop.worktrees") / "a")
    assert lane in worktrees(begun)
    move(begun, *COPIES["alone"])

    for command in ["status"], ["next", "--yes"]:
        jobs = begun.takeover(*command, "--json", code=None).json["jobs"]
        assert lane not in [job["cwd"] for job in jobs], command


def test_a_copy_with_the_same_worktrees_dir_does_not_take_the_originals_lane(project, tmp_path):
    lane = open_a_lane(project, f'[worktrees]\ndir = "{tmp_path}/lanes"')
    project.sh("cp -R shop copy", tmp_path)
    before = files_of(project.root, lane)

    result = project.takeover("run", "--yes", cwd=tmp_path / "copy", code=None)

    assert files_of(project.root, lane) == before
    assert result.code == 0 or ("[worktrees]" in result.text and not project.calls()), result.out


def test_a_run_in_a_copy_does_not_move_a_checkout_of_the_original(project, tmp_path):
    start(project, "a")
    project.sh("git switch -qc mine; git worktree add -q ../trunk main; cp -R ../shop ../copy")
    before = files_of(project.root, tmp_path / "trunk")

    project.takeover("run", "--yes", "--target", "main", cwd=tmp_path / "copy", code=None)

    assert files_of(project.root, tmp_path / "trunk") == before


def test_a_job_that_is_open_during_a_move_names_places_that_exist(begun):
    old_root = begun.root
    move(begun, *MOVES["the parent moved"])

    [job] = begun.next()["jobs"]

    assert Path(job["cwd"], "begun.txt").exists() and Path(job["reply"]).parent.is_dir()
    assert str(old_root) not in Path(job["brief"]).read_text()


def test_a_repository_renamed_after_a_landing_can_undo_it(tmp_path):
    project = prepared(tmp_path, land_a)
    move(project, *MOVES["renamed"])

    undo(project, "a")

    assert project.git("ls-files", "*.txt") == ""
    assert not project.root.with_name("shop.worktrees").exists()


def test_worktrees_inside_the_repository_move_with_it(project):
    open_a_lane(project, '[worktrees]\ndir = ".lanes"')
    move(project, *MOVES["renamed"])

    finish_the_open_lane(project)

    assert project.git("ls-files", "*.txt", ".lanes").split() == ["a.txt", "begun.txt"]


def deleting_worktrees(project, moment):
    """A command that deletes them the first time that it runs."""
    return f"! mkdir {project.shared}/{moment} 2>/dev/null || rm -rf {project.root}.worktrees"


def assert_carries_on(project):
    assert "free space" not in project.takeover("run", "--yes", code=None).text
    assert project.run()["finished"] and project.read("a.txt") == "done\n"


@pytest.mark.usefixtures("as_the_person")
def test_worktrees_deleted_under_a_builder_are_made_again(project):
    start(project, "a", agent=f"def builder(): sh({deleting_worktrees(project, 'builder')!r}); write('a.txt')")

    assert_carries_on(project)

    assert builders(project) == ["a", "a"]


@pytest.mark.parametrize("moments", [("setup", "reviewer"), ("test", "e2e")], ids=" and ".join)
@pytest.mark.usefixtures("as_the_person")
def test_worktrees_deleted_at_another_moment_of_a_run_cost_no_builder(project, moments):
    delete = dict.fromkeys(["setup", "test", "reviewer", "e2e"], "true")
    delete |= {moment: deleting_worktrees(project, moment) for moment in moments}
    checks = {"setup": delete["setup"], "test": f"test ! -e a.txt || {{ {delete['test']}; }}", "e2e": delete["e2e"]}
    start(project, "a", agent=f"def reviewer(): sh({delete['reviewer']!r}); return APPROVE", checks=checks)

    assert_carries_on(project)

    assert builders(project) == ["a"]
    assert all((project.shared / moment).exists() for moment in moments)


def wait_for_a_review(project):
    start(project, "a", run={"reviewer": "person"})
    project.run(code=3)


@pytest.fixture(params=["deleted", "pruned too"])
def deleted_in_review(request, tmp_path):
    project = prepared(tmp_path, wait_for_a_review)
    shutil.rmtree(project.root.with_name("shop.worktrees"))
    if request.param == "pruned too":
        project.git("worktree", "prune")
    return project


def test_a_lane_whose_worktree_was_deleted_can_be_approved(deleted_in_review):
    project = deleted_in_review

    project.takeover("review", "a", "--approve")

    with Steps(project) as steps:
        steps.land(steps.lane())
        assert steps.status()["finished"] and steps.lane().returns == []
    assert project.landed() == ["a"]


def test_a_run_makes_the_worktree_again_for_the_review_that_waits(deleted_in_review):
    [job] = deleted_in_review.run(code=3)["jobs"]

    assert job["role"] == "reviewer" and Path(job["cwd"], "a.txt").exists()
    assert builders(deleted_in_review) == ["a"]


def test_a_lane_whose_worktree_was_deleted_can_be_abandoned(deleted_in_review):
    project = deleted_in_review

    project.takeover("abandon", "a")

    assert project.git("show", f"{look(project)['lanes'][0]['branch']}:a.txt") == "done"
