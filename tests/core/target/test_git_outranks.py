"""Green, landed and done are what git shows now, whatever the journal remembers."""

import shutil

import pytest

from support.history import builders, kill_after, land, landing, pull_rebase, rev, sh, status, statuses
from support.observing import branches, journal, start

GC = "git reflog expire --expire=now --all; git gc -q --prune=now"
NOT_BAD = {"test": "test ! -e bad"}
TWO_COMMITS = """
    def builder():
        for name in (topic, f"{topic}-more"):
            write(f"{name}.txt", f"{name}\\n")
            sh(f"git add -A && git commit -q --allow-empty -m 'Write {name}'")
"""


def add_dependent(project):
    project.log("b", depends_on=["a"])
    project.commit("Hand b off")


def reset_away_the_only_log(project):
    """Gives the commit that main is back at, and the one that held the log."""
    start(project)
    before = rev(project)
    project.log("a")
    project.run()
    holder = rev(project)
    project.git("reset", "-q", "--hard", before)
    return before, holder


def assert_missing(project):
    """`a` is held, nothing is built on it, and nothing brings it back unasked."""
    add_dependent(project)
    tip = rev(project)
    assert project.lanes()["a"]["state"] == "missing"

    found = project.run(code=3)

    assert not found["finished"]
    assert "takeover retry a" in " ".join(need["hint"] for need in found["needs"] if need["topic"] == "a")
    assert (statuses(project, "a")[0], statuses(project, "b")[:2]) == ("held", ["waiting", "waiting"])
    assert (rev(project), builders(project)) == (tip, ["a"])


def assert_there(project):
    add_dependent(project)
    assert project.lanes()["a"]["state"] == "closed"
    assert project.run()["finished"]
    assert (project.done(), builders(project)) == (["a", "b"], ["a", "b"])


TAKEN_AWAY = {
    "branch -f": "git switch -qc side; git branch -f main $BEFORE; git switch -q main",
    "reset": "git reset -q --hard $BEFORE",
    "reset, keeping done/": "git reset -q $BEFORE; rm a.txt a-more.txt; git add -A; git commit -qm Logs",
    "rebase over the merge": "git rebase -q --onto $BEFORE $MERGE",
    "rebase -i, first dropped": "GIT_SEQUENCE_EDITOR=\"sed -i.old '/Write a$/d'\" git rebase -qi $BEFORE",
    "rebase -i, last dropped": "GIT_SEQUENCE_EDITOR=\"sed -i.old '/Write a-more$/d'\" git rebase -qi $BEFORE",
    "revert": "git revert --no-edit -m 1 $MERGE",
    "revert, then rebase": "git revert --no-edit -m 1 $MERGE; git -c user.name=Me rebase -qf $BEFORE",
    "revert of its commits": "git revert --no-edit $BEFORE..$MERGE^2",
    "revert, thrice": "git revert --no-edit -m 1 $MERGE; git revert --no-edit HEAD; git revert --no-edit HEAD",
}
REWRITTEN = {
    "amend": "git commit -q --amend -m Reworded",
    "squash": "git reset -q --soft $BEFORE; git commit -qm Squashed",
    "squash and edit": "git reset -q --soft $BEFORE; git commit -qm Squashed; echo x > a.txt; git commit -qam Edit",
    "squash and gc": f"git reset -q --soft $BEFORE; git commit -qm All; {GC}",
    "rebase and edit": "git -c user.name=Me rebase -qf $BEFORE; echo x > a.txt; git commit -qam Edit",
    "revert of the revert": "git revert --no-edit -m 1 $MERGE; git revert --no-edit HEAD",
    "put back": "git reset -q --hard $BEFORE; takeover run --yes || test $? = 3; git reset -q --hard $TIP",
    "merged back": "git reset -q --hard $BEFORE; git commit -q --allow-empty -m Mine; git merge -q --no-edit $TIP",
    "file deleted later": "git rm -q a.txt; git commit -qm Obsolete",
}


def land_then(project, script):
    before = land(project, "a", agent=TWO_COMMITS)
    sh(project, script, BEFORE=before, MERGE=landing(project, "a"), TIP=rev(project))


@pytest.mark.parametrize("how", TAKEN_AWAY)
def test_a_landing_that_was_taken_away_holds_its_topic_and_its_dependents(project, how):
    land_then(project, TAKEN_AWAY[how])

    assert_missing(project)


