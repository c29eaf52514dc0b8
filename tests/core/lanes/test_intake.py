"""A builder can leave its lane in any state. Its work lands whole or goes back, and nothing else moves."""

import pytest

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.lanes import cleanup
from handoff_takeover.errors import HandoffError
from support.documents import told
from support.library import words_of
from support.observing import branches, files, sent_back, subjects, survives, worktrees
from support.project import start
from support.sloppy import COMMIT, WORK, begin, build
from support.steps import sh

TWO_COMMITS = f"{WORK} && {COMMIT} One && echo precious > b.txt && {COMMIT} Two"
SIDE = (
    f"git switch -qc side && echo side > a.txt && {COMMIT} Side && git switch -q - && "
    f"echo precious > a.txt && {COMMIT} Mine"
)
UNFINISHED = {
    "rebase": f"{TWO_COMMITS} && GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2",
    "merge": f"{SIDE} && ! git merge side",
    "cherry-pick": f"{SIDE} && ! git cherry-pick side",
    "revert": f"{TWO_COMMITS} && echo more > b.txt && {COMMIT} Three && ! git revert --no-edit HEAD^",
    "am": f"{SIDE} && ! git format-patch -1 --stdout side | git am",
    "bisect": f"{TWO_COMMITS} && git bisect start HEAD HEAD~2",
}
DELETE_BRANCH = "git switch -q --detach && git branch -qD handoff/a"


def user_elsewhere(steps, **config):
    """The target is main, and nobody has it checked out."""
    start(steps.project, "a", agent=None, extra='target = "main"', **config)
    steps.project.git("branch", "release")
    steps.project.git("switch", "-qc", "mine")
    return steps.start()


@pytest.mark.parametrize("branch", ["main", "release"])
def test_failing_code_left_on_a_branch_of_the_users_is_never_committed_there(project, steps, branch):
    lane = user_elsewhere(steps, checks={"test": "test ! -e broken.txt"}, run={"attempts": 2})
    tip = project.git("rev-parse", "main")

    back = steps.verify(lane, f"git switch -q {branch} && echo precious > broken.txt && {WORK}")
    assert f"switched to the branch {branch}" in str(back.summary)
    assert steps.verify(lane, "true")

    assert project.git("rev-parse", "main", "release", "mine").split() == [tip] * 3
    assert lane.phase == "failed" and survives(project, "precious")


def test_a_builder_that_returns_from_main_lands(project, steps):
    lane = user_elsewhere(steps)
    steps.take(lane, f"git switch -q main && {WORK}")

    steps.finish(lane, "git switch -q handoff/a")

    assert project.landed() == ["a"] and files(project) == {"a.txt"}


OWN_PLACES = {
    "new": f"git switch -qc feature && {WORK}",
    "new, committed": f"git switch -qc feature && {WORK} && {COMMIT} Mine",
    "renamed": f"git branch -m feature && {WORK}",
    "committed, renamed": f"{WORK} && {COMMIT} Mine && git branch -m feature",
    "replaced": f"git switch -qc feature && git branch -qD handoff/a && {WORK}",
    "deleted": f"{WORK} && {COMMIT} Mine && {DELETE_BRANCH}",
    "two new": f"git switch -qc one && {WORK} && {COMMIT} Mine && git switch -qc two",
    "new from main": f"git switch -qc feature main && {WORK}",
}


def test_work_on_a_branch_that_the_builder_made_is_carried_back(project, steps):
    topics = {name: f"t{number}" for number, name in enumerate(OWN_PLACES)}
    start(project, *topics.values(), agent=None)
    lanes = []
    for name, topic in topics.items():
        lanes.append(steps.start(topic))
        command = OWN_PLACES[name].replace("a.txt", f"{topic}.txt").replace("handoff/a", f"handoff/{topic}")
        assert steps.verify(lanes[-1], command.replace("feature", f"feature-{topic}")) is None, name
        steps.review(lanes[-1])

    steps.land_and_end(*lanes)

    assert project.landed() == list(topics.values())
    assert files(project) == {f"{topic}.txt" for topic in topics.values()}
    assert worktrees(project) == [], told(steps.status())


