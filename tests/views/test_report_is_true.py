"""The report and the screen say only what is so."""

from support.background import Background
from support.landings import TODO, land
from support.project import start, wait_until

DEPLOY = "- [ ] T2 Deploy\n  - owner: person\n"
BLOCKS = """
    def builder():
        write(f"{topic}.txt")
        blocked = [{"id": "T1", "result": "blocked", "note": "No such API"}] if topic == "stuck" else []
        return {"todos": blocked, "noticed": [f"a bug beside {topic}"]}
"""


def headings(project, *flags):
    lines = project.takeover("report", *flags).out.splitlines()
    return [line.removeprefix("### ").partition(" ·")[0] for line in lines if line.startswith("### ") and ":" in line]


def test_a_blocked_or_dropped_todo_is_not_being_built(project):
    project.log("stuck", TODO + DEPLOY)
    start(project, agent=BLOCKS)
    project.run(code=3)
    assert headings(project) == ["stuck: needs you"]
    assert project.takeover("show", "stuck").out.startswith("stuck  needs you")

    project.takeover("drop", "stuck#T1", "--why", "mistaken")
    assert headings(project) == ["stuck: dropped"]
    project.run(code=3)

    assert headings(project) == ["stuck: dropped"]
    assert not project.root.with_name("shop.worktrees").exists(), "its lane has ended, and so has the takeover"


def test_a_topic_that_was_undone_and_has_landed_again_stands_once(project):
    start(project, "a", agent="def builder(): sh('echo more >> a.txt')")
    land(project, "a")
    project.takeover("undo", "a", "--yes")
    assert headings(project) == ["a: stopped"]
    project.takeover("retry", "a")
    project.run()

    assert headings(project) == ["a: done"]
    assert "1 of 1 lane landed" in project.takeover("report").out


def test_last_leaves_out_the_run_before_though_a_lane_has_waited_since(project):
    start(project, "monday", "stuck", agent=BLOCKS)
    project.run(code=3)
    project.log("tuesday")
    project.run(code=3)
    project.run(code=3)  # it finds nothing to do

    assert headings(project, "--last") == ["tuesday: done", "stuck: needs you"]
    assert "monday" not in project.takeover("report", "--last").out
    assert "monday: done" in headings(project)


def test_under_next_last_has_all_that_was_done_without_a_break(project):
    start(project, "a", "b", agent=None)
    jobs = project.next()["jobs"]
    for topic, job in zip("ab", jobs, strict=True):
        project.sh(f"echo done > {topic}.txt", cwd=job["cwd"])
        project.takeover("submit", topic)
        project.next()
        project.takeover("review", topic, "--approve")
        project.next(code=None)
    assert headings(project, "--last") == ["a: done", "b: done"]


def test_a_persons_todo_is_offered_once_the_work_before_it_has_landed(project):
    project.log("a", f"### Todos\n- [ ] T3 Get a key\n  - owner: person\n- [ ] T1 Write the file\n{DEPLOY}")
    project.log("b", f"### Todos\n{DEPLOY}", depends_on=["a"])
    start(project)

    def offered():
        return [need["hint"].split()[-1] for need in project.status()["needs"]]

    assert offered() == ["a#T3"]
    assert "takeover done a#T2" not in project.takeover("plan").out
    project.run(code=3)
    assert offered() == ["a#T3", "a#T2"]


def test_answer_says_to_start_a_run_only_if_none_will_take_it_up(project):
    for topic in "bc":
        project.log(topic, f"{TODO}### Open questions\n- Q1 Which?\n")
    start(project, "a", agent="def builder(): signal('began'); wait_for('go'); write(f'{topic}.txt')")
    with Background(project, "run", "--yes", "a", "b"):
        wait_until((project.shared / "began").exists)
        assert "takeover run" not in project.takeover("answer", "b#Q1", "This").out
        assert "takeover run" in project.takeover("answer", "c#Q1", "This").out
