"""Green means that a fresh clone passes: the baseline and the gate start from nothing, and skip nothing."""

import os

import pytest

from handoff_takeover.core.checks import gate
from support.observing import worktrees
from support.project import start


def noting(project, name, note="$(echo *.txt)"):
    return f'echo "{note}" >> {project.shared}/{name}'


def runs(project, name):
    return (project.shared / name).read_text().splitlines()


def test_a_chain_needs_the_baseline_and_two_runs_for_each_topic(project):
    test = f"{noting(project, 'tests')}; {noting(project, 'topics', '$HANDOFF_TOPIC')}"
    project.log("b", depends_on=["a"])
    start(project, "a", checks={"test": test, "e2e": noting(project, "e2e")})

    assert project.run()["health"] == "green"

    assert runs(project, "tests") == ["*.txt", "a.txt", "a.txt", "a.txt b.txt", "a.txt b.txt"]
    assert runs(project, "e2e") == ["a.txt", "a.txt b.txt"]
    assert runs(project, "topics") == ["", "a", "", "b", ""], "only a lane's own checks are told its topic"
    ran = project.takeover("report", "--json").json["lanes"][0]["we_ran"]
    assert all(os.path.exists(each["output"]) for each in ran) and len(ran) == 2


def test_a_lane_is_tested_with_what_has_landed_since_it_began(project, steps):
    start(project, "a", checks={"test": noting(project, "tests")})
    lane = steps.built()
    project.write("theirs.txt", "")
    project.commit()

    steps.assume_green()
    steps.verify(lane)
    steps.review_and_land(lane)

    assert runs(project, "tests") == ["a.txt theirs.txt", "a.txt theirs.txt"]


def test_the_gate_runs_every_command_in_order_in_one_worktree(project, steps):
    checks = {name: f"echo {name} $PWD >> {project.shared}/order" for name in ("setup", "test", "check", "e2e")}
    project.log("a", f"### Todos\n- [ ] T1 Write it\n  - check: `{checks.pop('check')}`\n")
    start(project, checks=checks)

    steps.land(steps.approved())

    names, folders = zip(*map(str.split, runs(project, "order")[-4:]), strict=True)
    assert (names, len(set(folders))) == (("setup", "test", "check", "e2e"), 1)


def with_requirements(project, *folders):
    """Its `setup` installs them into each folder, and its `test` passes if any of those holds `rates`."""
    project.write(".gitignore", "".join(f"{folder}/\n" for folder in folders))
    project.write("needs/rates", "")
    project.write("needs/users", "")
    setup = " && ".join(f"mkdir -p {folder} && cp needs/* {folder}" for folder in folders)
    test = " || ".join(f"test -e {folder}/rates" for folder in folders)
    start(project, "a", checks={"setup": setup, "test": test}, run={"attempts": 2})


def test_what_an_earlier_setup_made_hides_no_dropped_requirement_and_makes_no_failure_flaky(project, steps):
    with_requirements(project, "gen", ".venv", "node_modules", ".cache/deep")
    steps.run_baseline()
    lane = steps.in_review(files={"needs/rates": None})  # it passes on what the baseline has installed

    steps.review_and_land(lane)
    assert lane.phase == "returned"

    steps.brief(lane)
    for folder in lane.worktree.parent.glob("takeover--checks-*/gen"):  # as after a run of the target or another lane
        (folder / "rates").touch()
    assert steps.verify(lane) is None
    steps.review_and_land(lane)

    assert (project.landed(), lane.state) == ([], "failed")
    assert "in the gate" in steps.status()["lanes"][0]["reason"]
    assert "flaky" not in project.takeover("report").text


def test_the_baseline_starts_from_nothing_too(project):
    with_requirements(project, "deps")
    project.next()
    project.git("rm", "-q", "needs/rates")
    project.log("b")
    project.commit()

    assert project.next(code=3)["health"] == "red"


def test_the_gate_gets_the_copied_files_as_they_are_now(project, steps):
    project.write(".gitignore", ".env\n")
    start(project, checks={"test": "grep -q API=1 .env"}, extra='[worktrees]\ncopy = [".env"]')

    for change in "echo API=2 > .env", "rm .env":
        project.write(".env", "API=1\n")
        assert not gate.run(steps.takeover, steps.takeover.tip(), []).failure
        project.command("sh", "-c", change, code=0)
        assert gate.run(steps.takeover, steps.takeover.tip(), []).failure, change


def test_a_check_that_wrecks_its_worktree_does_not_spoil_the_next(project):
    start(project, "a", checks={"test": "test -e README.md && rm README.md .git && mkdir -p ro/x && chmod -R a-w ro"})

    assert project.run()["finished"]

    assert (worktrees(project), project.root.with_name("shop.worktrees").exists()) == ([], False)


def test_green_is_not_said_of_a_commit_that_only_adds_a_log(project, steps):
    start(project, "a")
    steps.run_baseline()
    assert steps.status()["health"] == "green"
    project.log("b")
    project.commit()

    assert steps.status()["health"] == "unknown"


def test_work_that_needs_an_ignored_file_goes_back_before_a_reviewer_is_paid(project, steps):
    project.write(".gitignore", "helper\n")
    start(project, "a", checks={"test": "test ! -e a.txt || test -e helper"})
    lane = steps.built(files={"a.txt": "", "helper": ""})

    assert steps.verify(lane).cause == "verify"

    assert "lacks what git ignores: helper" in steps.brief(lane)


@pytest.mark.parametrize("when", ["in the same run", "in the next run"])
def test_e2e_finds_what_test_has_built(project, steps, when):
    project.write(".gitignore", "dist\n")
    checks = {"test": "mkdir dist; cp *.txt dist; true", "e2e": f"{noting(project, 'e2e')}; test -e dist/a.txt"}
    start(project, "a", checks=checks)
    steps.in_review()
    if when == "in the next run":
        steps.release()

    steps.review_and_land(steps.lane())

    assert (project.landed(), runs(project, "e2e")) == (["a"], ["a.txt"])


def test_test_never_finds_what_a_later_check_has_built(project, steps):
    project.write(".gitignore", "out.gen\n")
    project.log("a", "### Todos\n- [ ] T1 Generate it\n  - check: `sh gen.sh`\n")
    start(project, checks={"test": "test ! -e a.txt || test -e out.gen"}, run={"attempts": 1})
    lane = steps.built(files={"a.txt": "", "gen.sh": "touch out.gen", "out.gen": ""})

    steps.verify(lane)

    assert lane.state == "failed"
