"""`land.how = "squash"`: one commit for a topic's work, and all else as for a merge."""

import pytest

from support.documents import lane_states
from support.landings import prepared
from support.library import look, retry, undo
from support.observing import branches, worktrees
from support.project import start
from support.steps import Steps

SQUASH = '[land]\nhow = "squash"\n'
LOG = """\
    # Add a cart

    ### Todos
    - [ ] T1 Write the file
      - files: `a.txt`
      - check: `test -e a.txt`
    - [ ] T2 Write the notes
      - files: `notes.txt`
"""
TWO_COMMITS = """
    def builder():
        for name in ("a.txt", "notes.txt"):
            sh(f"echo more >> {name} && git add {name} && git commit -qm 'Step {name}'")
"""


def squash_a(project):
    project.log("a", LOG)
    start(project, agent=TWO_COMMITS, extra=SQUASH)
    assert project.run(env={"HANDOFF_SANDBOX": "off"})["finished"]  # so that its builder can commit


@pytest.fixture
def landed(tmp_path):
    return prepared(tmp_path, squash_a)


def test_the_work_lands_as_one_commit_with_its_todos_their_grades_and_the_trailer(landed):
    assert landed.git("log", "--format=%s").split("\n") == ["Close a", "a: Add a cart", "Change", "Start"]
    assert landed.git("log", "-1", "--format=%b", "main^").split("\n")[:4] == [
        "- T1 Write the file (proven)",
        "- T2 Write the notes (reviewed)",
        "",
        "Handoff: a",
    ]
    named = landed.git("log", "-1", "--format=%(trailers:key=Handoff-Todo,valueonly)", "main^")
    assert named.split()[::2] == ["T1", "T2"]
    assert landed.git("show", "--format=", "--name-only", "main^").split() == ["a.txt", "notes.txt"]
    assert (branches(landed), worktrees(landed), landed.done()) == (["main"], [], ["a"])
    assert landed.git("status", "--porcelain") == ""


def test_the_subject_is_the_one_that_the_log_gives(project, steps):
    project.log("a", "---\ncommit: 'feat: add a cart'\n---\n### Todos\n- [ ] T1 Write the files\n")
    start(project, extra=SQUASH)

    steps.land(steps.approved())

    assert project.git("log", "-1", "--format=%s", "--", "a.txt") == "feat: add a cart"


def test_why_leads_from_a_line_to_its_todo(landed):
    [handoff] = landed.handoff("why", "a.txt:1", "--json").json["handoffs"]

    assert (handoff["topic"], handoff["commit"]) == ("a", landed.git("rev-parse", "main^"))
    assert handoff["todos"] == [{"id": "T1", "text": "Write the file", "grade": "proven"}]


def test_undo_takes_it_back_and_retry_starts_from_that_work(landed):
    undo(landed, "a")
    assert (landed.git("ls-files", "a.txt"), landed.done()) == ("", [])
    assert lane_states(look(landed)) == {"a": "undone"}

    retry(landed, "a")
    assert landed.run(env={"HANDOFF_SANDBOX": "off"})["finished"]
    assert (landed.read("a.txt"), landed.done()) == ("more\nmore\n", ["a"])


def test_a_dependent_builds_on_the_squashed_commit_and_keeps_it_from_being_undone(landed):
    landed.log("b", depends_on=["a"])

    with Steps(landed) as steps:
        lane = steps.approved("b")
        assert (lane.worktree / "a.txt").exists()
        steps.land(lane)

    assert landed.landed() == ["a", "b"]
    assert "takeover undo b" in landed.takeover("undo", "a", code=2).err


def test_a_reset_past_it_is_noticed(landed):
    landed.git("reset", "-q", "--hard", "main~2")

    assert lane_states(look(landed)) == {"a": "missing"}


def test_a_batch_is_gated_once_and_lands_a_commit_for_each_topic(project, steps):
    gates = project.shared / "gates"
    start(project, *"abc", checks={"test": "true", "e2e": f"echo $(ls *.txt) >> {gates}"}, extra=SQUASH)

    steps.land(*map(steps.approved, "abc"))

    assert steps.status()["finished"]
    assert gates.read_text() == "a.txt b.txt c.txt\n"
    assert (project.landed(), project.git("rev-list", "--merges", "main")) == (["a", "b", "c"], "")
    assert project.git("log", "--format=", "--name-only", "--grep=Handoff: b") == "b.txt"


def test_a_conflict_goes_back_and_its_resolution_is_still_one_commit(project, steps):
    agent = "def builder(): write('both.txt', 'a and b, ' + sh('grep -c ==== both.txt'))"
    start(project, "a", "b", agent=agent, extra=SQUASH)
    for topic in "ab":
        steps.approved(topic, {"both.txt": topic})
    steps.release()

    assert project.run()["finished"]

    assert project.read("both.txt") == "a and b, 1\n"
    assert (sorted(project.landed()), project.git("rev-list", "--merges", "main")) == (["a", "b"], "")
    assert (branches(project), worktrees(project)) == (["main"], [])
