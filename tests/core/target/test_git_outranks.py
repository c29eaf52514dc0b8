"""Landed and done are what git shows now, whatever the journal remembers."""

import shutil

import pytest

from support.documents import job_topics, lane_states, topic_statuses
from support.landings import land, prepared
from support.library import look, retry, undo
from support.meddling import pull_rebase
from support.observing import branches, builders, landing, rev
from support.project import start
from support.steps import Steps

pytestmark = pytest.mark.usefixtures("unconfined")  # only such a builder can make commits of its own
GC = "git reflog expire --expire=now --all; git gc -q --prune=now"
TWO_COMMITS = """
    def builder():
        for name in (topic, f"{topic}-more"):
            sh(f"echo {name} >> {name}.txt && git add -A && git commit -qm 'Write {name}'")
"""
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
LOG_LEFT_IN_DONE = {
    "restored": "git reset -q --hard $BEFORE; rm -r docs/handoffs/a; git restore --source=$TIP docs/handoffs/done",
    "never removed": "git reset -q $BEFORE; rm a.txt a-more.txt",
}
REWRITTEN = {
    "amend": "git commit -q --amend -m Reworded",
    "squash": "git reset -q --soft $BEFORE; git commit -qm Squashed",
    "squash and edit": "git reset -q --soft $BEFORE; git commit -qm Squashed; echo x > a.txt; git commit -qam Edit",
    "squash and gc": f"git reset -q --soft $BEFORE; git commit -qm All; {GC}",
    "rebase and edit": "git -c user.name=Me rebase -qf $BEFORE; echo x > a.txt; git commit -qam Edit",
    "revert of the revert": "git revert --no-edit -m 1 $MERGE; git revert --no-edit HEAD",
    "merged back": "git reset -q --hard $BEFORE; git commit -q --allow-empty -m Mine; git merge -q --no-edit $TIP",
    "file deleted later": "git rm -q a.txt; git commit -qm Obsolete",
}


def land_two_commits(project):
    start(project, "a", agent=TWO_COMMITS)
    project.run()


@pytest.fixture
def project(tmp_path):
    """Each test begins after a takeover that has landed `a`."""
    return prepared(tmp_path, land_two_commits)


def before_a(project):
    return rev(project, f"{landing(project, 'a')}^1")


def rewrite(project, script):
    project.sh(script, BEFORE=before_a(project), MERGE=landing(project, "a"), TIP=rev(project))


def add_dependent(project):
    project.log("b", depends_on=["a"])
    project.commit("Hand b off")


def assert_there(project):
    """`a` counts as landed, so its dependent may be built."""
    add_dependent(project)
    found = look(project)
    assert (lane_states(found), found["needs"]) == ({"a": "closed"}, [])
    assert (project.done(), topic_statuses(found)) == (["a"], {"a": "closed", "b": "ready"})


@pytest.mark.parametrize("how", TAKEN_AWAY)
def test_a_landing_that_was_taken_away_holds_its_topic_and_its_dependents(project, how):
    rewrite(project, TAKEN_AWAY[how])
    add_dependent(project)

    found = look(project)

    assert not found["finished"] and lane_states(found) == {"a": "missing"}
    assert "takeover retry a" in " ".join(need["hint"] for need in found["needs"] if need["topic"] == "a")
    assert topic_statuses(found) == {"a": "held", "b": "waiting"}


@pytest.mark.parametrize("how", ["reset", "reset, keeping done/", "revert"])
def test_a_run_neither_builds_on_a_missing_landing_nor_brings_it_back(project, how):
    rewrite(project, TAKEN_AWAY[how])
    add_dependent(project)
    tip = rev(project)

    found = project.run(code=3)

    assert not found["finished"] and topic_statuses(found) == {"a": "held", "b": "waiting"}
    assert (rev(project), builders(project)) == (tip, ["a"])
    assert topic_statuses(project.plan())["b"] == "waiting"


@pytest.mark.parametrize("how", REWRITTEN)
def test_a_landing_that_was_only_rewritten_still_counts(project, how):
    rewrite(project, REWRITTEN[how])

    assert_there(project)


def test_a_landing_that_was_put_back_counts_again(project):
    tip = rev(project)
    rewrite(project, TAKEN_AWAY["reset"])
    project.run(code=3)

    project.git("reset", "-q", "--hard", tip)

    assert_there(project)


@pytest.mark.parametrize("how", ["reset", "rebase over the merge"])
def test_retry_lands_a_missing_topic_again_from_its_old_work(project, how):
    rewrite(project, TAKEN_AWAY[how])
    add_dependent(project)

    retry(project, "a")

    assert topic_statuses(look(project)) == {"a": "ready", "b": "waiting"}
    land(project, "a")  # which writes only a.txt
    assert project.git("ls-files", "*.txt").split() == ["a-more.txt", "a.txt"]
    assert (project.done(), topic_statuses(look(project))["b"]) == (["a"], "ready")
    assert project.git("status", "--porcelain") == ""


