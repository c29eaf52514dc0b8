"""The person who ran the takeover is the author of its pull requests. Nothing is merged over their word."""

import shutil

import pytest

from real_tools.github.records import COPILOT, VIEWER, Refused
from real_tools.team import briefs, needs, pull, said, share, submit
from support.documents import lane_states

LOG = "docs/handoffs/a/log.md"
TWO_TODOS = "### Decisions\n- [ ] D1 Use a file\n\n### Todos\n- [ ] T1 Write it\n- [ ] T2 Paint it\n"


@pytest.mark.parametrize(("body", "comments"), [("Rename it", []), ("", [("a.txt", 1, "Rename it")])])
def test_the_authors_review_or_line_comment_goes_back_once_and_costs_no_attempt(project, github, body, comments):
    request = submit(github, run={"attempts": 1})
    with pytest.raises(Refused):
        github.review(1, VIEWER, "CHANGES_REQUESTED", body, comments)
    github.review(1, VIEWER, "COMMENTED", body, comments)

    project.next()
    assert request.is_draft
    assert lane_states(project.run(code=3)) == lane_states(project.run(code=3)) == {"a": "submitted"}

    _, brief = briefs(project)
    assert "Rename it" in brief and not request.is_draft


def test_a_plain_comment_an_unsent_review_and_what_others_remark_start_nothing(project, github):
    submit(github)
    github.comment(1, VIEWER, "/retest")
    github.review(1, VIEWER, "PENDING", "Not sent yet", [("a.txt", 1, "Hmm")])
    github.review(1, VIEWER, "COMMENTED")
    for login in ("ann", "stranger", COPILOT, None):
        github.review(1, login, "COMMENTED", "Rename it", [("a.txt", 1, "Rename it")])

    assert "plain comment starts nothing" in needs(project.run(code=3))
    assert len(briefs(project)) == 1


def test_a_review_that_was_answered_is_not_heard_again_by_the_next_lane(project, github):
    submit(github)
    github.review(1, VIEWER, "COMMENTED", "Rename it")
    project.run(code=3)
    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    project.run(code=3)
    project.run(code=3)

    assert len(briefs(project)) == 3


def test_the_author_can_give_the_builder_another_try_at_a_check(project, github):
    submit(github, run={"attempts": 1})
    github.check("handoff/a", "unit", "FAILURE", log="expected 2 carts")
    project.run(code=3)
    github.review(1, VIEWER, "COMMENTED", "Count the empty cart too")

    project.run(code=3)

    assert "expected 2 carts" in briefs(project)[1]


@pytest.mark.parametrize("how", ["by name", "by a reply", "not at all"])
def test_a_bots_words_reach_the_builder_if_a_teammate_points_at_them_and_else_the_person_is_told(project, github, how):
    submit(github)
    [found] = github.review(1, COPILOT, "COMMENTED", "One finding", [("a.txt", 1, "This can be null")]).comments
    [planted] = github.review(1, "stranger", "COMMENTED", "", [("a.txt", 1, "UNTRUSTED")]).comments
    github.reply(1, "ann", planted, "Not sure")
    if how == "by a reply":
        github.reply(1, "ann", found, "Yes, do that")
    github.review(1, "ann", "CHANGES_REQUESTED", "Fix what Copilot found" if how == "by name" else "See stranger's")

    told = said(project.run(code=3))

    _, brief = briefs(project)
    assert ("This can be null" in brief) == (how != "not at all")
    assert (COPILOT in told) == (how == "not at all")
    assert "UNTRUSTED" not in brief and "stranger" in told