@pytest.mark.parametrize("how", REWRITTEN)
def test_a_landing_that_was_only_rewritten_still_counts(project, how):
    land_then(project, REWRITTEN[how])

    assert_there(project)


@pytest.mark.parametrize("how", ["reset", "rebase over the merge", "revert"])
def test_retry_lands_a_missing_topic_again_and_then_its_dependent(project, how):
    land_then(project, TAKEN_AWAY[how])
    add_dependent(project)

    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert project.git("ls-files", "*.txt").split() == ["a-more.txt", "a.txt", "b-more.txt", "b.txt"]
    assert (project.done(), builders(project)) == (["a", "b"], ["a", "a", "b"])
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["git reset -q --hard $BEFORE", "git revert --no-edit -m 1 $MERGE"])
def test_retry_of_a_missing_topic_starts_from_its_old_work(project, how):
    before = land(project, "a", agent="def builder(): write(f'a-{len(list(Path().glob(\"a-*\")))}.txt')")
    sh(project, how, BEFORE=before, MERGE=landing(project, "a"))

    project.takeover("retry", "a")
    project.run()

    assert project.git("ls-files", "a-*").split() == ["a-0.txt", "a-1.txt"]


@pytest.mark.parametrize("how", ["reset", "revert"])
def test_abandoning_a_missing_topic_reopens_it_and_keeps_its_work(project, how):
    land_then(project, TAKEN_AWAY[how])
    add_dependent(project)

    project.takeover("abandon", "a")

    project.run(code=3)
    assert (project.done(), builders(project)) == ([], ["a"])
    assert [todo["state"] for todo in project.plan()["topics"][0]["todos"]] == ["open"]
    sh(project, GC)
    assert "a.txt" in project.git("log", "--all", "--format=", "--name-only").split()


def test_undo_of_a_missing_landing_refuses(project):
    before = land(project, "a")
    project.git("reset", "-q", "--hard", before)

    assert "no longer" in project.takeover("undo", "a", code=2).text
    assert rev(project) == before


def test_an_approved_dependent_does_not_land_once_its_dependency_is_gone(project):
    project.log("b", depends_on=["a"])
    start(project, "a", run={"reviewer": "person"})
    before = rev(project)
    for topic in "ab":
        project.run(code=3)
        project.takeover("review", topic, "--approve")
    sh(project, TAKEN_AWAY["branch -f"], BEFORE=before)

    project.run(code=3)

    assert (rev(project), project.done(), builders(project)) == (before, [], ["a", "b"])
    assert project.lanes()["a"]["state"] == "missing"


def test_a_reset_while_the_dependent_is_being_built_is_noticed_by_the_live_run(project):
    project.log("b", depends_on=["a"])
    # Closing `a` holds the index of the checkout, so the reset waits for that to be over.
    closed = f"grep -q 'event.:.filed' {journal(project)}"
    reset = f"until {closed}; do sleep 0.05; done; git -C {project.root} reset -q --hard before"
    start(project, "a", agent=f"def builder(): write(f'{{topic}}.txt'); topic == 'b' and sh({reset!r})")
    project.git("tag", "before")

    found = project.run(code=3)

    assert rev(project) == rev(project, "before")
    assert found["lanes"][0]["state"] == "missing"


@pytest.mark.parametrize("moment", ["Landed", "Logged", "Closing"])
def test_a_kill_a_reset_and_a_rerun_do_not_close_the_topic(project, moment):
    start(project, "a")
    before = rev(project)
    kill_after(project, moment)
    project.git("reset", "-q", "--hard", before)

    project.run(code=3)

    assert (rev(project), project.done()) == (before, [])
    assert_missing(project)


def test_a_kill_a_pull_and_a_rerun_land_nothing_twice(project):
    start(project, "a")
    before = rev(project)
    assert project.killed(["Landed"], "run", "--yes").code == -9
    assert project.landed() == ["a"]
    pull_rebase(project, before)

    assert project.run()["finished"]

    assert (project.done(), builders(project), project.landed()) == (["a"], ["a"], [])
    assert len(project.calls("reviewer")) == 1


def test_a_reset_of_only_the_closing_commit_closes_the_topic_without_building_it_again(project):
    land(project, "a")
    project.git("reset", "-q", "--hard", landing(project, "a"))

    assert_there(project)