def test_after_a_retry_one_run_lands_the_missing_topic_and_then_its_dependent(project):
    rewrite(project, TAKEN_AWAY["revert"])
    add_dependent(project)

    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert project.git("ls-files", "*.txt").split() == ["a-more.txt", "a.txt", "b-more.txt", "b.txt"]
    assert project.read("a.txt") == "a\na\n", "its builder starts from the old work"
    assert (project.done(), builders(project)) == (["a", "b"], ["a", "a", "b"])
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["reset", "revert"])
def test_abandoning_a_missing_topic_reopens_it_and_keeps_its_work(project, how):
    rewrite(project, TAKEN_AWAY[how])
    add_dependent(project)

    project.takeover("abandon", "a")

    project.run(code=3)
    assert (project.done(), builders(project)) == ([], ["a"])
    assert [todo["state"] for todo in project.plan()["topics"][0]["todos"]] == ["open"]
    project.sh(GC)
    assert "a.txt" in project.git("log", "--all", "--format=", "--name-only").split()


def test_abandoning_takes_a_retry_back(project):
    rewrite(project, TAKEN_AWAY["reset"])
    retry(project, "a")

    project.takeover("abandon", "a")

    assert topic_statuses(look(project)) == {"a": "held"}


def test_undo_of_a_missing_landing_refuses(project):
    before = before_a(project)
    project.git("reset", "-q", "--hard", before)

    assert "no longer" in project.takeover("undo", "a", code=2).text
    assert rev(project) == before


def test_an_approved_dependent_does_not_land_once_its_dependency_is_gone(project):
    before = before_a(project)
    project.log("b", depends_on=["a"])
    with Steps(project) as steps:
        steps.approved("b")
    rewrite(project, TAKEN_AWAY["branch -f"])

    found = project.run(code=3)

    assert (rev(project), project.done(), builders(project)) == (before, [], ["a"])
    assert lane_states(found) == {"a": "missing", "b": "approved"}


def test_a_reset_of_only_the_closing_commit_closes_the_topic_without_building_it_again(project):
    project.git("reset", "-q", "--hard", landing(project, "a"))
    add_dependent(project)

    assert lane_states(look(project)) == {"a": "closed"}
    assert (job_topics(project.next()), project.done()) == (["b"], ["a"])


def land_a_and_c(project):
    start(project, "a", "c", agent=TWO_COMMITS)
    project.git("tag", "before")
    project.run()


@pytest.mark.parametrize("how", ["--rebase", "--rebase=merges", "twice"])
def test_after_a_pull_dependents_go_on_and_undo_works(tmp_path, how):
    project = prepared(tmp_path, land_a_and_c)
    pull_rebase(project, "before", how=how if how.startswith("--") else "--rebase")
    if how == "twice":
        pull_rebase(project, rev(project, "FETCH_HEAD"), "theirs-too")
    add_dependent(project)

    assert topic_statuses(look(project)) == {"a": "closed", "b": "ready", "c": "closed"}
    if how == "twice":
        land(project, "b")
        undo(project, "b")
    undo(project, "a")

    assert project.git("ls-files", "*.txt").split() == ["c-more.txt", "c.txt", "theirs.txt"]
    assert project.done() == ["c"]


def test_gc_prunes_no_landing_so_one_that_was_rebased_can_be_undone_after_later_ones(project):
    pull_rebase(project, before_a(project))
    project.log("c")
    land(project, "c")
    project.sh(GC)

    undo(project, "a")

    assert not (project.root / "a.txt").exists()


def test_a_rewritten_landing_that_nothing_held_counts_as_there_and_undo_says_what_it_lacks(project):
    pull_rebase(project, before_a(project))
    project.sh(f"git update-ref -d refs/handoff/held; {GC}")

    assert "no longer has the commit" in project.takeover("undo", "a", code=2).err
    assert_there(project)
    assert project.run()["finished"]
    assert (project.done(), builders(project)) == (["a", "b"], ["a", "b"])


def test_undo_still_refuses_for_a_dependent_that_a_pull_rewrote(project):
    add_dependent(project)
    land(project, "b")
    pull_rebase(project, before_a(project))

    assert "takeover undo b" in project.takeover("undo", "a", code=2).err


def test_a_topic_whose_undo_was_reset_away_is_landed_again_and_can_be_undone(project):
    tip = rev(project)
    undo(project, "a")
    project.git("reset", "-q", "--hard", tip)

    add_dependent(project)
    assert topic_statuses(look(project))["b"] == "ready"
    land(project, "b")
    assert look(project)["finished"]
    undo(project, "b")
    undo(project, "a")
    assert project.git("ls-files", "*.txt") == ""


