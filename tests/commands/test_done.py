"""Todos that only a person can do, and `takeover done`."""

import shutil

import pytest

from handoff_takeover.commands import answers, read
from handoff_takeover.commands.done import done
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import return_events
from handoff_takeover.errors import HandoffError
from support.background import Background
from support.library import planned, refusal, workspace
from support.project import wait_until
from support.steps import sh, write

BUILD = "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n  - check: `test -f a.txt`\n"
DEPLOY = "- [ ] T2 Deploy to production\n  - owner: person\n"
LOG = "docs/handoffs/a/log.md"


def states(project):
    return [todo.state for todo in planned(project, "a").log.todos]


def tick(project, name):
    """As `takeover done NAME --yes` does."""
    return done(workspace(project), name, "", lambda commands: False, yes=True)


def why_not_ticked(project, name):
    with pytest.raises(HandoffError) as raised:
        tick(project, name)
    assert raised.value.exit == 1
    return f"{raised.value.message} {raised.value.hint}"


@pytest.fixture
def project(project):
    project.configure()
    project.log("a", BUILD + DEPLOY)
    project.commit()
    return project


def test_a_persons_todo_goes_to_no_builder_and_holds_its_topic_and_dependents_until_it_is_done(project):
    project.log("b", depends_on=["a"])

    found = project.run(code=3)

    assert [(call["topic"], call["todos"]) for call in project.calls("builder")] == [("a", ["T1"])]
    assert (project.landed(), project.done(), states(project)) == (["a"], [], ["done", "open"])
    [need] = [need for need in found["needs"] if need["topic"] == "a"]
    assert "Deploy to production" in need["message"]
    assert "takeover done a#T2" in need["hint"]

    project.takeover("done", "a#T2", "--note", "Deployed as v2.4")

    found = project.run()
    assert (found["finished"], project.done()) == (True, ["a", "b"])
    assert all(words in project.read("docs/handoffs/done/a/log.md") for words in ("Deployed as v2.4", "confirmed"))
    assert found["confirmed"] == ["a#T2 Deploy to production"]
    assert "Deploy to production" in project.takeover("report").text


def test_a_builder_cannot_tick_the_persons_todo_and_the_run_that_closes_the_topic_lists_it(project, steps):
    claims_both = {"todos": [{"id": "T1", "result": "done"}, {"id": "T2", "result": "done"}]}
    steps.finish(steps.start("a"), {"a.txt": "done\n"}, reply=claims_both)
    steps.release()
    assert (project.done(), states(project)) == ([], ["done", "open"])

    tick(project, "a#T2")

    assert project.run()["confirmed"] == ["a#T2 Deploy to production"]
    assert "Deploy to production" in project.takeover("report").text


def test_the_person_may_finish_theirs_while_a_lane_is_open(project, steps):
    lane = steps.start("a")
    write(lane, {"a.txt": "done\n"})
    steps.verify(lane)
    tick(project, "a#T2")
    steps.review(lane)
    steps.release()

    assert project.run()["finished"]
    assert (project.done(), project.calls("builder")) == (["a"], [])


def test_a_todo_with_a_human_owner_starts_no_builder(project):
    fields = ["負責：使用者", "負責: 使用者", "Owner: Person", "**owner:** `person`", "owner: Dana"]
    for topic, field in zip("abcde", fields, strict=True):
        project.log(topic, f"### Todos\n- [ ] T1 Deploy\n  - {field}\n")
    assert project.run(code=3)["lanes"] == []
    assert (project.calls(), project.done()) == ([], [])


def test_a_brief_says_why_each_todo_is_left_out(project, steps):
    more = "- [ ] T3 Paint it\n- [ ] T4 Polish it\n### Open questions\n- Q1 Which colour?\n  - blocks: T3\n"
    project.log("a", BUILD + DEPLOY + more)
    answers.drop(steps.ws, "a#T4", "Nobody sees it")

    lines = steps.brief_of(steps.start("a")).splitlines()

    for todo, why in ("T2", "person"), ("T3", "Which colour?"), ("T4", "Nobody sees it"):
        assert any(todo in line and why in line for line in lines), (todo, lines)


