"""Real conflicts are predicted once, and cost few calls."""

from support.observing import journal
from support.project import start
from support.steps import sh

KEEP_BOTH_SIDES = """sh("sed -i -e '/^<<<<<<</d' -e '/^=======$/d' -e '/^>>>>>>>/d' README.md")"""


def change_one_line(steps, topics, agent, **run):
    """All lanes have changed one line of the same commit, and are approved. That takes two calls each."""
    start(steps.project, *topics, agent=agent, checks={}, run={"jobs": len(topics), **run})
    for topic in topics:
        steps.approved(topic, {"README.md": f"{topic}\n"})
    steps.release()


def test_eight_lanes_that_change_one_line_take_at_most_two_more_calls_each(project, steps):
    change_one_line(steps, "abcdefgh", f"def builder(): {KEEP_BOTH_SIDES}")

    assert project.run()["finished"]

    assert len(project.calls()) <= 16
    assert sorted(project.read("README.md").split()) == project.done() == list("abcdefgh")


def test_a_lane_that_fails_to_resolve_its_conflict_does_not_hold_up_the_others(project, steps):
    change_one_line(steps, "abc", f"def builder(): topic == 'b' or {KEEP_BOTH_SIDES}", attempts=2)

    project.run(code=1)

    assert project.landed() == ["a", "c"]


def test_a_contested_file_has_one_warning_that_names_all_its_lanes(project, steps, set_waits):
    set_waits(conflict_watch=0)
    until_all_six_pairs_are_seen = f"""
        def builder():
            deadline = time.monotonic() + 60
            while Path("{journal(project)}").read_text().count('"foreseen"') < 6:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        """
    start(project, *"abcd", agent=until_all_six_pairs_are_seen, checks={}, run={"reviewer": "person", "jobs": 4})
    for topic in "abcd":
        sh(steps.start(topic), f"echo {topic} > README.md")
    steps.release()

    said = project.takeover("run", "--yes", code=3).text
    status = project.takeover("status", code=None).text

    assert said.count(" in README.md") == 2  # once as it happens, and once in the warnings
    assert status.count(" in README.md") == 1
    assert "a: its changes would conflict with those of b, c, d in README.md" in status
