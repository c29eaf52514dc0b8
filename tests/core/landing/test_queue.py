"""The merge queue: few gate runs, the right lane blamed, and nobody waiting for it."""

from pathlib import Path

import pytest

from support.observing import start

SIXTEEN = [f"t{number:02}" for number in range(16)]


def noting(project, name, verdict="true", note="$(echo *.txt)"):
    """A check that notes each of its runs in the file `name`."""
    return f'echo "{note}" >> {project.shared}/{name}; {verdict}'


def runs(project, name):
    return (project.shared / name).read_text().splitlines()


def approve_all(project, topics, checks, **run):
    """Every lane is approved, and none has been through the gate."""
    project.configure(checks=checks, run={"reviewer": "person", **run})
    for topic in topics:
        project.log(topic)
    project.commit()
    reviews = [project.spawn(*job["then"], "--approve") for job in project.run(code=3)["jobs"]]
    assert [review.wait() for review in reviews] == [0] * len(topics)


def reasons(document):
    return {lane["topic"]: lane["reason"] for lane in document["lanes"] if lane["state"] != "closed"}


def test_sixteen_good_lanes_need_one_gate_run(project):
    approve_all(project, SIXTEEN, {"e2e": noting(project, "gates")})

    assert project.next(code=0)["finished"]

    assert runs(project, "gates") == [" ".join(f"{topic}.txt" for topic in SIXTEEN)]
    assert sorted(project.landed()) == project.done() == SIXTEEN
    assert project.git("rev-list", "--count", "--first-parent", "--merges", "main") == "16"


@pytest.mark.parametrize("position", [0, -1], ids=["first", "last"])
def test_one_bad_lane_among_sixteen_is_found_in_at_most_ten_gate_runs(project, position):
    approve_all(project, SIXTEEN, {"e2e": noting(project, "gates", f"test ! -e $(cat {project.shared}/bad).txt")})
    bad = list(project.lanes())[position]  # lanes open in parallel, so their order is not that of their names
    (project.shared / "bad").write_text(bad)

    found = reasons(project.next())

    assert len(runs(project, "gates")) <= 10
    assert sorted(project.landed()) == [topic for topic in SIXTEEN if topic != bad]
    assert list(found) == [bad]
    assert "fails alone" in found[bad]


def test_failing_alone_is_told_from_failing_together_and_the_partner_is_named(project):
    verdict = "echo the evidence; test ! -e d.txt && ! test -e a.txt -a -e c.txt"
    approve_all(project, "abcd", {"e2e": noting(project, "gates", verdict, "topic=$HANDOFF_TOPIC")})

    found = project.next()

    winner, loser = "ac" if "a" in project.landed() else "ca"
    assert set(project.landed()) == {winner, "b"}
    assert f"passes alone, but fails together with {winner}:" in reasons(found)[loser]
    assert "fails alone" in reasons(found)["d"]
    jobs = {job["topic"]: job for job in found["jobs"]}
    assert "\nthe evidence\n" in Path(jobs["d"]["brief"]).read_text()
    assert Path(jobs[loser]["cwd"], f"{winner}.txt").exists()
    assert set(runs(project, "gates")) == {"topic="}


def test_a_lane_is_not_blamed_for_an_e2e_that_fails_without_it(project):
    approve_all(project, "a", {"e2e": "test ! -e broken"}, attempts=1)
    project.write("broken", "")
    project.commit()

    found = project.next(code=3)
    assert "main is red" in reasons(found)["a"]

    (project.root / "broken").unlink()
    project.commit()
    assert project.next(code=0)["finished"]


def test_a_lane_may_not_break_the_todo_check_of_another_in_its_candidate(project):
    project.configure(run={"reviewer": "person"})
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - check: `test ! -e b.txt`\n")
    project.log("b")
    project.commit()
    for job in project.run(code=3)["jobs"]:
        project.command(*job["then"], "--approve", code=0)

    found = project.next(code=None)

    assert project.landed() == ["a"]
    assert ["fails together with a" in reason for reason in reasons(found).values()] == [True]


def test_builders_and_reviewers_keep_working_during_the_gate(project):
    gate = f"cd {project.shared}; touch gating; until test -e reviewed; do sleep 0.02; done"
    project.configure(
        """
        def builder():
            if topic == "slow":
                wait_for("gating")
            write(f"{topic}.txt")

        def reviewer():
            if topic == "slow":
                signal("reviewed")
            return APPROVE
        """,
        checks={"e2e": gate, "timeout": 60},
        run={"attempts": 1},
    )
    project.log("quick")
    project.log("slow")
    project.commit()

    assert project.run()["finished"]

    assert project.landed() == ["quick", "slow"]
    assert "flaky" not in project.takeover("report").out


def test_the_baseline_is_repeated_after_a_failure_a_commit_or_a_new_command(project):
    broken = project.shared / "broken"
    broken.touch()
    test = noting(project, "tests", f"test ! -e {broken}")
    project.configure(None, checks={"test": test})
    project.log("a")
    project.commit()

    project.next(code=1)
    broken.unlink()
    project.next()
    assert len(runs(project, "tests")) == 2

    project.log("b")
    assert len(project.next()["jobs"]) == 2
    assert len(runs(project, "tests")) == 2

    project.log("c")
    project.commit()  # a log can turn a formatter red
    project.next()
    assert len(runs(project, "tests")) == 3

    project.configure(None, checks={"test": f"{test} -a 1"})
    project.log("d")
    project.next()
    assert len(runs(project, "tests")) == 4


def test_a_new_setup_needs_a_new_baseline(project):
    test = f"echo ran >> {project.shared}/runs"
    start(project, "a", agent=None, checks={"test": test})
    project.next()
    project.configure(None, checks={"setup": "true", "test": test})
    project.log("b")
    project.next()
    assert (project.shared / "runs").read_text() == "ran\nran\n"
