"""A run that watches does not go on with old settings."""

import pytest

from support.background import Background
from support.observing import worktrees
from support.project import start, wait_until

WATCH = ("run", "--watch", "--yes")


def test_it_follows_a_change_that_needs_no_consent_and_neither_a_half_typed_one_nor_another_branch(project):
    project.git("branch", "old")
    settings = {"checks": {"test": "test ! -e bad.txt"}, "extra": 'target = "main"'}
    start(project, run={"attempts": 1}, **settings)
    config = project.read("handoff.toml")
    run = project.spawn("takeover", *WATCH)
    wait_until((project.root / ".git/handoff/holder.json").exists)

    project.write("handoff.toml", f"{config}[run\n")
    project.log("held")
    wait_until(lambda: "not valid TOML" in run.output.read_text())
    assert project.calls() == []
    project.write("handoff.toml", config)
    wait_until(lambda: "held" in project.done() and not worktrees(project))

    project.git("switch", "-q", "old")  # which has no config
    project.log("bad")
    wait_until(lambda: "out of attempts" in run.output.read_text())
    project.git("switch", "-q", "main")

    project.configure(run={"reviewer": "person"}, **settings)
    project.log("for-a-person")
    wait_until(lambda: [job["role"] for job in project.status()["jobs"]] == ["reviewer"])
    assert (run.poll(), project.status()["agents"], project.landed()) == (None, ["builder"], ["held"])


@pytest.mark.parametrize(("test", "said"), [("test ! -e a.txt", "need your consent"), ("", "a weaker guard")])
def test_it_stops_for_a_new_command_or_a_lost_gate_and_calls_the_person(project, test, said):
    notify = {"notify": f"cat >> {project.shared}/called"}
    start(project, run=notify)

    with Background(project, *WATCH) as run:
        project.configure(checks={"test": test}, run=notify)
        project.log("a")
        result = run.wait()

    assert result.code == 3
    assert said in result.text and said in (project.shared / "called").read_text()
    assert project.landed() == []


@pytest.mark.usefixtures("as_the_person")
def test_a_gate_that_began_under_the_old_settings_lands_nothing(project, steps):
    stricter = (
        f"cd {project.root}; sed 's/^test = .*/test = \"false\"/' handoff.toml > ../new; cat ../new > handoff.toml"
    )
    start(project, "a", checks={"test": "true", "e2e": stricter})
    steps.approved()
    steps.release()

    assert "need your consent" in project.takeover(*WATCH, code=3).err
    assert project.landed() == []
