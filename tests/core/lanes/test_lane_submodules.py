"""The target only ever points at submodule commits that others can fetch, and that a builder chose."""

import pytest

from support.observing import start, worktrees
from support.sloppy import COMMIT, WORK, add_submodule, approve_together, build, files, survives, told


@pytest.mark.parametrize("then", ["true", f"{COMMIT} Bump"], ids=["left", "committed"])
def test_a_commit_that_only_the_lanes_submodule_has_goes_back(project, then):
    add_submodule(project)
    command = f"{WORK} && (cd lib && echo precious > mine.txt && {COMMIT} Mine) && {then}"

    status = build(project, command, "true", code=None)

    assert project.landed() == [] and survives(project, "precious")
    assert "lib" in told(status) and "submodule" in told(status)


def test_a_repository_that_the_builder_made_does_not_land_as_a_dangling_link(project):
    nested = f"git init -q vendor && cd vendor && echo precious > x.txt && {COMMIT} Mine"

    status = build(project, f"{WORK} && {nested}", "true", code=None)

    assert "vendor" not in files(project)
    assert survives(project, "precious") and "vendor" in told(status)


@pytest.mark.parametrize("then", ["true", f"{COMMIT} Bump"], ids=["left", "committed"])
def test_a_submodule_moved_to_a_published_commit_lands(project, then):
    newer = add_submodule(project).commit("Newer")

    status = build(project, f"{WORK} && git -C lib fetch -q && git -C lib checkout -q {newer} && {then}")

    assert project.git("rev-parse", "main:lib") == newer and len(project.calls("builder")) == 1
    assert worktrees(project) == [], told(status)


def test_a_submodule_moved_to_a_published_tag_lands(project):
    library = add_submodule(project)
    library.git("switch", "-q", "--detach")
    release = library.commit("Release")
    library.git("tag", "v2")
    library.git("switch", "-q", "main")

    build(project, f"{WORK} && git -C lib fetch -q --tags && git -C lib checkout -q v2")

    assert project.git("rev-parse", "main:lib") == release


@pytest.mark.parametrize("verb", ["merge --no-edit", "rebase"])
def test_a_builder_that_brings_in_main_does_not_undo_its_submodule_bump(project, verb):
    newer = add_submodule(project).commit("Newer")
    bump = f"cd {project.root} && git -C lib pull -q origin main && git commit -qam Bump"

    build(project, f"{WORK} && {COMMIT} Mine && ({bump}) && git {verb} -q main", "git submodule update")

    assert project.git("rev-parse", "main:lib") == newer


def test_a_candidate_whose_submodule_cannot_be_fetched_is_halved(project):
    library = add_submodule(project)
    start(project, "a", "b", "c", agent=None, run={"attempts": 1})
    bump = f"git -C {library.root} commit -q --allow-empty -m Withdrawn && git -C lib pull -q origin main"
    approve_together(project, a="touch a.txt", b=bump, c="touch c.txt")
    library.git("reset", "-q", "--hard", "HEAD^")
    library.git("reflog", "expire", "--expire=now", "--all")
    library.git("gc", "-q", "--prune=now")

    result = project.takeover("next", "--yes", "--json", code=1)

    assert "testing a, b, c" in result.err
    assert sorted(project.landed()) == ["a", "c"] and "submodule" in told(result.json)
