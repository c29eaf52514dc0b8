"""A topic's work, its results and its move to `done/` are one candidate, and the target moves only to what passed."""

import pytest

from handoff_takeover.core.landing import candidate
from support.documents import topic_statuses, warnings
from support.landings import CLOSED, LOG, TODO, during_the_gate, gates, land, land_approved
from support.library import look, retry, undo
from support.meddling import hook
from support.observing import docs_in_git, moves, rev
from support.project import start

SLOPPY = f"### Context\nSLOPPY\n{TODO}"


def noting_the_commit(project):
    return {"test": f"git rev-parse HEAD >> {project.shared}/tested"}


def commits_tested(project):
    return (project.shared / "tested").read_text().split()


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_the_target_moves_once_to_the_commit_that_passed(project, how):
    start(project, "a", checks=noting_the_commit(project), extra=f'[land]\nhow = "{how}"')

    project.run()

    assert moves(project) == commits_tested(project)[-1:] == [rev(project)]
    assert docs_in_git(project) == [CLOSED]
    assert "[x] T1" in project.git("show", f"main:{CLOSED}")
    assert project.git("status", "--porcelain") == ""


def test_closing_without_a_lane_and_undoing_pass_the_gate_too(project):
    start(project, "a", checks=noting_the_commit(project))
    land(project, "a")
    project.log("by-hand", "### Todos\n- [x] T1 It was done by hand\n")

    project.run()
    undo(project, "a")

    assert len(moves(project)) == 3 and set(moves(project)) <= set(commits_tested(project))
    assert docs_in_git(project) == [LOG, "docs/handoffs/done/by-hand/log.md"]
    assert project.git("status", "--porcelain") == ""


def test_only_the_log_that_is_red_stays_out_of_a_batch_and_one_line_says_why(project, steps):
    start(project, "b", "c", checks={"test": "! grep -rs SL[O]PPY docs"}, run={"attempts": 1})
    project.log("a", SLOPPY)
    for topic in "abc":
        steps.approved(topic)
    steps.release()

    found = project.run()

    assert (project.landed(), project.done(), found["health"]) == (["a", "b", "c"], ["a", "b", "c"], "green")
    assert docs_in_git(project) == ["docs/handoffs/done/b/log.md", "docs/handoffs/done/c/log.md"]
    assert "[x] T1" in project.read(CLOSED)
    why = "with them, `! grep -rs SL[O]PPY docs` fails (exit 1)"
    assert warnings(found) == [f"results and moves are uncommitted: {why}"]
    project.write(CLOSED, project.read(CLOSED).replace("SLOPPY", "Neat"))
    project.commit()
    assert look(project)["problems"] == []


def test_the_pre_commit_hook_formats_the_log_and_never_sees_the_users_edits(approved_untracked):
    project = approved_untracked
    project.log("a", SLOPPY)
    project.write("README.md", "half typed\n")
    fix = "for f in $(git grep -l --cached SLOPPY); do sed s/SLOPPY/Neat/ $f > x; mv x $f; exit 1; done; git add -u"
    hook(project, "pre-commit", fix)

    land_approved(project)

    assert "Neat" in project.git("show", f"main:{CLOSED}")
    assert project.git("status", "--porcelain") == " M README.md"


def test_a_hook_that_refuses_the_closing_commit_is_shown_and_not_bypassed(approved):
    hook(approved, "pre-commit", "git diff --cached --quiet -- docs || { echo no docs today; exit 1; }")

    found = land_approved(approved)

    [warning] = warnings(found)
    assert "uncommitted" in warning and "no docs today" in warning
    assert docs_in_git(approved) == [LOG]
    assert approved.git("diff", "--cached", "--name-only") == ""
    assert approved.done() == ["a"]


@pytest.mark.usefixtures("as_the_person")
def test_a_commit_during_the_gate_is_kept_and_tested_with_the_lane(project):
    start(project, "a", checks=during_the_gate(project, "touch mine; git add mine; git commit -qm Mine"))

    assert project.run()["finished"]

    assert [{"mine", "a.txt"} <= set(files) for files in gates(project)] == [False, True]
    assert {"mine", "a.txt"} <= set(project.git("ls-tree", "--name-only", "main").split())


