"""The merge queue: few gate runs, the right lane blamed, and nobody waiting for it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.landings import prepared
from support.project import start
from support.steps import Steps

SIXTEEN = [f"t{number:02}" for number in range(16)]


def noting(project, verdict, note="$(echo *.txt)"):
    """A check that notes each of its runs."""
    return f'echo "{note}" >> {project.shared}/gates; {verdict}'


def runs(project):
    return (project.shared / "gates").read_text().splitlines()


def reasons(document):
    return {lane["topic"]: lane["reason"] for lane in document["lanes"] if lane["state"] != "closed"}


def approve_sixteen(project):
    """The gate fails with the lane that the file `bad` names."""
    (project.shared / "bad").write_text("none")
    start(project, *SIXTEEN, checks={"e2e": noting(project, f"test ! -e $(cat {project.shared}/bad).txt")})
    with Steps(project) as steps:
        for topic in SIXTEEN:
            steps.approved(topic)


def test_sixteen_good_lanes_need_one_gate_run(tmp_path):
    project = prepared(tmp_path, approve_sixteen)

    assert project.next(code=0)["finished"]

    assert runs(project) == [" ".join(f"{topic}.txt" for topic in SIXTEEN)]
    assert sorted(project.landed()) == project.done() == SIXTEEN
    assert project.git("rev-list", "--count", "--first-parent", "--merges", "main") == "16"


@pytest.mark.parametrize("bad", [SIXTEEN[0], SIXTEEN[-1]], ids=["first", "last"])
def test_one_bad_lane_among_sixteen_is_found_in_at_most_ten_gate_runs(tmp_path, bad):
    project = prepared(tmp_path, approve_sixteen)
    (project.shared / "bad").write_text(bad)

    with Steps(project) as steps:
        steps.land_all()
        found = reasons(steps.status())

    assert len(runs(project)) <= 10
    assert sorted(project.landed()) == [topic for topic in SIXTEEN if topic != bad]
    assert list(found) == [bad]
    assert "fails alone" in found[bad]


def test_failing_alone_is_told_from_failing_together_and_the_partner_is_named(project):
    verdict = "echo the evidence; test ! -e d.txt && ! test -e a.txt -a -e c.txt"
    start(
        project, *"abcd", checks={"e2e": noting(project, verdict, "topic=$HANDOFF_TOPIC")}, run={"reviewer": "person"}
    )
    with ThreadPoolExecutor(4) as pool:  # reviews that come at the same time all count
        list(pool.map(lambda job: project.command(*job["then"], "--approve", code=0), project.run(code=3)["jobs"]))

    found = project.next()

    winner, loser = "ac" if "a" in project.landed() else "ca"
    assert set(project.landed()) == {winner, "b"}
    assert f"passes alone, but fails together with {winner}:" in reasons(found)[loser]
    assert "fails alone" in reasons(found)["d"]
    jobs = {job["topic"]: job for job in found["jobs"]}
    assert "\nthe evidence\n" in Path(jobs["d"]["brief"]).read_text()
    assert Path(jobs[loser]["cwd"], f"{winner}.txt").exists()
    assert set(runs(project)) == {"topic="}


def test_a_lane_is_not_blamed_for_an_e2e_that_fails_without_it(project, steps):
    start(project, "a", checks={"e2e": "test ! -e broken"}, run={"attempts": 1, "wait": 0})
    steps.approved()
    steps.release()
    project.write("broken", "")
    project.commit()

    assert "main is red" in reasons(project.next(code=3))["a"]

    (project.root / "broken").unlink()
    project.commit()
    assert project.next(code=0)["finished"]


def test_a_lane_may_not_break_the_todo_check_of_another_in_its_candidate(project, steps):
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test ! -e b.txt`\n")
    start(project, "b")
    for topic in "ab":
        steps.approved(topic)

    steps.land_all()

    assert project.landed() == ["a"]
    assert ["fails together with a" in reason for reason in reasons(steps.status()).values()] == [True]


def test_builders_and_reviewers_keep_working_during_the_gate(project):
    gate = f"cd {project.shared}; touch gating; until test -e reviewed; do sleep 0.02; done"
    agent = """
        def builder():
            if topic == "slow":
                wait_for("gating")
            write(f"{topic}.txt")

        def reviewer():
            if topic == "slow":
                signal("reviewed")
            return APPROVE
    """
    start(project, "quick", "slow", agent=agent, checks={"e2e": gate, "timeout": 60}, run={"attempts": 1})

    assert project.run()["finished"]

    assert project.landed() == ["quick", "slow"]
    assert "flaky" not in project.takeover("report").out
