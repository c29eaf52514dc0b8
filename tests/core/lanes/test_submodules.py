"""The target only ever points at submodule commits that others can fetch, and that a builder chose."""

import pytest

from support.documents import told
from support.observing import files, survives, worktrees
from support.project import start
from support.sloppy import COMMIT, WORK, add_submodule, begin


def test_submodules_are_filled_and_do_not_block_removal(project):
    add_submodule(project)
    start(project, "a", checks={"test": "test -e lib/README.md"})

    assert project.run()["finished"]

    assert worktrees(project) == []
    assert project.read("lib/README.md") == "# shop\n"


def test_work_that_only_the_lanes_submodule_has_goes_back_and_stays_there(project, steps):
    add_submodule(project)
    stages = {
        "uncommitted": f"{WORK} && echo precious > lib/mine.txt",
        "committed in the submodule": f"cd lib && {COMMIT} Mine",
        "committed in the lane": f"{COMMIT} Bump",
    }
    lane = begin(steps, run={"attempts": len(stages)})

    for stage, command in stages.items():
        back = steps.take(lane, command)
        assert back and "lib" in str(back.summary) and "submodule" in str(back.summary), stage
        assert (lane.worktree / "lib/mine.txt").read_text() == "precious\n", stage

    assert lane.phase == "failed" and "the submodule lib" in told(steps.status())


def test_a_side_branch_inside_a_submodule_keeps_the_worktree_of_a_landed_lane(project, steps):
    add_submodule(project)
    side = "git switch -qc side && git commit -q --allow-empty -m Mine && git switch -q --detach HEAD^"

    steps.finish(begin(steps, checks={}), f"{WORK} && cd lib && {side}")

    assert "a submodule holds work that is nowhere else" in told(steps.status())
    assert project.landed() == ["a"]


def test_a_repository_that_the_builder_made_is_not_committed_as_a_dangling_link(project, steps):
    lane = begin(steps, run={"attempts": 2})

    assert steps.take(lane, f"{WORK} && git init -q vendor && cd vendor && echo precious > x.txt && {COMMIT} Mine")
    assert steps.take(lane, "true")

    assert "vendor" not in files(project, lane.branch)
    assert survives(project, "precious") and "vendor" in told(steps.status())


@pytest.mark.parametrize("then", ["true", f"{COMMIT} Bump"], ids=["left", "committed"])
def test_a_submodule_moved_to_a_published_commit_lands(project, steps, then):
    newer = add_submodule(project).commit("Newer")
    lane = begin(steps, checks={})

    steps.finish(lane, f"{WORK} && git -C lib fetch -q && git -C lib checkout -q {newer} && {then}")

    assert project.git("rev-parse", "main:lib") == newer
    assert worktrees(project) == [], told(steps.status())


def test_a_submodule_moved_to_a_published_tag_lands(project, steps):
    library = add_submodule(project)
    library.git("switch", "-q", "--detach")
    release = library.commit("Release")
    library.git("tag", "v2")
    library.git("switch", "-q", "main")

    steps.finish(begin(steps, checks={}), f"{WORK} && git -C lib fetch -q --tags && git -C lib checkout -q v2")

    assert project.git("rev-parse", "main:lib") == release


@pytest.mark.parametrize("verb", ["merge --no-edit", "rebase"])
def test_a_builder_that_brings_in_main_does_not_undo_its_submodule_bump(project, steps, verb):
    newer = add_submodule(project).commit("Newer")
    lane = begin(steps)
    bump = f"cd {project.root} && git -C lib pull -q origin main && git commit -qam Bump"

    assert steps.take(lane, f"{WORK} && {COMMIT} Mine && ({bump}) && git {verb} -q main") is None

    assert project.git("rev-parse", f"{lane.head}:lib") == newer


def test_a_candidate_whose_submodule_cannot_be_fetched_is_halved(project, steps):
    library = add_submodule(project)
    start(project, "a", "b", "c", agent=None, run={"attempts": 1})
    bump = f"git -C {library.root} commit -q --allow-empty -m Withdrawn && git -C lib pull -q origin main"
    a = steps.approved("a")
    b = steps.start("b")
    steps.approve(b, bump)
    c = steps.approved("c")
    library.git("reset", "-q", "--hard", "HEAD^")
    library.git("reflog", "expire", "--expire=now", "--all")
    library.git("gc", "-q", "--prune=now")

    steps.land_all(a, b, c)

    assert steps.gated()[0] == ["a", "b", "c"] and b.phase == "failed"
    assert project.landed() == ["a", "c"] and "submodule" in told(steps.status())
