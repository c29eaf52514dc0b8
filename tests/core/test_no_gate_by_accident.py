"""Nothing lands untested unless the user has said so, and a run that watches does not go on with old settings."""

import pytest

from support.history import status
from support.observing import start
from support.project import wait_until

UNSET = {"test": None}


def watch(project):
    run = project.spawn("takeover", "run", "--watch", "--yes")
    wait_until(lambda: "first" in project.done())
    return run


def test_with_test_unset_code_waits_for_the_person_and_no_reviewer_is_paid(project):
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test -e a.txt`\n")
    start(project, checks=UNSET | {"e2e": "true"})

    found = project.run(code=3)

    assert "takeover review a --approve" in found["needs"][0]["hint"]
    assert [job["for_person"] for job in found["jobs"]] == [True]
    assert project.takeover("status").text.count("takeover review a") == 1
    project.takeover("retry", "a", code=None)
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    assert project.run()["finished"] and project.calls("reviewer") == []


@pytest.mark.parametrize("who", ["a reviewer", "a subagent in the lane"])
def test_no_agent_can_give_that_approval(project, who):
    start(project, "a", checks=UNSET)
    [job] = project.run(code=3)["jobs"]
    where = {"env": {"HANDOFF_ROLE": "reviewer"}} if who == "a reviewer" else {"cwd": job["cwd"]}

    assert "may not run" in project.takeover("review", "a", "--approve", code=2, **where).err


@pytest.mark.parametrize(("test", "path"), [("", "a.py"), (None, "docs/guide.md")], ids=["no tests", "only prose"])
def test_an_agents_review_is_enough_where_no_test_is_missing(project, test, path):
    start(project, "a", agent=f"def builder(): write({path!r})", checks={"test": test})

    assert project.run()["finished"]


def test_setting_test_afterwards_has_the_waiting_lane_tested_and_reviewed(project):
    start(project, "a", checks=UNSET)
    project.run(code=3)

    project.configure(checks={"test": "true"})

    assert project.run()["finished"] and len(project.calls("reviewer")) == 1


def test_an_agents_approval_does_not_outlive_the_test_command(project):
    start(project, "a")
    mine = project.write("a.txt", "in the way\n")
    assert project.run(code=3)["lanes"][0]["state"] == "approved"
    mine.unlink()

    project.configure(checks=UNSET)

    assert "no `test` is set" in project.run(code=3)["needs"][0]["message"]
    assert project.landed() == []


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("sed -i 's/^test = .*/test = \"false\"/' handoff.toml", "test"),
        ("sed -i '/^test = /a e2e = \"false\"' handoff.toml", "e2e"),
        ("sed -i '/^test = /a setup = \"false\"' handoff.toml", "setup"),
        ("rm handoff.toml", "test"),
    ],
    ids=["another test", "a new e2e", "a new setup", "no config"],
)
def test_a_lane_cannot_land_commands_that_the_gate_has_not_run(project, script, name):
    start(project, "a", agent=f"def builder(): sh({script!r})", checks={"test": "true"}, run={"attempts": 1})

    found = project.run(code=1)

    assert f"changes `{name}` in handoff.toml" in found["lanes"][0]["reason"]
    assert (project.landed(), project.calls("reviewer")) == ([], [])


def test_a_lane_may_change_other_settings_while_the_person_changes_a_command(project):
    agent = "def builder(): sh('echo [messages] >> handoff.toml')"
    start(project, "a", agent=agent, checks={"test": "true"}, run={"reviewer": "person"})
    project.run(code=3)
    project.write("handoff.toml", project.read("handoff.toml").replace('test = "true"', 'test = "true # new"'))
    project.commit()
    project.takeover("review", "a", "--approve")

    assert project.run()["finished"]


def test_a_run_that_watches_follows_a_change_that_needs_no_consent(project):
    start(project, "first")
    run = watch(project)

    project.configure(run={"reviewer": "person"})
    project.log("second")

    wait_until(lambda: [job["role"] for job in status(project)["jobs"]] == ["reviewer"])
    assert (run.poll(), status(project)["agents"], project.landed()) == (None, ["builder"], ["first"])


@pytest.mark.parametrize(("test", "said"), [("test ! -e second.txt", "need your consent"), ("", "was taken out")])
def test_a_run_that_watches_stops_for_a_new_command_or_a_lost_gate_and_calls_the_person(project, test, said):
    notify = {"notify": f"cat >> {project.shared}/called"}
    start(project, "first", run=notify)
    run = watch(project)

    project.configure(checks={"test": test}, run=notify)
    project.log("second")

    assert run.wait(60) == 3
    assert said in run.output.read_text() and said in (project.shared / "called").read_text()
    assert project.landed() == ["first"]


def test_a_gate_that_began_under_the_old_settings_lands_nothing(project):
    stricter = (
        f"cd {project.root}; sed 's/^test = .*/test = \"false\"/' handoff.toml > ../new; cat ../new > handoff.toml"
    )
    start(project, "a", checks={"test": "true", "e2e": stricter})

    assert "need your consent" in project.takeover("run", "--watch", "--yes", code=3).err
    assert project.landed() == []


def test_a_half_typed_config_holds_the_work_until_it_is_mended(project):
    start(project, "first")
    run = watch(project)
    config = project.read("handoff.toml")

    project.write("handoff.toml", f"{config}[run\n")
    project.log("second")
    wait_until(lambda: "not valid TOML" in run.output.read_text())
    assert project.calls(topic="second") == []
    project.write("handoff.toml", config)

    wait_until(lambda: "second" in project.done())


def test_checking_out_a_branch_without_the_config_is_no_change_of_settings(project):
    project.git("branch", "old")
    start(project, "first", checks={"test": "test ! -e bad.txt"}, run={"attempts": 1}, extra='target = "main"')
    run = watch(project)

    project.git("switch", "-q", "old")
    project.log("bad")

    wait_until(lambda: "out of attempts" in run.output.read_text())
    assert (run.poll(), project.landed()) == (None, ["first"])