def test_work_on_a_detached_head_lands_and_leaves_nothing(project, steps):
    steps.finish(begin(steps), f"git checkout -q --detach && {WORK}")

    assert project.read("a.txt") == "done\n"
    assert (worktrees(project), branches(project)) == ([], ["main"])


@pytest.mark.parametrize("edited", ["a.txt", "draft.txt"])
def test_an_older_branch_of_the_users_does_not_land_with_the_lane(project, steps, edited):
    start(project, "a", agent=None)
    project.git("switch", "-qc", "draft")
    project.write("draft.txt", "not ready\n")
    tip = project.commit()
    project.git("switch", "-q", "main")
    lane = steps.start()

    assert steps.take(lane, f"git switch -q draft && echo done >> {edited}")
    assert "draft" in steps.news_in_next_brief(lane)
    steps.take(lane, "true")

    assert project.git("rev-parse", "draft") == tip and tip not in project.git("rev-list", "main", lane.branch)


@pytest.mark.parametrize(
    "leave", ["git switch -q --detach HEAD^", "git switch -qc other HEAD^"], ids=["detached", "branch"]
)
def test_a_commit_left_behind_on_the_lanes_branch_is_not_lost(project, steps, leave):
    lane = begin(steps)

    assert steps.take(lane, f"echo precious > b.txt && {COMMIT} First && {leave} && {WORK}")
    assert steps.take(lane, "true")

    assert project.git("show", f"{lane.branch}:b.txt") == "precious"


@pytest.mark.usefixtures("unconfined")
def test_a_builder_that_never_finishes_its_rebase_fails_the_run(project):
    status = build(project, UNFINISHED["rebase"], "true", code=1)

    assert project.landed() == project.done() == []
    assert " rebase " in sent_back(project) and "rebase" in told(status)
    assert survives(project, "precious")


@pytest.mark.parametrize("operation", [name for name in UNFINISHED if name != "rebase"])
def test_an_unfinished_operation_goes_back_by_name(project, steps, operation):
    lane = begin(steps, run={"attempts": 2})

    assert steps.take(lane, UNFINISHED[operation])
    assert f" {operation} " in steps.news_in_next_brief(lane).replace("`", " ")
    assert steps.take(lane, "true")

    assert lane.phase == "failed" and f" {operation} " in told(steps.status())
    assert survives(project, "precious")


@pytest.mark.parametrize("where", ["true", "git switch -qc feature"], ids=["lane's branch", "own branch"])
def test_a_rebase_that_is_finished_in_the_second_round_lands_whole(project, steps, where):
    lane = begin(steps)
    assert steps.take(lane, f"{where} && {UNFINISHED['rebase']}")

    steps.finish(lane, "git rebase --continue")

    assert files(project) == {"a.txt", "b.txt"} and worktrees(project) == []


@pytest.mark.parametrize(
    "command",
    [
        f"git checkout -q --orphan fresh && {WORK}",
        f"git checkout -q --orphan fresh && {WORK} && {COMMIT} Fresh",
        f"git reset -q --soft HEAD^ && {WORK} && {COMMIT} Squashed",
        f"git reset -q --hard HEAD^ && {WORK}",
        f"{WORK} && git add -A && git commit -q --amend -m Amended",
    ],
    ids=["unborn orphan", "orphan", "squashed into the base", "reset", "amended the base"],
)
def test_history_that_no_longer_grows_from_the_base_goes_back(project, steps, command):
    lane = begin(steps, run={"attempts": 1})

    steps.verify(lane, command.replace("done", "precious"))

    assert lane.phase == "failed" and survives(project, "precious")
    said = told(steps.status())
    assert "fresh" in said or "no longer holds main" in said


