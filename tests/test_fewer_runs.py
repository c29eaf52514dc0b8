"""One run of `test` for a topic, and the gate beside the review. Neither may let untested code land."""

import json
import os
import time

import pytest

from support.observing import start
from support.project import wait_until


def noting(project, name, then="true", note="$(echo *.txt)"):
    return f'echo "{note}" >> {project.shared}/{name}; {then}'


def runs(project, name):
    path = project.shared / name
    return path.read_text().splitlines() if path.exists() else []


def test_a_chain_needs_the_baseline_and_one_run_for_each_topic(project):
    project.configure(checks={"test": noting(project, "tests"), "e2e": noting(project, "e2e")})
    for topic, needs in (("a", ""), ("b", "a"), ("c", "b")):
        project.log(topic, depends_on=needs)
    project.commit()

    project.run()

    assert runs(project, "tests") == ["*.txt", "a.txt", "a.txt b.txt", "a.txt b.txt c.txt"]
    assert runs(project, "e2e") == runs(project, "tests")[1:]
    ran = project.takeover("report", "--json").json["lanes"][0]["we_ran"]
    assert all(os.path.exists(each["output"]) for each in ran) and len(ran) == 2


def test_a_lane_is_tested_with_what_has_landed_since_it_began(project):
    agent = f"""
    def builder():
        write("a.txt")
        sh("cd {project.root} && touch theirs.txt && git add theirs.txt && git commit -qm Theirs")
    """
    start(project, "a", agent=agent, checks={"test": noting(project, "tests")})

    project.run()

    assert runs(project, "tests") == ["*.txt", "a.txt theirs.txt"]


@pytest.mark.parametrize("place", ["config", "a tracked file", "a copied file"])
def test_a_project_that_mentions_the_topics_variable_keeps_both_runs(project, place):
    script = noting(project, "tests", note="topic=$HANDOFF_TOPIC")
    project.write("check.sh", "" if place == "config" else script)
    project.write(".gitignore", "check.sh\n" if place == "a copied file" else "")
    project.write(".worktreeinclude", "check.sh\n")
    start(project, "a", checks={"test": script if place == "config" else "sh check.sh"})

    project.run()

    assert runs(project, "tests") == ["topic=", "topic=a", "topic="]


def test_a_pass_in_the_lanes_own_worktree_does_not_count_for_the_gate(project):
    project.write(".gitignore", "helper\n")
    agent = "def builder(): write('a.txt'); write('helper')"
    start(project, "a", agent=agent, checks={"test": "test ! -e a.txt || test -e helper"}, run={"attempts": 1})

    assert "fails alone in the gate" in project.run(code=1)["lanes"][0]["reason"]
    assert project.landed() == []


@pytest.mark.parametrize("reviewer", ["scripted", "person"])
def test_e2e_finds_what_test_has_built(project, reviewer):
    project.write(".gitignore", "dist\n")
    checks = {"test": "mkdir dist; cp *.txt dist; true", "e2e": noting(project, "e2e", "test -e dist/a.txt")}
    start(project, "a", checks=checks, run={"reviewer": reviewer})

    if reviewer == "person":
        project.run(code=3)
        project.takeover("review", "a", "--approve")
    project.run()

    assert (project.landed(), runs(project, "e2e")) == (["a"], ["a.txt"])


def test_test_never_finds_what_a_later_check_has_built(project):
    project.write(".gitignore", "out.gen\n")
    agent = "def builder(): write('a.txt'); write('gen.sh', 'touch out.gen'); write('out.gen')"
    project.configure(agent, checks={"test": "test ! -e a.txt || test -e out.gen"}, run={"attempts": 1})
    project.log("a", "### Todos\n- [ ] T1 Generate it\n  - check: `sh gen.sh`\n")
    project.commit()

    project.run(code=1)

    assert project.landed() == []


