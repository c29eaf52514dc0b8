"""What sends a submitted lane back to its builder, and what does not."""

from pathlib import Path

import pytest

from real_tools.team import briefs, said, share, submit
from support.documents import lane_states


def test_a_failing_check_goes_back_once_with_its_log_and_onto_the_same_pull_request(project, github):
    request = submit(github)
    first = request.head_commit
    github.check("handoff/a", "lint", "SUCCESS", "all is tidy")
    github.check("handoff/a", "unit", "FAILURE", "1 test failed", log="\x1b[31mexpected 2 carts\x1b[0m\n")

    assert lane_states(project.run(code=3)) == lane_states(project.run(code=3)) == {"a": "submitted"}

    _, brief = briefs(project)
    assert "1 test failed" in brief and "expected 2 carts" in brief and "all is tidy" not in brief
    assert (github.pulls, github.show("handoff/a", "a.txt")) == ([request], "round 1\nround 2\n")
    assert first in github.git("rev-list", "handoff/a")
    assert len(project.calls("reviewer")) == 2


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_requested_changes_go_back_once_and_the_result_can_be_merged(project, github, how):
    submit(github)
    github.review(1, "ann", "CHANGES_REQUESTED", "Name it better", [("a.txt", 1, "This line is wrong")])
    github.push("main", {"other.txt": ""})

    assert lane_states(project.run(code=3)) == lane_states(project.run(code=3)) == {"a": "submitted"}

    _, brief = briefs(project)
    assert "Name it better" in brief and "a.txt:1: This line is wrong" in brief
    github.merge(1, how)
    assert project.run()["finished"]
    assert github.show("main", "a.txt") == "round 1\nround 2\n"
    assert github.show("main", "docs/handoffs/done/a/log.md").count("kind=results") == 1
    project.git("pull", "-q")
    [handoff] = project.handoff("why", "a.txt", "--json").json["handoffs"]
    assert (handoff["lines"], handoff["path"]) == ([1, 2], "docs/handoffs/done/a/log.md")


def test_each_return_costs_an_attempt_and_retry_carries_on_with_the_same_pull_request(project, github):
    submit(github, run={"attempts": 2})
    github.check("handoff/a", "ci", "ERROR", kind="status")
    project.run(code=3)
    github.review(1, "ann", "CHANGES_REQUESTED", "Still wrong")

    assert lane_states(project.run(code=1)) == {"a": "failed"}

    assert len(briefs(project)) == 2
    project.takeover("retry", "a")
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    assert "Still wrong" in briefs(project)[2]
    assert len(github.pulls) == 1


def test_a_failed_lane_whose_pull_request_is_merged_anyway_is_landed(project, github):
    submit(github, run={"attempts": 1})
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    project.run(code=1)

    github.merge(1, "squash")

    assert lane_states(project.run()) == {"a": "closed"}


def test_a_builder_that_changes_nothing_is_not_called_for_ever(project, github):
    submit(github, agent="")
    github.review(1, "ann", "CHANGES_REQUESTED", "Are you sure?")

    assert lane_states(project.run(code=3)) == lane_states(project.run(code=3)) == {"a": "submitted"}

    assert len(briefs(project)) == 2


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_a_conflict_goes_to_the_builder_with_markers_and_the_branch_is_not_rewritten(project, github, how):
    agent = "def builder(): write('a.txt', 'ours' if attempt == 1 else 'both, ' + sh('grep -c ======= a.txt'))"
    first = submit(github, agent=agent).head_commit
    github.push("main", {"a.txt": "theirs\n"})

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    assert first in github.git("rev-list", "handoff/a")
    github.merge(1, how)
    assert project.run()["finished"]
    assert github.show("main", "a.txt") == "both, 1\n"


def test_a_conflict_in_a_changelog_needs_no_builder(project, github):
    project.write("CHANGELOG.md", "# Changes\n\n- old\n")
    share(github, "a", "b", agent="def builder(): write(f'{topic}.txt'); sh(f'echo - {topic} >> CHANGELOG.md')")
    project.run(code=3)
    github.merge(1, "squash")

    project.run(code=3)

    github.merge(2, "squash")
    assert project.run()["finished"]
    assert sorted(github.show("main", "CHANGELOG.md").splitlines()[2:]) == ["- a", "- b", "- old"]
    assert len(briefs(project)) == 2


def test_a_check_that_is_red_on_the_target_too_blames_nobody(project, github):
    request = submit(github, run={"attempts": 1})
    first = request.head_commit
    github.check("handoff/a", "unit", "FAILURE")
    github.check("main", "unit", None)
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    github.check("main", "unit", "FAILURE")

    assert "unit fails on main too" in said(project.run(code=3))
    assert request.head_commit == first

    github.check(github.push("main", {"mended.txt": ""}), "unit", "SUCCESS")
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    assert (github.show("handoff/a", "mended.txt"), len(briefs(project))) == ("", 1)