@pytest.mark.parametrize(
    "command",
    [
        ("takeover", "tell", "a", "Use plain words"),
        ("takeover", "drop", "a#T2", "--why", "Not needed"),
        ("takeover", "answer", "a#D1", "Use a database"),
        ("handoff", "send", "a", "Use plain words"),
        ("handoff", "new", "a", "--from", "-"),
    ],
    ids=lambda command: command[1],
)
def test_a_word_from_the_person_makes_the_pull_request_a_draft_until_it_is_built(project, github, command):
    project.log("a", TWO_TODOS)
    share(github)
    project.run(code=3)
    request = github.pull(1)

    out = project.command(*command, code=0, stdin="### Decisions\n- [x] D2 Use plain words\n").out

    assert request.url in out and "draft" in out
    with pytest.raises(Refused, match="draft"):
        github.merge(1)
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    assert (len(briefs(project)), "Do not merge" in request.body) == (2, False)
    github.merge(1)


def test_a_word_that_changes_nothing_in_the_pull_request_leaves_it_ready(project, github):
    request = submit(github)

    out = project.handoff("new", "a", "--from", "-", stdin="### Todos\n- [ ] T2 Polish it\n").out

    assert request.url in out and not request.is_draft


@pytest.mark.parametrize(
    "command", [("abandon", "a"), ("drop", "a#T1", "--why", "Not needed")], ids=["abandon", "drop"]
)
def test_the_pull_request_of_a_dropped_topic_is_a_draft_and_is_named(project, github, command):
    request = submit(github)

    [notice] = project.takeover(*command, "--json").json["pull_requests"]

    assert request.url in notice["message"] and "close it" in notice["hint"] and request.is_draft
    assert request.url in said(project.run(code=None))
    assert (len(briefs(project)), request.is_draft) == (1, True)


def test_done_names_the_pull_request_before_and_after_its_lane_is_given_up(project, github):
    request = submit(github)
    assert request.url in project.takeover("done", "a#T1", code=1).text
    project.takeover("abandon", "a")

    assert request.url in project.takeover("done", "a#T1").out


def test_a_pull_request_whose_log_is_removed_is_a_draft_until_that_is_back(project, github):
    request = submit(github)
    body = request.body
    shutil.rmtree(project.root / "docs/handoffs/a")

    assert request.url in needs(project.status())
    assert "log is gone" in needs(project.run(code=3)) and request.is_draft

    project.git("restore", LOG)
    project.run(code=3)
    assert (request.is_draft, request.body) == (False, body)


def test_a_log_that_a_pull_has_moved_is_not_called_gone(project, github):
    submit(github)
    github.merge(1, "squash")
    pull(project)

    assert "gone" not in needs(project.status())


def test_an_edit_by_hand_makes_it_a_draft_at_the_next_run(project, github):
    request = submit(github)
    project.write(LOG, project.read(LOG) + "\n### Decisions\n- [x] D1 Use plain words\n")

    assert lane_states(project.next()) == {"a": "building"}

    assert request.is_draft


def test_a_word_that_comes_during_the_push_keeps_it_a_draft(project, github):
    share(github, "a")
    project.next()
    assert project.killed(["Pushed"], "run", "--yes").code < 0
    project.takeover("tell", "a", "Use plain words")

    assert lane_states(project.next()) == {"a": "building"}

    assert github.pull(1).is_draft


def test_somebody_elses_draft_stays_one(project, github):
    request = submit(github)
    request.is_draft = True
    project.takeover("tell", "a", "Use plain words")

    project.run(code=3)

    assert request.is_draft


@pytest.mark.parametrize("why", ["down", "no drafts"])
def test_the_person_is_told_when_it_can_still_be_merged(project, github, why):
    request = submit(github)
    github.has_drafts = why != "no drafts"
    github.fail("down" if why == "down" else None)

    out = project.takeover("tell", "a", "Use plain words").out

    assert request.url in out and "can still be merged" in out
    github.fail(None)
    project.next()
    assert (request.is_draft, "Do not merge" in request.body) == (why == "down", True)
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    assert not request.is_draft and "Do not merge" not in request.body


def test_the_person_is_told_when_it_is_merged_already(project, github):
    request = submit(github)
    github.merge(1)

    assert f"{request.url} is merged already" in project.takeover("tell", "a", "Use plain words").out