def test_neither_abandon_nor_retry_reopens_a_topic_whose_undo_was_reset_away(project):
    tip = rev(project)
    undo(project, "a")
    project.git("reset", "-q", "--hard", tip)

    assert "takeover undo a" in project.takeover("abandon", "a", code=2).text
    project.takeover("retry", "a", code=None)

    assert (project.done(), project.git("status", "--porcelain")) == (["a"], "")


@pytest.mark.parametrize("depth", [[], ["--depth=1"]], ids=["full", "shallow"])
def test_a_topic_that_another_clone_finished_counts_as_there(project, tmp_path, depth):
    add_dependent(project)
    project.git("clone", "-q", *depth, project.root.as_uri(), str(tmp_path / "clone"))
    project.root = tmp_path / "clone"

    assert topic_statuses(look(project)) == {"b": "ready"}
    if depth:
        land(project, "b")
        assert look(project)["finished"]


def test_a_landing_beyond_the_edge_of_a_shallow_history_counts_as_there(project):
    project.write("a.txt", "edited\n")
    project.commit()
    project.git("clone", "-q", ".", str(project.shared / "origin"))
    project.git("fetch", "-q", "--depth=1", (project.shared / "origin").as_uri(), "main")

    assert_there(project)


@pytest.mark.parametrize("how", ["abandon", "undo", "reset", "revert"])
def test_a_held_topic_is_held_in_every_view(project, how):
    topic = "a"
    if how == "abandon":
        topic = "c"
        with Steps(project) as steps:
            steps.start(topic)
        project.takeover("abandon", topic)
    elif how == "undo":
        undo(project, topic)
    else:
        rewrite(project, TAKEN_AWAY[how])

    assert topic_statuses(look(project))[topic] == "held"
    for document in project.plan(), project.handoff("list", "--json").json:
        assert topic_statuses(document).get(topic) in ("held", None)
    assert f"takeover retry {topic}" in project.takeover("plan").text


def test_the_report_of_a_missing_topic_says_so_and_names_no_deleted_branch(project):
    rewrite(project, TAKEN_AWAY["reset"])

    report = project.takeover("report").text

    assert "no longer" in report
    assert "no longer" in project.takeover("status").text
    assert "handoff/a" in branches(project) or "`handoff/a`" not in report


def test_a_renamed_target_still_holds_its_landings(project):
    project.git("branch", "-m", "trunk")

    assert_there(project)
    land(project, "b")
    assert project.landed("trunk") == ["a", "b"]
    assert "main" not in branches(project)


def test_a_topic_landed_on_one_branch_is_not_there_for_a_dependent_on_another(project):
    project.git("switch", "-qc", "release", before_a(project))
    add_dependent(project)

    assert "b" not in job_topics(project.next())

    assert project.git("ls-files", "*.txt") == ""


def test_a_done_folder_that_was_pruned_is_not_reported_as_lost(project):
    shutil.rmtree(project.root / "docs/handoffs/done")
    project.commit("Prune")

    found = project.run()

    assert (found["needs"], found["problems"]) == ([], [])


def another_takeover(project, code):
    project.log("c")
    return project.run(code=code)


@pytest.mark.parametrize("how", LOG_LEFT_IN_DONE)
def test_a_log_in_done_whose_work_was_reset_away_is_named_after_later_takeovers_too(project, how):
    rewrite(project, LOG_LEFT_IN_DONE[how])

    found = another_takeover(project, code=3)

    assert not found["finished"] and topic_statuses(found) == {"a": "held", "c": "closed"}
    assert "takeover retry a" in " ".join(need["hint"] for need in found["needs"] if need["topic"] == "a")
    assert "no longer" in project.takeover("report").text
    retry(project, "a")
    assert project.run()["finished"]
    assert project.git("ls-files", "*.txt").split() == ["a-more.txt", "a.txt", "c-more.txt", "c.txt"]


def test_a_revert_is_on_record_in_git_so_later_takeovers_do_not_name_it(project):
    rewrite(project, TAKEN_AWAY["revert"])

    found = another_takeover(project, code=0)

    assert (found["needs"], topic_statuses(found)) == ([], {"c": "closed"})
    assert topic_statuses(project.handoff("list", "--all", "--json").json) == {"a": "held", "c": "done"}


def test_a_later_handoff_of_the_same_name_is_not_held_for_the_one_that_was_reset_away(project):
    rewrite(project, LOG_LEFT_IN_DONE["restored"])
    project.log("a", "### Todos\n- [ ] T1 Write it differently\n  - files: `a.txt`, `a-more.txt`\n")

    found = project.run(code=None)

    assert (found["needs"], topic_statuses(found)) == ([], {"a": "closed"})
