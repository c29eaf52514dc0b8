"""A reset or a pull that comes while a takeover is under way, or that takes the only copy of a log."""

import pytest

from support.documents import lane_states, topic_statuses
from support.landings import approve_a, prepared
from support.library import look, undo
from support.meddling import kill_after, pull_rebase
from support.observing import builders, journal, rev
from support.project import start


@pytest.mark.usefixtures("as_the_person")
def test_a_reset_while_the_dependent_is_being_built_is_noticed_by_the_live_run(project):
    project.log("b", depends_on=["a"])
    # Closing `a` holds the index of the checkout, so the reset waits for that to be over.
    closed = f"grep -q 'event.:.written' {journal(project)}"
    reset = f"until {closed}; do sleep 0.05; done; git -C {project.root} reset -q --hard before"
    start(project, "a", agent=f"def builder(): write(f'{{topic}}.txt'); topic == 'b' and sh({reset!r})")
    project.git("tag", "before")

    found = project.run(code=3)

    assert rev(project) == rev(project, "before")
    assert found["lanes"][0]["state"] == "missing"


@pytest.mark.parametrize("moment", ["Landed", "Logged", "Closing"])
def test_a_kill_a_reset_and_a_rerun_do_not_close_the_topic(tmp_path, moment):
    project = prepared(tmp_path, approve_a)
    before = rev(project)
    kill_after(project, moment)
    project.git("reset", "-q", "--hard", before)

    project.run(code=3)

    assert (rev(project), project.done()) == (before, [])
    project.log("b", depends_on=["a"])
    found = look(project)
    assert not found["finished"] and lane_states(found) == {"a": "missing"}
    assert "takeover retry a" in " ".join(need["hint"] for need in found["needs"] if need["topic"] == "a")
    assert topic_statuses(found) == {"a": "held", "b": "waiting"}
    assert builders(project) == []


def test_a_kill_a_pull_and_a_rerun_land_nothing_twice(tmp_path):
    project = prepared(tmp_path, approve_a)
    before = rev(project)
    project.killed(["Landed"], "run", "--yes", code=-9)
    assert project.landed() == ["a"]
    pull_rebase(project, before)

    assert project.run()["finished"]

    assert (project.done(), project.calls(), project.landed()) == (["a"], [], [])


def land_an_untracked_log(project):
    start(project)
    project.git("tag", "before")
    project.log("a")
    project.run()


@pytest.fixture
def landed(tmp_path):
    """Our closing commit is the only one that holds the log of `a`."""
    return prepared(tmp_path, land_an_untracked_log)


def test_a_reset_that_takes_the_only_copy_of_a_log_names_the_commit_that_holds_it(landed):
    holder = rev(landed)
    landed.git("reset", "-q", "--hard", "before")
    assert not list(landed.root.glob("docs/handoffs/**/log.md"))

    for command in ["status"], ["plan"], ["run", "--yes"]:
        said = landed.takeover(*command, code=None).text
        assert holder[:7] in said and " a" in said, command

    assert rev(landed) == rev(landed, "before")


def test_a_reset_that_takes_the_only_copy_of_a_reopened_log_names_its_commit_too(landed):
    undo(landed, "a")
    holder = rev(landed)
    landed.git("reset", "-q", "--hard", "before")

    assert f"its log is gone; the commit {holder[:12]} holds it" in landed.takeover("status", code=None).text


def test_retry_of_a_topic_whose_log_a_reset_took_builds_it_or_says_where_the_log_is(landed):
    holder = rev(landed)
    landed.git("reset", "-q", "--hard", "before")

    landed.takeover("retry", "a", code=None)

    said = landed.takeover("run", "--yes", code=None).text
    assert landed.done() == ["a"] or holder[:7] in said


def test_a_log_that_is_restored_as_the_warning_says_is_committed_again(landed):
    landed.git("reset", "-q", "--hard", "HEAD^")
    [warning] = look(landed)["problems"]
    landed.sh(warning["hint"].split("`")[1])

    assert landed.run()["problems"] == []

    assert landed.git("ls-files", "docs") == "docs/handoffs/done/a/log.md"


def test_a_log_that_is_restored_after_its_topic_was_abandoned_is_not_done_and_can_be_retried(landed):
    holder = rev(landed)
    landed.git("reset", "-q", "--hard", "before")
    landed.takeover("abandon", "a")
    landed.git("restore", f"--source={holder}", "docs/handoffs/done/a")
    assert topic_statuses(landed.handoff("list", "--all", "--json").json) == {"a": "held"}

    landed.takeover("retry", "a")

    assert landed.run()["finished"] and landed.landed() == ["a"]