@pytest.mark.parametrize("how", ["--rebase", "--rebase=merges", "twice"])
def test_after_a_pull_dependents_go_on_and_undo_works(project, how):
    before = land(project, "a", "c", agent=TWO_COMMITS)
    pull_rebase(project, before, how=how if how.startswith("--") else "--rebase")
    if how == "twice":
        pull_rebase(project, rev(project, "FETCH_HEAD"), "theirs-too")
    add_dependent(project)

    assert project.run()["finished"]
    assert sorted(builders(project)) == ["a", "b", "c"]
    project.takeover("undo", "b")
    project.takeover("undo", "a")

    assert project.git("ls-files", "*.txt").split() == ["c-more.txt", "c.txt", "theirs.txt"]
    assert project.done() == ["c"]


def test_once_git_has_pruned_a_rewritten_landing_it_counts_as_there_and_undo_says_what_it_lacks(project):
    pull_rebase(project, land(project, "a"))
    sh(project, GC)

    assert "no longer has the commit" in project.takeover("undo", "a", code=2).err
    assert_there(project)


def test_a_log_that_is_restored_as_the_warning_says_is_committed_again(project):
    start(project)
    project.log("a")
    project.run()
    project.git("reset", "-q", "--hard", "HEAD^")
    [warning] = status(project)["problems"]
    sh(project, warning["hint"].split("`")[1])

    assert project.run()["problems"] == []

    assert project.git("ls-files", "docs") == "docs/handoffs/done/a/log.md"


def test_a_dropped_commit_is_not_mistaken_for_another_with_the_same_subject_and_time(project):
    commit = "git add -A && git commit -qm wip --date=@1900000000"
    land(project, "c", agent=f"def builder(): write(f'{{topic}}.txt'); sh({commit!r})")
    project.log("a")
    before = project.commit()
    project.run()

    project.git("reset", "-q", "--hard", before)

    assert project.lanes()["a"]["state"] == "missing"


def test_a_landing_that_two_pulls_rewrote_still_counts_though_its_lines_have_changed_since(project):
    start(project, "a")
    project.git("branch", "theirs")
    project.run()
    for topic in "b", "c":
        sh(project, "git switch -q theirs")
        sh(project, f"git commit -q --allow-empty -m 'News for {topic}' && git switch -q main && git rebase -q theirs")
        project.log(topic)
        project.commit()
        assert project.run()["finished"]
    project.write("a.txt", "changed since\n")
    shutil.rmtree(project.root / "docs/handoffs/done/a")  # its results would be a trace of it
    project.commit()

    assert project.lanes()["a"]["state"] == "closed"


def test_undo_still_refuses_for_a_dependent_that_a_pull_rewrote(project):
    project.log("b", depends_on=["a"])
    pull_rebase(project, land(project, "a"))

    assert "takeover undo b" in project.takeover("undo", "a", code=2).err


def test_a_topic_whose_undo_was_reset_away_is_landed_again_and_can_be_undone(project):
    land(project, "a")
    tip = rev(project)
    project.takeover("undo", "a")
    project.git("reset", "-q", "--hard", tip)

    add_dependent(project)
    assert project.run()["finished"]
    project.takeover("undo", "b")
    project.takeover("undo", "a")
    assert project.git("ls-files", "*.txt") == ""


@pytest.mark.parametrize("depth", [[], ["--depth=1"]], ids=["full", "shallow"])
def test_a_topic_that_another_clone_finished_counts_as_there(project, tmp_path, depth):
    land(project, "a")
    add_dependent(project)
    project.git("clone", "-q", *depth, project.root.as_uri(), str(tmp_path / "clone"))

    assert project.run(cwd=tmp_path / "clone")["finished"]

    assert builders(project) == ["a", "b"]


def test_a_landing_beyond_the_edge_of_a_shallow_history_counts_as_there(project):
    land(project, "a")
    project.write("a.txt", "edited\n")
    project.commit()
    project.git("clone", "-q", ".", str(project.shared / "origin"))
    project.git("fetch", "-q", "--depth=1", (project.shared / "origin").as_uri(), "main")

    assert_there(project)


