"""Green means that a fresh clone passes: the baseline and the gate start from nothing, and skip nothing."""

import json
import os
import time

import pytest

from support.observing import start, worktrees


def noting(project, name, then="true", note="$(echo *.txt)"):
    return f'echo "{note}" >> {project.shared}/{name}; {then}'


def runs(project, name):
    path = project.shared / name
    return path.read_text().splitlines() if path.exists() else []


def test_a_chain_needs_the_baseline_and_two_runs_for_each_topic(project):
    project.configure(checks={"test": noting(project, "tests"), "e2e": noting(project, "e2e")})
    for topic, needs in (("a", ""), ("b", "a"), ("c", "b")):
        project.log(topic, depends_on=needs)
    project.commit()

    project.run()

    assert runs(project, "tests") == ["*.txt", *["a.txt"] * 2, *["a.txt b.txt"] * 2, *["a.txt b.txt c.txt"] * 2]
    assert runs(project, "e2e") == runs(project, "tests")[1::2]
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

    assert runs(project, "tests") == ["*.txt", "a.txt theirs.txt", "a.txt theirs.txt"]


def test_only_a_lanes_own_checks_are_told_its_topic(project):
    start(project, "a", checks={"test": noting(project, "tests", note="topic=$HANDOFF_TOPIC")})

    project.run()

    assert runs(project, "tests") == ["topic=", "topic=a", "topic="]


def test_the_gate_runs_every_command_in_order_in_one_worktree(project):
    checks = {name: f"echo {name} $PWD >> {project.shared}/order" for name in ("setup", "test", "check", "e2e")}
    project.log("a", f"### Todos\n- [ ] T1 Write it\n  - check: `{checks.pop('check')}`\n")
    start(project, checks=checks)

    project.run()

    names, folders = zip(*map(str.split, runs(project, "order")[-4:]), strict=True)
    assert (names, len(set(folders))) == (("setup", "test", "check", "e2e"), 1)


@pytest.mark.parametrize("folder", ["gen", ".venv", "node_modules", ".cache/deep"])
def test_what_an_earlier_setup_made_cannot_hide_a_dropped_requirement(project, folder):
    project.write(".gitignore", f"{folder}/\n")
    project.write("needs/rates", "")
    project.write("needs/users", "")
    checks = {"setup": f"mkdir -p {folder} && cp needs/* {folder}", "test": f"test -e {folder}/rates"}
    start(project, "a", agent="def builder(): sh('rm needs/rates')", checks=checks, run={"attempts": 1})

    found = project.run(code=1)

    assert (project.landed(), found["lanes"][0]["state"]) == ([], "failed")


def test_a_pass_that_is_owed_to_an_earlier_setup_does_not_make_a_failure_flaky(project):
    project.write(".gitignore", "deps/\n")
    project.write("needs/rates", "")
    project.write("needs/users", "")
    checks = {"setup": "mkdir -p deps && cp needs/* deps", "test": "test -e deps/rates"}
    # Each round finds the dependency in its clean worktree, as it would after a run of the target or of another lane.
    script = "rm -f needs/rates; for each in ../takeover--checks-*/deps; do touch $each/rates; done"
    start(project, "a", agent=f"def builder(): sh({script!r})", checks=checks, run={"attempts": 2})

    assert "in the gate" in project.run(code=1)["lanes"][0]["reason"]

    assert len(project.calls("reviewer")) == 2 and "flaky" not in project.takeover("report").text


def test_the_baseline_starts_from_nothing_too(project):
    project.write(".gitignore", "deps/\n")
    project.write("needs/rates", "")
    project.write("needs/users", "")
    start(project, "a", checks={"setup": "mkdir -p deps && cp needs/* deps", "test": "test -e deps/rates"})
    project.next()
    project.git("rm", "-q", "needs/rates")
    project.log("b")
    project.commit()

    assert project.next(code=3)["health"] == "red"


@pytest.mark.parametrize("change", ["echo API=2 > .env", "rm .env"])
def test_the_gate_gets_the_copied_files_as_they_are_now(project, change):
    project.write(".gitignore", ".env\n")
    project.write(".env", "API=1\n")
    checks = {"test": "test ! -e a.txt || grep -q API=1 .env"}
    start(project, "a", checks=checks, run={"reviewer": "person", "attempts": 1}, extra='[worktrees]\ncopy = [".env"]')
    project.run(code=3)
    project.command("sh", "-c", change, code=0)
    project.takeover("review", "a", "--approve")

    project.run(code=1)

    assert project.landed() == []


def test_a_check_that_wrecks_its_worktree_does_not_spoil_the_next(project):
    start(project, "a", checks={"test": "test -e README.md && rm README.md .git && mkdir -p ro/x && chmod -R a-w ro"})

    assert project.run()["finished"]

    assert (worktrees(project), project.root.with_name("shop.worktrees").exists()) == ([], False)


def test_green_is_not_said_of_a_commit_that_only_adds_a_log(project):
    start(project, "a")
    assert project.run()["health"] == "green"
    project.log("b")
    project.commit()

    assert project.takeover("status", "--json").json["health"] == "unknown"


def test_work_that_needs_an_ignored_file_goes_back_before_a_reviewer_is_paid(project):
    project.write(".gitignore", "helper\n")
    agent = "def builder(): write('a.txt'); write('helper')"
    start(project, "a", agent=agent, checks={"test": "test ! -e a.txt || test -e helper"}, run={"attempts": 2})

    project.run(code=1)

    assert (project.landed(), project.calls("reviewer")) == ([], [])
    assert "lacks what git ignores: helper" in project.calls("builder")[1]["brief"]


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
