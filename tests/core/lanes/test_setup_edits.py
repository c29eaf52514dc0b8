"""What `setup` wrote into a tracked file does not land, and what the builder wrote there does."""

import pytest

from handoff_takeover.core.lanes.setup_edits import take_back
from support.sloppy import COMMIT, begin


@pytest.mark.parametrize(
    ("original", "set_up", "edited", "expected"),
    [
        ("a b", "a b S", "a b S X", "a b X"),
        ("a b c", "a S c", "X S Y", "X b Y"),
        ("a b c", "S T c", "S X c", "a X c"),
        ("a b c", "a c", "a X c", "a b X c"),
        ("a b c", "a c", "a b c X", "a b c X"),
        ("a b", "b", "b X", "a b X"),
        ("a b", "a", "X a", "X a b"),
        ("a b", "a S T U", "X a S T U", "X a b"),
        ("a b", "a b S", "a X b", "a X b"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_setups_lines_are_taken_back(original, set_up, edited, expected, end):
    *versions, wanted = (f"{text} ".replace(" ", end).encode() for text in (original, set_up, edited, expected))

    assert take_back(*versions) == wanted


@pytest.mark.parametrize("then", ["true", f"{COMMIT} Mine"])
def test_a_file_that_both_edit_lands_with_the_builders_lines_in_every_round(project, steps, then):
    project.write("app.conf", "name\n")
    lane = begin(steps, checks={"setup": "echo port $HANDOFF_PORT >> app.conf"})

    assert steps.verify(lane, f"echo colour >> app.conf && {then}") is None
    steps.review(lane, "changes")
    steps.finish(lane, "echo size >> app.conf")

    assert project.read("app.conf") == "name\ncolour\nsize\n"
    assert "+port" not in project.git("log", "--patch", "--format=", "main", "--", "app.conf")
    assert not lane.worktree.exists()


def test_a_confined_builder_can_stage_setups_change_when_a_todo_asks_for_it(project, steps):
    project.write("a.txt", "stale\n")
    lane = begin(steps, checks={"setup": "echo fresh > a.txt"})
    assert "It has changed `a.txt`" in steps.brief_of(lane)
    steps.release()

    project.takeover("exec", "a", "--", "git", "add", "a.txt")

    steps.finish(steps.lane(), "true")
    assert project.read("a.txt") == "fresh\n"
