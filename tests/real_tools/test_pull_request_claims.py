"""Clones that share handoffs build each topic once."""

import pytest

from real_tools.team import briefs, pull, said, share, submit
from support.documents import lane_states


def test_a_topic_is_claimed_before_its_builder_and_a_teammate_is_told_who_has_it(project, github):
    share(github, "a")
    ann = github.clone("ann")
    assert lane_states(ann.next()) == {"a": "building"}
    claim = github.tip("handoff/a")

    found = project.run(code=3)

    assert "claimed on origin/handoff/a by ann <ann@localhost>" in said(found)
    assert (project.calls(), github.tip("handoff/a")) == ([], claim)

    ann.takeover("abandon", "a")
    assert github.branches() == ["main"]
    assert lane_states(project.run(code=3)) == {"a": "submitted"}


@pytest.mark.parametrize("whose", ["ours", "theirs"])
def test_abandon_leaves_a_branch_that_holds_work(project, github, whose):
    if whose == "ours":
        submit(github)
    else:
        share(github, "a")
        project.next()
        github.push("handoff/a", {"theirs.txt": ""})
    tip = github.tip("handoff/a")

    project.takeover("abandon", "a")
    project.run(code=3)

    assert github.tip("handoff/a") == tip


def test_a_claim_abandoned_without_a_network_is_freed_by_the_next_run(project, github):
    share(github, "a")
    project.next()
    github.fail("down")
    assert "cannot be reached" in project.takeover("abandon", "a", code=3).text
    github.fail(None)

    assert lane_states(project.run(code=3)) == {"a": "abandoned"}

    assert github.branches() == ["main"]


def test_retry_after_abandon_takes_up_the_open_pull_request(project, github):
    request = submit(github)
    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    assert project.run(code=3)["lanes"][0]["url"] == request.url

    assert (github.pulls, github.show("handoff/a", "a.txt")) == ([request], "round 1\nround 1\n")


def test_the_clone_that_loses_the_race_for_a_claim_pays_nobody(project, github):
    share(github, "a")

    def be_faster(push, moment):
        github.on_push = None
        github.push("handoff/a", {}, author="ann")

    github.on_push = be_faster

    assert "by ann" in said(project.run(code=3))
    assert (project.calls(), github.git("log", "-1", "--format=%an", "handoff/a")) == ([], "ann")


def test_a_claim_that_a_teammate_took_over_is_not_pushed_over(project, github):
    share(github, "a")
    project.next()
    github.delete("handoff/a")
    github.clone("ann").next()
    theirs = github.tip("handoff/a")

    assert "by ann" in said(project.run(code=3))

    assert (github.tip("handoff/a"), github.pulls) == (theirs, [])


def test_a_pull_request_from_a_fork_with_the_same_branch_name_is_not_ours(project, github):
    share(github, "a")
    github.open("handoff/a", login="stranger", fork=True)

    assert project.run(code=3)["lanes"][0]["url"] == github.pull(2).url


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_clone_that_has_not_pulled_builds_on_what_a_teammate_landed(project, github, how):
    project.log("b", depends_on=["a"])
    share(github, "a")
    ann = github.clone("ann")
    project.run(code=3)
    github.push("main", {"other.txt": ""})
    github.merge(1, how, delete_branch=True)

    assert lane_states(ann.run(code=3)) == {"b": "submitted"}

    assert [call["topic"] for call in project.calls("builder")] == ["a", "b"]
    assert github.show("handoff/b", "a.txt") == "round 1\n"


def test_a_log_that_a_teammate_has_added_to_waits_for_a_pull(project, github):
    share(github, "a")
    path = "docs/handoffs/a/log.md"
    github.push("main", {path: project.read(path) + "- [ ] T2 Polish it\n"})

    assert "pull, then run again" in said(project.run(code=3))
    pull(project)
    project.run(code=3)

    assert [call["todos"] for call in project.calls("builder")] == [["T1", "T2"]]


def test_two_clones_that_run_at_once_build_each_topic_once(project, github):
    share(github, *"abcd")
    clones = [project, github.clone("ann")]

    runs = [clone.spawn("takeover", "run", "--yes") for clone in clones]

    assert [run.wait(200) for run in runs] == [3, 3], [run.output.read_text() for run in runs]
    assert sorted(request.head for request in github.pulls) == [f"handoff/{topic}" for topic in "abcd"]
    for request in github.pulls:
        github.merge(request.number, "squash", delete_branch=True)
    assert all(clone.run()["finished"] for clone in clones)
    assert [len(briefs(project, topic)) for topic in "abcd"] == [1, 1, 1, 1]  # both clones' agents report here
