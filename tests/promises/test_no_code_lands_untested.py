"""No code lands untested by accident.

If `test` is not set, a lane that changes more than prose waits for the person's own `takeover review --approve`.
"""

from support.project import start
from support.proving import ADD_DOUBLE, builder_of, calculator
from support.steps import write

UNSET = {"test": None}


def test_with_test_unset_prose_lands_and_code_waits_for_the_person_and_for_no_agent(project):
    project.log("code", "### Todos\n- [ ] T1 Write it\n  - check: `test -e a.txt`\n")
    agent = "def builder(): write('a.txt' if topic == 'code' else 'docs/guide.md')"
    start(project, "prose", agent=agent, checks=UNSET | {"e2e": "true"})

    found = project.run(code=3)

    (job,) = found["jobs"]
    assert job["for_person"] and project.landed() == ["prose"]
    assert "takeover review code --approve" in found["needs"][0]["hint"]
    assert project.takeover("status").text.count("takeover review code") == 1
    for agent in ({"env": {"HANDOFF_ROLE": "reviewer"}}, {"cwd": job["cwd"]}):
        assert "may not run" in project.takeover("review", "code", "--approve", code=2, **agent).err, agent
    project.takeover("retry", "code", code=None)
    project.run(code=3)

    project.takeover("review", "code", "--approve")

    assert project.run()["finished"]
    assert [call["topic"] for call in project.calls("reviewer")] == ["prose"]


def test_an_agents_review_is_enough_in_a_project_that_says_it_has_no_tests(project):
    start(project, "a", agent="def builder(): write('a.py')", checks={"test": ""})

    assert project.run()["finished"]


def test_a_lane_follows_test_as_it_is_taken_out_and_set_again(project, steps):
    start(project, "a")
    steps.review(steps.in_review("a", {"a.txt": "done\n"}))
    steps.release()

    project.configure(checks=UNSET)
    assert "no `test` is set" in project.run(code=3)["needs"][0]["message"]
    assert (project.landed(), project.calls("reviewer")) == ([], [])

    project.configure(checks={"test": "true"})
    assert project.run()["finished"] and len(project.calls("reviewer")) == 1


def test_a_lane_cannot_land_commands_that_the_gate_has_not_run(project, steps):
    start(project, run={"attempts": 1})
    config = project.read("handoff.toml")
    cases = {
        "another-test": ("test", config.replace('test = "true"', 'test = "false"')),
        "a-new-e2e": ("e2e", config.replace("[checks]", '[checks]\ne2e = "false"')),
        "a-new-setup": ("setup", config.replace("[checks]", '[checks]\nsetup = "false"')),
        "no-config": ("test", None),
    }
    for topic, (_, changed) in cases.items():
        lane = steps.start(topic)
        write(lane, {"handoff.toml": changed})
        steps.verify(lane)
    steps.release()

    reasons = {lane["topic"]: lane["reason"] for lane in project.run(code=1)["lanes"]}

    for topic, (name, _) in cases.items():
        assert f"changes `{name}` in handoff.toml" in reasons[topic], topic
    assert (project.landed(), project.calls("reviewer")) == ([], [])


def test_a_lane_may_change_other_settings_while_the_person_changes_a_command(project, steps):
    start(project, "a")
    config = project.read("handoff.toml")
    steps.review(steps.in_review("a", {"handoff.toml": f"{config}[messages]\n"}))
    steps.release()

    project.write("handoff.toml", config.replace('test = "true"', 'test = "true # new"'))
    project.commit()

    assert project.run()["finished"]


def test_code_with_neither_a_test_nor_a_reason_goes_back_once_and_then_waits_for_the_person(project):
    calculator(project, agent=builder_of(ADD_DOUBLE), proof=None)

    waiting = project.run(code=3)

    assert [call["role"] for call in project.calls()] == ["builder", "builder"]
    assert "no test needs its code" in waiting["needs"][0]["message"]
    project.takeover("review", "a", "--approve", env={"HANDOFF_ROLE": "reviewer"}, code=2)
    project.takeover("review", "a", "--approve")
    assert (project.run()["finished"], project.landed()) == (True, ["a"])
