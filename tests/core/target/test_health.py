"""Green and red are said only of the very commit that was tested, with today's commands."""

import pytest

from handoff_takeover.core.checks import baseline
from support.landings import prepared
from support.library import look
from support.meddling import pull_rebase
from support.project import start

NOT_BAD = {"test": "test ! -e bad"}


def land_on_a_mended_target(project):
    project.write("bad", "")
    project.git("tag", "red", project.commit())
    project.git("rm", "-q", "bad")
    start(project, "a", checks=NOT_BAD)
    project.git("tag", "before")
    project.run()


@pytest.mark.parametrize("how", ["reset", "pull", "commit", "amend", "new command"])
def test_green_is_said_only_of_the_code_at_the_tip(tmp_path, how):
    project = prepared(tmp_path, land_on_a_mended_target)
    assert look(project)["health"] == "green"
    if how == "reset":
        project.sh("git checkout red -- bad; git reset -q --hard $(git commit-tree -p red -mOld $(git write-tree))")
    elif how == "pull":
        pull_rebase(project, "before", "bad")
    elif how == "new command":
        project.configure(checks={"test": "false"})
    else:
        project.sh(f"touch bad; git add bad; git commit -qm Bad {'--amend' if how == 'amend' else ''}")

    assert look(project)["health"] != "green"
    if how == "commit":  # the commands show that same field, so one case will do for them
        assert "green" not in project.takeover("status").text
        assert project.run(code=None)["health"] != "green"


def test_red_is_not_said_of_a_tip_that_has_been_mended(project):
    start(project, "a", checks=NOT_BAD)
    project.sh("touch bad; git add bad; git commit -qm Bad")
    project.takeover("run", "--yes", code=1)
    assert look(project)["health"] == "red"

    project.git("reset", "-q", "--hard", "HEAD^")

    assert look(project)["health"] != "red"
    assert project.next()["health"] == "green"


def test_the_baseline_is_repeated_after_a_failure_or_a_commit(project):
    broken = project.shared / "broken"
    broken.touch()
    runs = project.shared / "runs"
    start(project, "a", agent=None, checks={"test": f"echo ran >> {runs}; test ! -e {broken}"})

    project.next(code=1)
    broken.unlink()
    project.next()
    assert runs.read_text().count("ran") == 2

    project.log("b")
    assert len(project.next()["jobs"]) == 2
    assert runs.read_text().count("ran") == 2

    project.log("c")
    project.commit()  # a log can turn a formatter red
    project.next()
    assert runs.read_text().count("ran") == 3


@pytest.mark.parametrize("checks", [{"test": "true && true"}, {"test": "true", "setup": "true"}], ids=["test", "setup"])
def test_a_new_command_needs_a_new_baseline(project, steps, checks):
    start(project, "a", checks={"test": "true"})
    tip = steps.takeover.tip()
    baseline.run(steps.takeover, tip)
    steps.release()
    assert steps.ws.health.has_baseline(tip)
    steps.release()

    project.configure(checks=checks)

    assert not steps.ws.health.has_baseline(tip)