@pytest.mark.usefixtures("as_the_person")
def test_a_commit_dropped_during_the_gate_does_not_come_back(project, steps):
    start(project, "a", checks=during_the_gate(project, "git reset -q --hard HEAD^"))
    project.write("regret", "a secret\n")
    dropped = project.commit()
    steps.approved()
    steps.release()

    assert project.run()["finished"]

    assert project.landed() == ["a"]
    assert dropped not in project.git("rev-list", "main")
    assert not (project.root / "regret").exists()
    assert ["regret" in files for files in gates(project)] == [True, False]


ASKED = f"### Decisions\n- D1 Use plain text\n### Open questions\n- Q1 Colour?\n  - answer: Red\n{TODO}"


def editing_the_log(project, old, new):
    project.log("a", ASKED)
    (project.shared / "edited.md").write_text(ASKED.replace(old, new))
    return during_the_gate(project, f"cp {project.shared}/edited.md {LOG}")


@pytest.mark.usefixtures("as_the_person")
def test_a_late_edit_to_a_todo_reaches_the_builder_before_anything_lands(project):
    agent = "def builder(): write('a.txt', 'heard' if 'NEWS' in brief else 'deaf')"
    checks = editing_the_log(project, "Write the file", "Write it in NEWS")
    start(project, agent=agent, checks=checks, run={"attempts": 1})

    assert project.run()["finished"]

    assert [project.git("show", f"{commit}:a.txt") for commit in moves(project)] == ["heard"]
    assert "NEWS" in project.git("show", f"main:{CLOSED}")


LATE_EDITS = {
    "a decision": ("plain text", "rich text"),
    "an answer": ("Red", "Mauve"),
    "a new decision": ("### Open", "- D2 Add NEWS\n### Open"),
}


def test_so_does_a_late_edit_to_anything_else_that_is_asked(project, steps):
    project.log("a", ASKED)
    start(project, run={"attempts": 1})
    lane = steps.approved()
    gated = candidate.build(steps.takeover, [lane], rev(project))
    assert candidate.still_holds(steps.takeover, gated)

    with_all_edits = ASKED
    for edit, (old, new) in LATE_EDITS.items():
        project.log("a", ASKED.replace(old, new))
        assert not candidate.still_holds(steps.takeover, gated), edit
        assert candidate.build(steps.takeover, [lane], rev(project)) is None, edit
        with_all_edits = with_all_edits.replace(old, new)

    project.log("a", with_all_edits)
    steps.release()
    assert [job["role"] for job in project.next()["jobs"]] == ["builder"]
    brief = steps.brief_of(steps.lane())
    assert "rich text" in brief and "Mauve" in brief and "Add NEWS" in brief
    assert moves(project) == []


@pytest.mark.usefixtures("as_the_person")
def test_a_log_that_turns_draft_during_the_gate_does_not_land(project, steps):
    start(project, checks=editing_the_log(project, "### Decisions", "---\ndraft: true\n---\n### Decisions"))
    lane = steps.approved()

    steps.land(lane)
    steps.land(lane)

    assert project.landed() == []


@pytest.mark.usefixtures("as_the_person")
def test_a_todo_that_is_added_during_the_gate_keeps_the_topic_open_until_it_is_built(project):
    checks = during_the_gate(project, f"echo '- [ ] T2 Write more' >> {LOG}")
    start(project, "a", agent="def builder(): write(f'{todos[0]}.txt')", checks=checks)

    assert project.run()["finished"]

    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]
    assert project.git("ls-tree", "-r", "--name-only", moves(project)[-1], "docs") == LOG
    assert (docs_in_git(project), project.git("status", "--porcelain")) == ([CLOSED], "")


def test_an_undo_whose_log_is_red_takes_the_work_back_all_the_same(project):
    start(project, "a", checks={"test": "! grep -rs kind=un[d]o docs"})
    land(project, "a")

    undo(project, "a")

    assert (project.git("ls-files", "*.txt"), docs_in_git(project)) == ("", [CLOSED])
    retry(project, "a")
    assert topic_statuses(look(project)) == {"a": "ready"}
    land(project, "a")
    assert look(project)["finished"] and project.read("a.txt") == "done\n"
