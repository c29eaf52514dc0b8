"""Which of a pull request's checks go to the builder, which to the person, and which to nobody."""

import pytest

from real_tools.team import briefs, needs, submit
from support.documents import lane_states

WAITING = "have it reviewed and merged"


def replying(result):
    """An agent that changes nothing after its first round."""
    return f"""
        def builder():
            if attempt == 1:
                return write("a.txt")
            return {{"todos": [{{"id": "T1", "result": "{result}", "note": "The title is not mine to change"}}]}}
    """


@pytest.mark.parametrize("latest", ["SUCCESS", None])
def test_only_the_latest_run_of_a_check_counts(project, github, latest):
    submit(github)
    for name in ("unit", "lint", "docs"):
        for conclusion in ("FAILURE", latest):
            github.check("handoff/a", name, conclusion)
        github.comment(1, "ann", "Again")  # so that the host lists the next two in the other order

    assert WAITING in needs(project.run(code=3))
    assert len(briefs(project)) == 1


def test_a_namesake_in_another_workflow_hides_no_failure(project, github):
    submit(github)
    github.check("handoff/a", "build", "FAILURE", "the server is broken", workflow="Server")
    github.check("handoff/a", "build", "SUCCESS", workflow="Docs")

    project.run(code=3)

    assert "the server is broken" in briefs(project)[1]


def test_an_old_failure_on_the_target_excuses_nothing(project, github):
    submit(github)
    github.check("main", "unit", "FAILURE")
    github.check("main", "unit", "SUCCESS")
    github.check("handoff/a", "unit", "FAILURE")

    project.run(code=3)

    assert len(briefs(project)) == 2


@pytest.mark.parametrize("ending", ["passes", "merged"])
def test_a_check_that_fails_again_after_its_round_goes_to_the_person(project, github, ending):
    request = submit(github)
    for _ in range(4):
        github.check("handoff/a", "title", "FAILURE")
        found = project.run(code=3)

    assert (lane_states(found), len(project.calls())) == ({"a": "submitted"}, 4)
    assert "title" in needs(found) and request.url in needs(found)
    assert "the check title" in project.takeover("status").text

    if ending == "passes":
        github.check("handoff/a", "title", "SUCCESS")
        assert "title" not in needs(project.run(code=3))
    github.merge(1, "squash")
    assert project.run()["finished"]


@pytest.mark.parametrize("result", ["done", "no_change", "blocked"])
def test_a_builder_that_changes_nothing_for_a_check_hands_it_to_the_person_at_once(project, github, result):
    first = submit(github, agent=replying(result)).head_commit
    github.check("handoff/a", "title", "FAILURE")

    found = project.run(code=3)

    assert (lane_states(found), found["questions"], github.tip("handoff/a")) == ({"a": "submitted"}, [], first)
    assert "the check title" in needs(found)
    assert [call["role"] for call in project.calls()] == ["builder", "reviewer", "builder"]

    github.check("main", "unit", "FAILURE")
    github.check("handoff/a", "unit", "FAILURE")
    github.push("main", {"mended.txt": ""})
    project.run(code=3)  # its approval still holds, so it can be brought up to date
    assert (github.show("handoff/a", "mended.txt"), len(project.calls())) == ("", 3)
    github.merge(1, "squash")
    assert project.run()["finished"]


@pytest.mark.parametrize("result", ["no_change", "blocked"])
def test_a_todo_stays_done_when_its_builder_cannot_mend_a_check_on_a_target_that_has_moved(project, github, result):
    submit(github, agent=replying(result))
    github.push("main", {"other.txt": ""})
    github.check("handoff/a", "title", "FAILURE")
    project.run(code=3)
    github.check("handoff/a", "title", "FAILURE")

    found = project.run(code=3)

    assert (lane_states(found), found["questions"], len(briefs(project))) == ({"a": "submitted"}, [], 2)
    assert "the check title" in needs(found)


@pytest.mark.parametrize(("conclusion", "attempts"), [("ACTION_REQUIRED", 3), ("STARTUP_FAILURE", 3), ("FAILURE", 1)])
def test_a_check_goes_straight_to_the_person_if_it_says_so_or_no_attempt_is_left(project, github, conclusion, attempts):
    submit(github, run={"attempts": attempts})
    github.check("handoff/a", "DCO", conclusion, workflow=None)

    found = project.run(code=3)

    assert (lane_states(found), len(briefs(project))) == ({"a": "submitted"}, 1)
    assert "the check DCO" in needs(found)


def test_a_check_that_was_mended_gets_another_try_when_later_work_breaks_it(project, github):
    submit(github, run={"attempts": 5})
    github.check("handoff/a", "unit", "FAILURE")
    project.run(code=3)
    github.check("handoff/a", "unit", "SUCCESS")
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    project.run(code=3)
    github.check("handoff/a", "unit", "FAILURE", "broken anew")

    project.run(code=3)

    assert "broken anew" in briefs(project)[3]


@pytest.mark.parametrize(("verdict", "rounds"), [("SUCCESS", 2), ("FAILURE", 1), (None, 2)])
def test_on_a_busy_target_the_latest_verdict_says_whose_fault_it_is(project, github, verdict, rounds):
    submit(github)
    github.check("handoff/a", "unit", "FAILURE")
    github.check("main", "unit", verdict)
    github.check(github.push("main", {"one.txt": ""}), "unit", "CANCELLED")
    github.check(github.push("main", {"two.txt": ""}), "unit", None)

    found = project.run(code=3)

    assert len(briefs(project)) == rounds
    assert ("fails on main too" in needs(found)) == (verdict == "FAILURE")


def test_a_token_that_cannot_read_check_runs_still_hears_reviews_and_statuses(project, github):
    submit(github)
    github.is_token_fine_grained = True
    github.page_size = 1
    github.check("main", "unit", "SUCCESS")
    github.check("handoff/a", "unit", "FAILURE")

    asked = needs(project.run(code=3))
    assert "gh auth login" in asked and "network" not in asked

    github.check("handoff/a", "ci", "FAILURE", "a status fails", kind="status")
    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    project.run(code=3)
    assert "Once more" in briefs(project)[1] and "a status fails" in briefs(project)[1]