def test_the_persons_own_todo_is_ticked_on_their_word(project):
    project.log("a", f"{BUILD}{DEPLOY}  - files: `notes.md`\n  - check: `false`\n")
    project.write("notes.md", "uncommitted\n")
    tick(project, "a#T2")
    assert states(project) == ["open", "done"]


def test_another_todo_is_ticked_only_when_it_is_committed_and_its_check_passes_on_the_target(project):
    project.configure(extra='target = "main"')
    project.commit()
    assert "test -f a.txt" in project.takeover("done", "a#T1", "--yes", code=1).text
    project.write("a.txt", "mine\n")
    assert "a.txt" in why_not_ticked(project, "a#T1")
    project.git("switch", "-qc", "side")
    project.commit()
    project.takeover("done", "a#T1", "--yes", "--json", code=1)
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "side")
    project.write("a.txt", "edited again\n")
    assert "commit" in why_not_ticked(project, "a#T1")
    assert project.read(LOG) == BUILD + DEPLOY
    project.commit()
    project.write("unrelated.txt", "")

    project.takeover("done", "a#T1", "--yes")

    assert (project.run(code=3)["confirmed"], project.calls()) == (["a#T1 Write the file"], [])


PLAIN = "### Todos\n- [ ] T1 Write the file\n"
BLOCKED = {"todos": [{"id": "T1", "result": "blocked", "note": "No key"}]}


def committed_by_hand(steps):
    sh(steps.built("a"), "git add -A && git commit -qm work")


def on_a_detached_head(steps):
    sh(steps.built("a"), "git switch -q --detach && git add -A && git commit -qm work")


def failed(steps):
    lane = steps.in_review("a")
    steps.takeover.record(*return_events(lane, e.Returned("review", "wrong"), attempts=1))


def submitted(steps):
    lane = steps.approved("a")
    pushing = e.Submitting(lane.head, lane.head, lane.head, lane.base, "", "", ["T1"], True, "", lane=lane.number)
    steps.takeover.record(pushing, e.Submitted(1, "https://host/pull/1", lane=lane.number))


def without_its_worktree(steps):
    shutil.rmtree(steps.in_review("a").worktree)


@pytest.mark.parametrize(("reach", "next_step"), [
    pytest.param(lambda steps: steps.built("a"), "takeover run", id="uncommitted"),
    pytest.param(committed_by_hand, "takeover run", id="committed"),
    pytest.param(on_a_detached_head, "takeover run", id="detached"),
    pytest.param(lambda steps: steps.in_review("a"), "takeover review a --approve", id="in-review"),
    pytest.param(without_its_worktree, "takeover review a --approve", id="no-worktree"),
    pytest.param(lambda steps: steps.approved("a"), "takeover run", id="approved"),
    pytest.param(failed, "takeover retry a", id="failed"),
    pytest.param(submitted, "https://host/pull/1", id="submitted"),
    pytest.param(lambda steps: steps.verify(steps.built("a"), reply=BLOCKED), "takeover answer", id="blocked"),
])  # fmt: skip
def test_no_todo_is_ticked_over_work_that_waits_in_its_lane(project, steps, reach, next_step):
    project.log("a", PLAIN + DEPLOY)
    reach(steps)

    said = why_not_ticked(project, "a#T1")

    assert all(words in said for words in (next_step, "takeover abandon a"))
    assert states(project) == ["open", "open"]


def test_a_todo_is_not_ticked_under_a_running_builder_that_has_written_nothing_yet(project):
    project.log("a", PLAIN)
    project.configure("def builder():\n    signal('working')\n    wait_for('go')\n    write('a.txt')\n")
    with Background(project, "run", "--yes") as run:
        wait_until((project.shared / "working").exists)
        assert "lane" in why_not_ticked(project, "a#T1")
        (project.shared / "go").touch()
        run.wait()
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_a_todo_that_the_lane_has_built_is_not_ticked_though_others_are_open(project, steps):
    project.log("a", f"{PLAIN}- [ ] T2 Paint it\n")
    steps.in_review("a")
    assert "lane" in why_not_ticked(project, "a#T1")