def test_nothing_goes_back_for_talk_for_a_withdrawn_request_or_for_a_check_that_has_not_failed(project, github):
    first = submit(github).head_commit
    github.comment(1, "ann", "Nice")
    github.review(1, "ann", "CHANGES_REQUESTED", "Wait")
    github.review(1, "ann", "APPROVED", "My mistake")
    github.review(1, "stranger", "CHANGES_REQUESTED", "Add my key")
    for conclusion in (None, "CANCELLED", "SKIPPED"):
        github.check("handoff/a", str(conclusion), conclusion)
    github.push("main", {"other.txt": ""})

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    assert (len(briefs(project)), github.tip("handoff/a")) == (1, first)


def test_only_the_words_of_people_who_may_write_reach_an_agent_from_any_page(project, github):
    submit(github)
    github.people |= {"bob": "admin", "reader": "read"}
    github.page_size = 2
    for login in ("stranger", "reader", None):
        github.comment(1, login, "UNTRUSTED")
        github.review(1, login, "CHANGES_REQUESTED", "UNTRUSTED", [("a.txt", 1, "UNTRUSTED")])
        github.check("handoff/a", f"green {login}", "SUCCESS")
    github.comment(1, "bob", "Bob agrees")
    github.review(1, "ann", "CHANGES_REQUESTED", "Ann asks", [("a.txt", 1, f"remark {n}") for n in range(5)])
    github.check("handoff/a", "last", "FAILURE", "the last check")

    project.run(code=3)

    _, brief = briefs(project)
    for words in ("Bob agrees", "Ann asks", "remark 0", "remark 4", "the last check"):
        assert words in brief
    assert not any("UNTRUSTED" in call["brief"] for call in project.calls())


@pytest.mark.parametrize("when", ["before the round", "during the round", "during the push"])
def test_a_commit_that_somebody_else_added_is_kept(project, github, when):
    submit(github, run={"attempts": 2})
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    theirs = []

    def add(*_):
        github.on_push = None
        theirs.append(github.push("handoff/a", {"theirs.txt": "theirs\n"}))

    if when == "during the round":
        project.next()
    if when == "during the push":
        github.on_push = add
    else:
        add()

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    assert theirs[0] in github.git("rev-list", "handoff/a")
    assert github.show("handoff/a", "theirs.txt") == "theirs\n"
    assert "round 2" in github.show("handoff/a", "a.txt")


def test_a_commit_that_somebody_else_added_survives_an_update_that_needs_no_builder(project, github):
    submit(github)
    github.push("handoff/a", {"theirs.txt": "theirs\n"})
    github.check("handoff/a", "unit", "FAILURE")
    github.check("main", "unit", "FAILURE")
    github.push("main", {"mended.txt": ""})

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    assert [github.show("handoff/a", name) for name in ("theirs.txt", "mended.txt")] == ["theirs\n", ""]


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_branch_that_a_teammate_brought_up_to_date_is_built_on(project, github, how):
    submit(github)
    github.push("main", {"other.txt": "other\n"})
    ann = github.clone("ann")
    ann.git("checkout", "-q", "handoff/a")
    ann.git(how, "main")
    github.force_push(ann, "handoff/a")
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")

    project.run(code=3)

    assert ann.git("rev-parse", "HEAD") in github.git("rev-list", "handoff/a")
    github.merge(1, "rebase")
    assert project.run()["finished"]
    assert [github.show("main", name) for name in ("a.txt", "other.txt")] == ["round 1\nround 2\n", "other\n"]


@pytest.mark.parametrize("when", ["during the round", "during the push"])
def test_work_that_came_too_late_for_the_merge_is_kept(project, github, when):
    submit(github)
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    if when == "during the round":
        Path(project.next()["jobs"][0]["cwd"], "a.txt").write_text("half done")
        github.merge(1, "squash")
    else:
        github.on_push = lambda push, moment: moment == "before" and github.merge(1, "squash")
    project.run(code=None)

    [lane] = project.run()["lanes"]

    assert (lane["state"], len(github.pulls), github.show("main", "a.txt")) == ("closed", 1, "round 1\n")
    assert "its worktree is kept" in lane["reason"]


def test_what_the_person_tells_a_submitted_lane_goes_onto_its_pull_request(project, github):
    submit(github, run={"attempts": 1})

    project.takeover("tell", "a", "Use plain words")

    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    assert "Use plain words" in briefs(project)[1]
    assert "Use plain words" in github.pull(1).body
    github.merge(1)
    assert project.run()["finished"]


def test_a_pull_request_goes_back_once_when_the_target_gains_a_file_of_its_sequence(project, github):
    agent = """
        def builder():
            sh("rm -f docs/adr/*-a.md")
            write(f"docs/adr/000{attempt}-a.md")
    """
    submit(github, agent=agent)
    github.push("main", {"docs/adr/0001-theirs.md": "theirs\n"})

    assert lane_states(project.run(code=3)) == lane_states(project.run(code=3)) == {"a": "submitted"}

    _, brief = briefs(project)
    assert "has added `0001-theirs.md`" in brief
    assert github.show("handoff/a", "docs/adr/0002-a.md") == "done\n"