@pytest.mark.parametrize("how", ["reset", "pull", "commit", "amend", "new command"])
def test_green_is_said_only_of_the_code_at_the_tip(project, how):
    project.write("bad", "")
    red = project.commit()
    project.git("rm", "-q", "bad")
    before = land(project, "a", checks=NOT_BAD)
    assert status(project)["health"] == "green"
    if how == "reset":
        project.git("checkout", red, "--", "bad")
        project.git("reset", "-q", "--hard", project.git("commit-tree", "-p", red, "-mOld", project.git("write-tree")))
    elif how == "pull":
        pull_rebase(project, before, "bad")
    elif how == "new command":
        project.configure(checks={"test": "false"})
    else:
        sh(project, f"touch bad; git add bad; git commit -qm Bad {'--amend' if how == 'amend' else ''}")

    assert status(project)["health"] != "green"
    assert "green" not in project.takeover("status").text
    assert project.run(code=None)["health"] != "green"


def test_red_is_not_said_of_a_tip_that_has_been_mended(project):
    start(project, "a", checks=NOT_BAD)
    sh(project, "touch bad; git add bad; git commit -qm Bad")
    project.takeover("run", "--yes", code=1)
    assert status(project)["health"] == "red"

    project.git("reset", "-q", "--hard", "HEAD^")

    assert status(project)["health"] != "red"
    assert project.run()["health"] == "green"


@pytest.mark.parametrize("command", [["status"], ["plan"], ["run", "--yes"]], ids=lambda words: words[0])
def test_a_reset_that_takes_the_only_copy_of_a_log_names_the_commit_that_holds_it(project, command):
    before, holder = reset_away_the_only_log(project)
    assert not list(project.root.glob("docs/handoffs/**/log.md"))

    said = project.takeover(*command, code=None).text

    assert holder[:7] in said and " a" in said
    assert rev(project) == before


def test_a_reset_that_takes_the_only_copy_of_a_reopened_log_names_its_commit_too(project):
    start(project)
    before = rev(project)
    project.log("a")
    project.run()
    project.takeover("undo", "a", "--yes")
    holder = rev(project)
    project.git("reset", "-q", "--hard", before)

    assert f"its log is gone; the commit {holder[:12]} holds it" in project.takeover("status", code=None).text


def test_retry_of_a_topic_whose_log_a_reset_took_builds_it_or_says_where_the_log_is(project):
    _, holder = reset_away_the_only_log(project)

    project.takeover("retry", "a", code=None)

    said = project.takeover("run", "--yes", code=None).text
    assert project.done() == ["a"] or holder[:7] in said


def test_every_view_names_the_branch_that_the_work_landed_on(project):
    start(project, "a")
    project.git("switch", "-qc", "mine")

    project.run("--target", "main")

    assert project.landed() == ["a"]
    assert project.lanes()["a"]["state"] == "closed"
    report = project.takeover("report").text
    assert "`main`" in report and "`mine`" not in report
    assert status(project)["target"] == project.plan()["target"] == "main"
    again = project.run(code=None)
    assert again["target"] == "main" or "closed" not in [topic["status"] for topic in again["topics"]]


@pytest.mark.parametrize("how", ["abandon", "undo", "reset", "revert"])
def test_a_held_topic_is_held_in_every_view(project, how):
    start(project, "a")
    before = rev(project)
    project.next() if how == "abandon" else project.run()
    sh(project, TAKEN_AWAY.get(how, f"takeover {how} a"), BEFORE=before, MERGE=landing(project, "a"))

    assert statuses(project, "a")[0] == "held" and set(statuses(project, "a")) <= {"held", None}
    assert "takeover retry a" in project.takeover("plan").text


def test_the_report_of_a_missing_topic_says_so_and_names_no_deleted_branch(project):
    project.git("reset", "-q", "--hard", land(project, "a"))

    assert "no longer" in project.takeover("report").text
    assert "no longer" in project.takeover("status").text
    assert "handoff/a" in branches(project) or "`handoff/a`" not in project.takeover("report").text


def test_a_renamed_target_still_holds_its_landings(project):
    land(project, "a")
    project.git("branch", "-m", "trunk")

    assert_there(project)
    assert "main" not in branches(project)


def test_a_topic_landed_on_one_branch_is_not_there_for_a_dependent_on_another(project):
    before = land(project, "a")
    project.git("switch", "-qc", "release", before)
    add_dependent(project)

    project.run(code=None)

    assert project.git("ls-files", "*.txt").split() in ([], ["a.txt", "b.txt"])


def test_a_done_folder_that_was_pruned_is_not_reported_as_lost(project):
    land(project, "a")
    shutil.rmtree(project.root / "docs/handoffs/done")
    project.commit("Prune")

    found = project.run()

    assert (found["needs"], found["problems"]) == ([], [])
