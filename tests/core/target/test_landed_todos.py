"""A todo that the target holds is not built again, in any clone, even if its log does not say so."""

import pytest

from support.documents import topic_statuses, warnings
from support.landings import LOG, NO_RESULTS, land, prepared
from support.library import look, undo, workspace
from support.meddling import pull_rebase
from support.observing import builders, docs_in_git
from support.project import start


def land_without_the_log(project, how="merge"):
    start(project, "a", checks=NO_RESULTS, extra=f'[land]\nhow = "{how}"')
    project.git("tag", "before")
    land(project, "a")
    assert LOG in docs_in_git(project)


def squash_without_the_log(project):
    land_without_the_log(project, "squash")


@pytest.fixture
def landed(tmp_path):
    """The work of `a` is on the target, where its log is still open."""
    return prepared(tmp_path, land_without_the_log)


def go_to_a_clone(project, *options):
    clone = project.root.with_name("clone")
    project.git("clone", "-q", *options, project.root.as_uri(), str(clone))
    project.root = clone


def open_todos(project):
    plan = workspace(project).planner.plan()
    return [
        f"{name}#{todo.id}" for name, topic in plan.topics.items() for todo in topic.log.todos if todo.state == "open"
    ]


@pytest.mark.parametrize("landing", [land_without_the_log, squash_without_the_log], ids=["merge", "squash"])
@pytest.mark.parametrize("then", ["nothing", "a pull with rebase"])
def test_another_clone_does_not_build_a_todo_whose_log_did_not_land(tmp_path, landing, then):
    project = prepared(tmp_path, landing)
    if then != "nothing":
        project.git("checkout", ".")
        pull_rebase(project, "before")
    go_to_a_clone(project)
    project.log("b", depends_on=["a"])

    assert open_todos(project) == ["b#T1"]
    assert topic_statuses(look(project))["a"] == "finished"


def test_another_clone_closes_such_a_topic_and_builds_its_dependent(landed):
    go_to_a_clone(landed)
    landed.log("b", depends_on=["a"])

    assert landed.run()["finished"]

    assert (builders(landed), landed.done()) == (["b"], ["a", "b"])


def test_a_shallow_clone_says_that_it_cannot_tell_what_has_landed(landed):
    landed.git("commit", "-q", "--allow-empty", "-m", "Later")
    go_to_a_clone(landed, "--depth=1")

    assert "git fetch --unshallow" in landed.takeover("plan").text
    landed.git("fetch", "-q", "--unshallow")
    assert "shallow," not in " ".join(warnings(look(landed)))
    assert landed.run()["finished"] and builders(landed) == []


@pytest.mark.parametrize("script", ["git checkout .", "git stash -u", "git checkout .; rm -r .git/handoff"])
def test_a_log_that_git_brings_back_is_not_built_again(landed, script):
    landed.sh(script)

    assert landed.run()["finished"]

    assert (builders(landed), landed.done()) == ([], ["a"])


def test_of_a_log_that_did_not_land_another_clone_builds_only_the_todos_that_are_left(project, steps):
    project.log("a", "### Todos\n- [ ] T1 One\n- [ ] T2 Two\n### Open questions\n- Q1 Why?\n  - blocks: T2\n")
    start(project, checks=NO_RESULTS)
    land(project, "a")
    go_to_a_clone(project)

    project.takeover("answer", "a#Q1", "Because")

    assert open_todos(project) == ["a#T2"]
    lane = steps.approved("a", {"T2.txt": "done\n"})
    steps.land(lane)
    assert lane.work.claimed_ids == {"T2"} and steps.status()["finished"]


@pytest.mark.parametrize("how", ["undo", "revert"])
def test_a_todo_that_was_taken_back_is_open_in_another_clone(landed, how):
    if how == "undo":
        undo(landed, "a")
    else:
        landed.sh("git revert --no-edit -m 1 $(git rev-list -1 --merges main)")

    go_to_a_clone(landed)

    assert open_todos(landed) == ["a#T1"]
    assert topic_statuses(look(landed)) == {"a": "ready"}


@pytest.mark.parametrize("past", ["kept", "pruned", "ignored"])
def test_a_later_handoff_with_the_same_name_and_todo_is_built(project, steps, past):
    project.write(".gitignore", "docs/\n" if past == "ignored" else "")
    start(project, "a")
    land(project, "a")
    if past == "pruned":
        project.git("rm", "-qr", "docs")
        project.commit()
    project.log("a")

    assert (open_todos(project), topic_statuses(look(project))) == (["a#T1"], {"a": "ready"})
    steps.land(steps.approved("a", {"a.txt": "more\n"}))

    assert steps.status()["finished"]
    assert project.read("a.txt") == "more\n"