@pytest.mark.parametrize("extra", ["", '[worktrees]\ndir = ".lanes"'], ids=["beside the checkout", "inside it"])
@pytest.mark.parametrize("is_replaced", [False, True], ids=["deleted", "replaced"])
def test_a_lane_without_its_git_file_commits_nothing_anywhere(project, steps, extra, is_replaced):
    project.write(".gitignore", ".lanes/\n")
    lane = begin(steps, extra=extra)
    tip = project.git("rev-parse", "HEAD")
    project.write("README.md", "the user's edit\n")
    sh(lane, "echo precious > a.txt && rm .git")

    if is_replaced:
        with pytest.raises(HandoffError) as raised:
            steps.take(lane, "git init -q")
        assert ".git" in words_of(raised)
    else:
        assert steps.take(lane) is None
        assert files(project, lane.head) == {".gitignore", "a.txt"}

    assert (lane.worktree / "a.txt").exists()
    assert project.git("status", "--porcelain", "README.md") == " M README.md"
    assert (project.git("branch", "--show-current"), project.git("rev-parse", "main")) == ("main", tip)


ABANDONED = {
    **{name: UNFINISHED[name] for name in ("rebase", "merge", "bisect")},
    "uncommitted": "echo precious > a.txt",
    "on the user's branch": "git switch -q release && echo precious > a.txt",
    "renamed": "git branch -m feature && echo precious > a.txt",
    "deleted": f"echo precious > a.txt && {COMMIT} Mine && {DELETE_BRANCH}",
    "orphan": "git checkout -q --orphan fresh && echo precious > a.txt",
    "no git file": "echo precious > a.txt && rm .git",
    "hidden": "git update-index --assume-unchanged README.md && echo precious > README.md",
    "credentials": "echo API_KEY=precious > .env",
}


@pytest.mark.parametrize("state", ABANDONED)
def test_abandoning_a_lane_in_any_state_loses_nothing_and_moves_no_other_branch(project, steps, state):
    lane = user_elsewhere(steps)
    tip = project.git("rev-parse", "HEAD")
    sh(lane, ABANDONED[state])

    steps.takeover.record(e.Abandoned(lane=lane.number))
    steps.clean(lane)
    steps.end()
    cleanup.try_again(steps.ws)  # as the next command does

    assert lane.state == "abandoned" and survives(project, "precious")
    assert project.git("rev-parse", "main", "release").split() == [tip] * 2


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (TWO_COMMITS, {"One", "Two"}),
        (f"{TWO_COMMITS} && git commit -q --amend -m Better", {"One", "Better"}),
        (f"{TWO_COMMITS} && git reset -q --soft HEAD~2 && {COMMIT} Both", {"Both"}),
        (f"{TWO_COMMITS} && git bisect start HEAD HEAD~2 && git bisect reset", {"One", "Two"}),
        (f"{TWO_COMMITS} && MAIN_MOVES && git merge -q --no-edit main", {"One", "Two"}),
        (f"{TWO_COMMITS} && MAIN_MOVES && git rebase -q main", {"One", "Two"}),
    ],
    ids=["commits", "amends", "squashes", "bisects", "merges main", "rebases on main"],
)
def test_a_tidy_builder_keeps_its_commits_and_is_not_disturbed(project, steps, command, kept):
    moves = f"(cd {project.root} && echo KEY=1 > .env && {COMMIT} Theirs)"

    steps.finish(begin(steps, checks={}), command.replace("MAIN_MOVES", moves))

    log = subjects(project, "main")
    assert kept <= set(log) and len(log) == len(set(log))
    assert {"a.txt", "b.txt"} <= files(project) and (".env" in files(project)) == ("MAIN_MOVES" in command)
    assert (worktrees(project), branches(project)) == ([], ["main"]), told(steps.status())


@pytest.mark.parametrize("rewrite", ["git commit -qa --amend -m Mended", f"git reset -q main && {COMMIT} Mended"])
def test_a_builder_may_rewrite_its_first_round_in_the_second(project, steps, rewrite):
    lane = begin(steps, checks={"test": "! grep -qs wrong a.txt"})
    assert steps.verify(lane, f"echo wrong > a.txt && {COMMIT} Wrong")

    steps.finish(lane, f"{WORK} && {rewrite}")

    assert project.read("a.txt") == "done\n" and worktrees(project) == []
