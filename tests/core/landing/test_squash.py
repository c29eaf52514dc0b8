"""`land.how = "squash"`: one commit for a topic's work, and all else as for a merge."""

from support.observing import branches, start, worktrees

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
            write(name, name)
            sh(f"git add {name} && git commit -qm 'Step {name}'")
"""


def land(project, log=LOG):
    project.log("a", log)
    start(project, agent=TWO_COMMITS, extra=SQUASH)
    assert project.run()["finished"]


def test_the_work_lands_as_one_commit_with_its_todos_their_grades_and_the_trailer(project):
    land(project)

    assert project.git("log", "--format=%s").split("\n") == ["Close a", "a: Add a cart", "Change", "Start"]
    assert project.git("log", "-1", "--format=%b", "main^").split("\n")[:4] == [
        "- T1 Write the file (proven)",
        "- T2 Write the notes (reviewed)",
        "",
        "Handoff: a",
    ]
    named = project.git("log", "-1", "--format=%(trailers:key=Handoff-Todo,valueonly)", "main^")
    assert named.split()[::2] == ["T1", "T2"]
    assert project.git("show", "--format=", "--name-only", "main^").split() == ["a.txt", "notes.txt"]
    assert (branches(project), worktrees(project), project.done()) == (["main"], [], ["a"])
    assert project.git("status", "--porcelain") == ""


def test_the_subject_is_the_one_that_the_log_gives(project):
    land(project, "---\ncommit: 'feat: add a cart'\n---\n### Todos\n- [ ] T1 Write the files\n")

    assert project.git("log", "-1", "--format=%s", "--", "a.txt") == "feat: add a cart"


def test_why_leads_from_a_line_to_its_todo(project):
    land(project)

    [handoff] = project.handoff("why", "a.txt:1", "--json").json["handoffs"]

    assert (handoff["topic"], handoff["commit"]) == ("a", project.git("rev-parse", "main^"))
    assert handoff["todos"] == [{"id": "T1", "text": "Write the file", "grade": "proven"}]


def test_undo_takes_it_back_and_retry_starts_from_that_work(project):
    start(project, "a", agent="def builder(): sh('echo more >> a.txt')", extra=SQUASH)
    project.run()

    project.takeover("undo", "a")
    assert (project.git("ls-files", "a.txt"), project.done()) == ("", [])
    assert project.run(code=3)["lanes"][0]["state"] == "undone"

    project.takeover("retry", "a")
    assert project.run()["finished"]
    assert (project.read("a.txt"), project.done()) == ("more\nmore\n", ["a"])


def test_a_dependent_builds_on_the_squashed_commit_and_keeps_it_from_being_undone(project):
    project.log("b", depends_on=["a"])
    start(project, "a", agent="def builder(): write(f'{topic}.txt', sh('ls'))", extra=SQUASH)

    assert project.run()["finished"]

    assert project.landed() == ["a", "b"]
    assert "a.txt" in project.read("b.txt")
    assert "takeover undo b" in project.takeover("undo", "a", code=2).err


def test_a_reset_past_it_is_noticed(project):
    land(project)

    project.git("reset", "-q", "--hard", "main~2")

    assert project.lanes()["a"]["state"] == "missing"


def test_a_batch_is_gated_once_and_lands_a_commit_for_each_topic(project):
    gates = project.shared / "gates"
    checks = {"test": "true", "e2e": f"echo $(ls *.txt) >> {gates}"}
    start(project, *"abc", checks=checks, run={"reviewer": "person"}, extra=SQUASH)
    project.run(code=3)
    for topic in "abc":
        project.takeover("review", topic, "--approve")

    assert project.run()["finished"]

    assert gates.read_text() == "a.txt b.txt c.txt\n"
    assert (project.landed(), project.git("rev-list", "--merges", "main")) == (["a", "b", "c"], "")
    assert project.git("log", "--format=", "--name-only", "--grep=Handoff: b") == "b.txt"


def test_a_conflict_goes_back_and_its_resolution_is_still_one_commit(project):
    agent = "def builder(): write('both.txt', topic if attempt == 1 else 'a and b, ' + sh('grep -c ==== both.txt'))"
    start(project, "a", "b", agent=agent, extra=SQUASH)
    project.next()

    assert project.run()["finished"]

    assert project.read("both.txt") == "a and b, 1\n"
    assert (sorted(project.landed()), project.git("rev-list", "--merges", "main")) == (["a", "b"], "")
    assert (branches(project), worktrees(project)) == (["main"], [])
