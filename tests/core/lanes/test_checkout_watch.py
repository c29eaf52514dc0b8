"""What changes outside a lane while its builder works is named, once, and never reverted."""

import pytest

from handoff_takeover.core.checks import baseline
from handoff_takeover.core.journal import events as e
from support.documents import told
from support.observing import files
from support.project import start, wait_until
from support.sloppy import COMMIT, WORK, begin


@pytest.mark.parametrize(("before", "after"), [("git switch -q main", "true"), ("true", "git branch -f main")])
def test_a_builders_own_commit_on_main_is_named_and_not_shown_as_green(project, steps, before, after):
    lane = begin(steps, extra='target = "main"')
    project.git("switch", "-qc", "mine")
    baseline.run(steps.takeover, steps.takeover.tip())
    assert steps.status()["health"] == "green"

    steps.take(lane, f"{before} && {WORK} && {COMMIT} Oops && {after}")

    status = steps.status()
    assert status["health"] != "green" and not status["finished"]
    assert project.git("log", "-1", "--format=%s", "main") == "Oops"
    assert project.git("rev-parse", "--short=7", "main") in told(status)


def with_a_stash_of_the_users(project, steps):
    start(project, "a", agent=None)
    project.write("README.md", "the user's idea\n")
    project.git("stash", "-q")
    return steps.start()


@pytest.mark.parametrize("command", ["git stash -q; git stash pop -q", "git stash drop -q", "git stash clear"])
def test_a_stash_of_the_users_that_vanishes_is_named_with_its_commit(project, steps, command):
    lane = with_a_stash_of_the_users(project, steps)
    entry = project.git("rev-parse", "stash")
    assert "stash" in steps.brief_of(lane)

    steps.take(lane, f"{WORK}; {command}")

    assert entry[:7] in told(steps.status())


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_a_builder_that_brings_its_own_stash_back_is_not_disturbed(project, steps, verb):
    lane = with_a_stash_of_the_users(project, steps)

    assert steps.take(lane, f"{WORK} && git stash -qu && git stash {verb} -q") is None

    assert told(steps.status()).strip() == "" and files(project, lane.head) == {"a.txt"}


@pytest.mark.parametrize("where", ["true", "git switch -qc feature", "git switch -q --detach"])
def test_work_that_the_builder_left_in_the_stash_is_named(steps, where):
    lane = begin(steps, run={"attempts": 1})

    steps.take(lane, f"{where} && echo precious > b.txt && git stash -qu && {WORK}")

    assert "left work in the stash" in told(steps.status())


def test_one_commit_by_the_user_while_four_agents_work_gives_at_most_one_warning(project):
    agent = "def builder(): wait_for('go'); write(f'{topic}.txt')"
    start(project, *"abcd", agent=agent, checks={})
    run = project.spawn("takeover", "run", "--yes")
    wait_until(lambda: len(project.calls("builder")) == 4)
    project.write("README.md", "the user's edit\n")
    project.git("commit", "-qam", "Mine")
    (project.shared / "go").touch()

    assert run.wait(60) == 0
    assert len(project.status()["problems"]) <= 1
    assert run.output.read_text().count("checkout") <= 1, run.output.read_text()


def test_a_commit_of_an_earlier_edit_gives_one_warning_however_many_builders_work_by_hand(project, steps):
    start(project, *"abc", agent=None)
    project.write("README.md", "the user's edit\n")
    lanes = [steps.start(topic) for topic in "abc"]
    project.git("commit", "-qam", "Mine")

    for lane in lanes:
        assert steps.take(lane, f"touch {lane.topic}.txt") is None

    assert len(steps.status()["problems"]) == 1
    assert sum(isinstance(event, e.CheckoutChanged) for event in steps.ws.state.history) == 1
