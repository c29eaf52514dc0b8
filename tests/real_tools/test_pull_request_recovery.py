"""An outage or a kill loses nothing, costs no attempt, and never opens a second pull request."""

import json
import os
import signal

import pytest

from real_tools.team import briefs, said, share, submit
from support.documents import lane_states

RUN = ("run", "--yes")
# The stories in tests/promises/ have the other kinds of event.
KILLED_AROUND = ["Pushed", "Submitting", "Submitted", "Merged", "Unstalled"]
FAULTS = {"down": "check the network", "login": "gh auth login", "rate": "when that limit has reset"}


def two_rounds(project, github, do):
    """A pull request that is sent back once, and then merged."""
    share(github, "a", run={"attempts": 2})
    do("next", "--yes", code=3)
    do(*RUN, code=3)
    github.comment(1, "ann", "I agree")
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    github.check("handoff/a", "unit", "FAILURE", log="expected 2 carts")
    do(*RUN, code=3)
    github.merge(1, "rebase", delete_branch=True)
    do(*RUN, code=0)

    assert (len(github.pulls), github.branches(), project.lanes()["a"]["state"]) == (1, ["main"], "closed")
    assert github.show("main", "a.txt") == "round 1\nround 2\n"
    assert github.show("main", "docs/handoffs/done/a/log.md").count("kind=results") == 1
    _, brief = briefs(project)
    assert all(words in brief for words in ("I agree", "Once more", "expected 2 carts"))


def test_a_kill_around_each_event(project, github, set_waits):
    kills, points = project.shared / "kills", []

    def through_kills(*args, code):
        kills.write_text("")
        while (result := project.killed(KILLED_AROUND, *args)).code == -signal.SIGKILL:
            continue
        assert result.code == code, f"{result.text}\nkilled at:\n{kills.read_text()}"
        points.extend(line.split() for line in kills.read_text().splitlines())

    two_rounds(project, github, through_kills)
    # Only a run that goes on tries the remote again. Each of these finds it away at first, and is killed on its return.
    project.git("config", "remote.origin.uploadpack", f"rm {project.shared}/away 2>/dev/null || git upload-pack")
    for _ in range(2):
        (project.shared / "away").touch()
        assert project.killed(["Unstalled"], *RUN, "--watch").code == -signal.SIGKILL
    through = [line.split() for line in kills.read_text().splitlines()]

    assert project.run()["needs"] == []
    for moment in ("before", "after"):
        assert set(KILLED_AROUND) <= {kind for point in points + through if point[0] == moment for kind in point}


def test_a_kill_around_each_request_and_each_push(project, github):
    seen = set()

    def kill_once(event, moment):
        """The same request counts as new once the branch or its pull request has changed."""
        point = (moment, repr(event), github.tip("handoff/a"), *(pull.state for pull in github.pulls))
        if point in seen:
            return None
        seen.add(point)
        os.kill(json.loads(project.read(".git/handoff/holder.json"))["pid"], signal.SIGKILL)
        return github.DROP

    def through_kills(*args, code):
        while (result := project.takeover(*args, code=None)).code == -signal.SIGKILL:
            continue
        assert result.code == code, result.text

    github.on_request = github.on_push = kill_once
    two_rounds(project, github, through_kills)

    for what in ("createPullRequest", "updatePullRequest", "/logs", "Push("):
        assert {moment for moment, event, *_ in seen if what in event} == {"before", "after"}


def test_a_reply_that_is_lost_after_the_host_has_acted_does_no_harm(project, github):
    github.on_request = lambda request, moment: request.writes and moment == "after" and github.DROP
    github.on_push = lambda push, moment: moment == "after" and github.DROP

    two_rounds(project, github, project.takeover)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_outage_at_any_stage_only_makes_the_run_wait(project, github, fault):
    def wait_it_out():
        github.fail(fault)
        assert FAULTS[fault] in said(project.run(code=3))
        github.fail(None)

    share(github, "a", run={"attempts": 1})
    wait_it_out()
    assert (project.calls(), github.branches()) == ([], ["main"])
    project.next()
    wait_it_out()
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    github.merge(1)
    wait_it_out()

    assert project.run()["finished"]
    assert (len(briefs(project)), len(github.pulls)) == (1, 1)


@pytest.mark.parametrize("request_for", ["/logs", "/permission", "updatePullRequest"])
def test_an_outage_in_the_middle_of_a_round_loses_no_words(project, github, request_for):
    submit(github)
    github.people["bob"] = "write"
    github.comment(1, "bob", "I agree")
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    github.check("handoff/a", "unit", "FAILURE", log="expected 2 carts")
    github.edit(1, body="An old body")
    github.on_request = lambda request, moment: request_for in repr(request) and github.fail("rate")
    assert FAULTS["rate"] in said(project.run(code=3))
    github.on_request = None
    github.fail(None)

    assert lane_states(project.run(code=3)) == {"a": "submitted"}

    _, brief = briefs(project)
    assert all(words in brief for words in ("I agree", "Once more", "expected 2 carts"))
    assert "Handoff: a" in github.pull(1).body


@pytest.mark.parametrize("ending", ["merge", "close"])
def test_a_pull_request_that_ends_before_we_hear_of_it_is_not_opened_again(project, github, ending):
    share(github, "a")
    assert project.killed(["Submitted"], *RUN).code == -signal.SIGKILL
    getattr(github, ending)(1, delete_branch=True)

    found = project.run(code=None)

    assert lane_states(found) == {"a": "closed" if ending == "merge" else "abandoned"}
    assert (len(github.pulls), github.branches()) == (1, ["main"])


def test_a_push_that_the_remote_refuses_waits_and_says_why(project, github):
    share(github, "a")
    github.protected.add("handoff/a")
    assert "could not be pushed" in said(project.run(code=3))
    assert project.calls() == []

    github.protected.remove("handoff/a")

    assert lane_states(project.run(code=3)) == {"a": "submitted"}


def test_a_push_that_we_never_heard_of_is_still_ours_after_abandon_and_retry(project, github):
    share(github, "a")
    project.next()
    assert project.killed(["Pushed"], *RUN).code == -signal.SIGKILL
    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    assert lane_states(project.run(code=3)) == {"a": "submitted"}