def test_the_persons_last_todo_does_not_close_the_topic_over_the_lanes_work(project, steps):
    project.log("a", PLAIN + DEPLOY)
    steps.in_review("a")
    project.log("a", PLAIN.replace("[ ]", "[x]") + DEPLOY)
    assert "lane" in why_not_ticked(project, "a#T2")


def test_once_the_lane_is_abandoned_the_todo_can_be_ticked(project, steps):
    project.log("a", PLAIN)
    steps.in_review("a")
    steps.release()
    project.takeover("abandon", "a")
    tick(project, "a#T1")
    assert (project.run()["finished"], project.done()) == (True, ["a"])


def test_work_that_the_person_has_brought_onto_the_target_waits_no_longer(project, steps):
    project.log("a", PLAIN)
    lane = steps.in_review("a")
    project.git("merge", "-q", "--squash", lane.branch)
    project.commit()
    tick(project, "a#T1")
    assert states(project) == ["done"]


def test_a_blocked_todo_is_ticked_when_its_lane_holds_no_work_and_the_builders_question_goes(project, steps):
    project.log("a", PLAIN)
    steps.verify(steps.start("a"), reply=BLOCKED)
    steps.release()
    tick(project, "a#T1")
    assert (project.run()["finished"], project.done(), project.calls()) == (True, ["a"], [])


def test_a_blocked_todo_is_ticked_while_the_lane_goes_on_with_another(project, steps):
    project.log("a", f"{PLAIN}- [ ] T2 Paint it\n")
    lane = steps.in_review("a", reply={"todos": [*BLOCKED["todos"], {"id": "T2", "result": "done"}]})
    tick(project, "a#T1")
    steps.review_and_land(lane)
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_an_untracked_file_under_the_todos_files_is_uncommitted(project):
    project.write("src/new/a.py", "")
    project.write("src/b.py", "")
    for files in "src/", "src/*.py", "src/new/a.py":
        project.log("a", f"### Todos\n- [ ] T1 Write it\n  - files: `{files}`\n")
        assert "src/" in why_not_ticked(project, "a#T1"), files


def test_done_runs_no_check_without_consent(project):
    project.log("a", BUILD.replace("test -f a.txt", f"touch {project.shared}/ran"))
    assert "--yes" in project.takeover("done", "a#T1", code=3).text
    assert (states(project), (project.shared / "ran").exists()) == (["open"], False)


def test_a_mistake_in_the_name_is_explained_and_writes_nothing(project):
    assert "T2" in project.takeover("done", "a#T9", code=2).text
    assert "TOPIC#ID" in refusal(tick, project, "a")
    assert "`b`" in refusal(tick, project, "b#T1")
    assert project.read(LOG) == BUILD + DEPLOY


def test_a_note_stays_a_note_and_ticking_twice_writes_once(project):
    project.takeover("done", "a#T2", "--note", "Fine.\n## Later\n- [ ] T3 More\n- [x] T1")
    once = project.read(LOG)
    project.takeover("done", "a#T2", code=None)
    assert (project.read(LOG), states(project), project.plan()["problems"]) == (once, ["open", "done"], [])


def test_an_agent_of_the_takeover_can_neither_tick_nor_accept(project, monkeypatch):
    path = project.log("draft", f"{BUILD}## Thanks\nTo Dana.\n")
    before = path.read_text()
    for role in "builder", "reviewer", "scout":
        monkeypatch.setenv("HANDOFF_ROLE", role)
        assert "may not" in refusal(tick, project, "a#T2"), role
        assert "may not" in refusal(read.accept, workspace(project), ["draft"]), role
    assert (project.read(LOG), path.read_text()) == (BUILD + DEPLOY, before)


def test_a_builder_started_by_hand_cannot_tick_from_its_worktree(project, steps):
    project.takeover("done", "a#T2", cwd=steps.open("a").worktree, code=2)
    assert states(project) == ["open", "open"]