def test_the_gate_runs_while_an_agent_reviews_and_nothing_lands_before_the_verdict(project):
    agent = """
    def reviewer():
        wait_for("e2e")
        time.sleep(0.5)
        assert "a.txt" not in sh("git ls-tree main")
        return APPROVE if attempt > 1 else {"verdict": "changes", "findings": ["again"]}

    def builder():
        write("a.txt", str(attempt))
    """
    start(project, "a", agent=agent, checks={"test": "true", "e2e": noting(project, "e2e", note="$(cat a.txt)")})

    project.run()

    assert (runs(project, "e2e"), project.read("a.txt"), len(project.calls())) == (["1", "2"], "2", 4)


def test_the_gate_does_not_run_while_a_person_reviews(project):
    start(project, "a", checks={"test": "true", "e2e": noting(project, "e2e")}, run={"reviewer": "person"})

    project.run(code=3)

    assert runs(project, "e2e") == []


def test_a_gate_that_fails_during_a_review_costs_nothing_if_the_review_fails_too(project):
    agent = """
    def reviewer():
        wait_for("e2e")
        time.sleep(0.5)
        return APPROVE if attempt > 1 else {"verdict": "changes", "findings": ["again"]}

    def builder():
        write("a.txt", str(attempt))
    """
    checks = {"test": "true", "e2e": noting(project, "e2e", "grep -q 2 a.txt")}
    start(project, "a", agent=agent, checks=checks, run={"attempts": 2})

    project.run()

    lane = project.takeover("report", "--json").json["lanes"][0]
    assert [back["cause"] for back in lane["rejections"]] == ["review"]


def test_a_gate_that_failed_during_the_review_is_the_first_of_its_two_tries(project):
    agent = "def reviewer(): wait_for('e2e'); time.sleep(0.5); return APPROVE"
    checks = {"test": "true", "e2e": noting(project, "e2e", "test ! -e a.txt")}
    start(project, "a", agent=agent, checks=checks, run={"attempts": 1})

    assert "fails alone" in project.run(code=1)["lanes"][0]["reason"]
    assert (runs(project, "e2e"), project.landed()) == (["a.txt", "a.txt"], [])


def test_a_lane_that_hangs_the_early_gate_does_not_hold_up_an_approved_one(project):
    shared = project.shared
    agent = 'def builder(): write(f"{topic}.txt"); signal(topic); wait_for("a"); wait_for("b")'
    agent += '\ndef reviewer(): wait_for("both"); return APPROVE'
    hang = (
        f"touch {shared}/hung; test ! -e a.txt || touch {shared}/both; until test -e {shared}/go; do sleep 0.05; done"
    )
    slow = f"test ! -e a.txt || until test -e {shared}/hung; do sleep 0.05; done"  # so both go into the early gate
    start(project, "a", "b", agent=agent, checks={"test": f"if test -e b.txt; then {hang}; else {slow}; fi"})
    running = project.spawn("takeover", "run", "--yes")

    wait_until(lambda: project.landed() == ["a"])

    (shared / "go").touch()
    assert (running.wait(60), project.landed()) == (0, ["a", "b"])


def test_old_transcripts_and_output_go_unless_a_failed_lane_needs_them(project):
    start(project, "good", "bad", checks={"test": "test ! -e bad.txt"}, run={"attempts": 1, "jobs": 1})
    project.run("bad", code=1)
    _make_older(project, days=10)
    project.run("good")
    _make_older(project, days=15)
    project.log("new")

    project.run("new")

    home = project.root / ".git/handoff"
    assert sorted(path.name[:4] for path in (home / "calls").iterdir()) == ["J1.1", "J3.1", "J3.2"]
    ages = [round((time.time() - path.stat().st_mtime) / 86400) for path in (home / "output").iterdir()]
    assert set(ages) == {0, 25}


def _make_older(project, days):
    home, seconds = project.root / ".git/handoff", days * 86400
    lines = [json.loads(line) for line in (home / "journal.jsonl").read_text().splitlines()]
    for event in (event for line in lines for event in line["events"]):
        event["at"] -= seconds
    (home / "journal.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    for path in (*home.glob("calls/*"), *home.glob("output/*")):
        os.utime(path, (path.stat().st_mtime - seconds,) * 2)
