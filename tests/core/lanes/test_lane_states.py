"""A builder can leave its lane in any state. Its work lands whole or goes back, and nothing else moves."""

from pathlib import Path

import pytest

from support.observing import branches, start, worktrees
from support.project import wait_until
from support.sloppy import COMMIT, WORK, approve_together, build, files, sent_back, shell, survives, told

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


def user_elsewhere(project, *rounds, **config):
    """The target is main, and nobody has it checked out. Returns where it stands."""
    start(project, "a", agent=shell(*rounds), run={"attempts": 2}, extra='target = "main"', **config)
    project.git("switch", "-qc", "mine")
    return project.git("rev-parse", "main")


@pytest.mark.parametrize("branch", ["main", "release"])
def test_failing_code_left_on_a_branch_of_the_users_is_never_committed_there(project, branch):
    rounds = f"git switch -q {branch} && echo precious > broken.txt && {WORK}", "true"
    tip = user_elsewhere(project, *rounds, checks={"test": "test ! -e broken.txt"})
    project.git("branch", "release")

    status = project.run(code=1)

    assert project.git("rev-parse", "main", "release", "mine").split() == [tip] * 3
    assert not status["finished"] and survives(project, "precious")


def test_a_builder_that_returns_from_main_lands(project):
    user_elsewhere(project, f"git switch -q main && {WORK}", "git switch -q handoff/a")

    project.run(code=None)

    assert project.landed() == ["a"] and files(project) == {"a.txt"}


@pytest.mark.parametrize(("before", "after"), [("git switch -q main", "true"), ("true", "git branch -f main")])
def test_a_builders_own_commit_on_main_is_named_and_not_shown_as_green(project, before, after):
    command = f"{before} && touch broken.txt && {WORK} && {COMMIT} Oops && {after}"
    user_elsewhere(project, command, "true", checks={"test": "test ! -e broken.txt"})

    status = project.run(code=None)

    assert status["health"] != "green" and not status["finished"]
    assert project.git("log", "-1", "--format=%s", "main") == "Oops"
    assert project.git("rev-parse", "--short=7", "main") in told(status)


@pytest.mark.parametrize(
    "command",
    [
        f"git switch -qc feature && {WORK}",
        f"git switch -qc feature && {WORK} && {COMMIT} Mine",
        f"git branch -m feature && {WORK}",
        f"{WORK} && {COMMIT} Mine && git branch -m feature",
        f"git switch -qc feature && git branch -qD handoff/a && {WORK}",
        f"{WORK} && {COMMIT} Mine && {DELETE_BRANCH}",
        f"git switch -qc one && {WORK} && {COMMIT} Mine && git switch -qc two",
        f"git switch -qc feature main && {WORK}",
    ],
    ids=["new", "new, committed", "renamed", "committed, renamed", "replaced", "deleted", "two new", "new from main"],
)
def test_work_on_a_branch_that_the_builder_made_is_carried_back(project, command):
    status = build(project, command)

    assert project.landed() == ["a"] and files(project) == {"a.txt"}
    assert len(project.calls("builder")) == 1
    assert worktrees(project) == [], told(status)


@pytest.mark.parametrize("edited", ["a.txt", "draft.txt"])
def test_an_older_branch_of_the_users_does_not_land_with_the_lane(project, edited):
    start(project, "a", agent=shell(f"git switch -q draft && echo done >> {edited}", "true"))
    project.git("switch", "-qc", "draft")
    project.write("draft.txt", "not ready\n")
    tip = project.commit()
    project.git("switch", "-q", "main")

    project.run(code=None)

    assert project.git("rev-parse", "draft") == tip and tip not in project.git("rev-list", "main")
    assert "draft" in sent_back(project)


@pytest.mark.parametrize(
    "leave", ["git switch -q --detach HEAD^", "git switch -qc other HEAD^"], ids=["detached", "branch"]
)
def test_a_commit_left_behind_on_the_lanes_branch_is_not_lost(project, leave):
    build(project, f"echo precious > b.txt && {COMMIT} First && {leave} && {WORK}", "true", code=None)

    assert survives(project, "precious")


@pytest.mark.parametrize("operation", UNFINISHED)
def test_an_unfinished_operation_goes_back_by_name(project, operation):
    status = build(project, UNFINISHED[operation], "true", code=1)

    assert project.landed() == project.done() == []
    assert f" {operation} " in sent_back(project).replace("`", " ") and operation in told(status)
    assert survives(project, "precious")


@pytest.mark.parametrize("where", ["true", "git switch -qc feature"], ids=["lane's branch", "own branch"])
def test_a_rebase_that_is_finished_in_the_second_round_lands_whole(project, where):
    build(project, f"{where} && {UNFINISHED['rebase']}", "git rebase --continue")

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
def test_history_that_no_longer_grows_from_the_base_goes_back(project, command):
    status = build(project, command.replace("done", "precious"), attempts=1, code=1)

    assert project.landed() == [] and survives(project, "precious")
    assert any(cause in told(status) for cause in ("fresh", "no longer holds main"))


@pytest.mark.parametrize("inside", [False, True], ids=["beside the checkout", "inside the checkout"])
@pytest.mark.parametrize("then", ["true", "git init -q"], ids=["deleted", "replaced"])
def test_a_lane_without_its_git_file_commits_nothing_anywhere(project, inside, then):
    extra = '[worktrees]\ndir = ".lanes"' if inside else ""
    project.write(".gitignore", ".lanes/\n")
    start(project, "a", agent=shell(f"echo precious > a.txt && rm .git && {then}", "true"), extra=extra)
    tip = project.git("rev-parse", "HEAD")
    project.write("README.md", "the user's edit\n")

    status = project.run(code=None)

    assert Path(project.calls("builder")[0]["cwd"], "a.txt").exists() or "a.txt" in files(project)
    assert project.git("status", "--porcelain", "README.md") == " M README.md"
    assert project.git("branch", "--show-current") == "main"
    assert project.landed() == ["a"] or (project.git("rev-parse", "main") == tip and ".git" in told(status))


@pytest.mark.parametrize("who", ["setup", "builder"])
@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_status_hides_lands_or_is_kept_and_named(project, flag, who):
    project.write("settings.py", "old\n")
    hide = f"git update-index {flag} settings.py"
    checks = {"test": "true", "setup": hide if who == "setup" else "true"}

    status = build(project, f"{hide} && {WORK} && echo precious > settings.py", checks=checks, code=None)

    assert project.read("settings.py") == "precious\n" or (
        survives(project, "precious") and "settings.py" in told(status)
    )


def test_what_setup_hid_and_nobody_touched_neither_lands_nor_keeps_the_worktree(project):
    project.write("settings.py", "old\n")
    setup = "git update-index --skip-worktree settings.py && echo local > settings.py"

    build(project, WORK, checks={"test": "true", "setup": setup})

    assert project.read("settings.py") == "old\n" and worktrees(project) == []


@pytest.mark.parametrize(
    ("copied", "edited"),
    [(".env", ".env"), ("local", "local/db.ini"), ("local", "local/new.ini"), ("local/*", "local/db.ini")],
)
def test_an_edit_to_a_copied_file_is_kept_and_named(project, copied, edited):
    project.write(".gitignore", ".env\nlocal/\n")
    for name in (".env", "local/db.ini"):
        project.write(name, "mine\n")

    status = build(project, f"{WORK} && echo precious >> {edited}", extra=f'[worktrees]\ncopy = ["{copied}"]')

    assert files(project) == {".gitignore", "a.txt"}
    assert survives(project, "precious") and edited.split("/")[0] in told(status)


def test_a_file_that_the_builder_excluded_is_kept_and_named(project):
    exclude = "echo b.txt >> $(git rev-parse --git-path info/exclude)"

    status = build(project, f"{WORK} && echo precious > b.txt && {exclude}", code=None)

    assert "b.txt" in files(project) or (survives(project, "precious") and "b.txt" in told(status))


@pytest.mark.parametrize("also", ["true", "mkdir -p web && echo precious > web/new.js"], ids=["inside", "outside"])
def test_a_sparse_lane_deletes_nothing_and_loses_nothing(project, also):
    project.write("web/app.js", "app\n")

    build(project, f"git sparse-checkout set docs && {WORK} && {also}")

    assert files(project) == {"a.txt", "web/app.js"} | (set() if also == "true" else {"web/new.js"})


@pytest.mark.parametrize("command", ["git stash -q; git stash pop -q", "git stash drop -q", "git stash clear"])
def test_a_stash_of_the_users_that_vanishes_is_named_with_its_commit(project, command):
    start(project, "a", agent=shell(f"{WORK}; {command}"))
    project.write("README.md", "the user's idea\n")
    project.git("stash", "-q")
    entry = project.git("rev-parse", "stash")

    status = project.run(code=None)

    assert "stash" in project.calls("builder")[0]["brief"]
    assert entry[:7] in told(status)


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_a_builder_that_brings_its_own_stash_back_is_not_disturbed(project, verb):
    start(project, "a", agent=shell(f"{WORK} && git stash -qu && git stash {verb} -q", "true"))
    project.write("README.md", "the user's idea\n")
    project.git("stash", "-q")

    status = project.run()

    assert told(status).strip() == "" and files(project) == {"a.txt"} and len(project.calls("builder")) == 1


@pytest.mark.parametrize("where", ["true", "git switch -qc feature", "git switch -q --detach"])
def test_work_that_the_builder_left_in_the_stash_is_named(project, where):
    status = build(project, f"{where} && echo precious > b.txt && git stash -qu && {WORK}", attempts=1, code=None)

    assert "stash" in told(status)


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
def test_abandoning_a_lane_in_any_state_loses_nothing_and_moves_no_other_branch(project, state):
    start(project, "a", agent=None)
    project.git("branch", "release")
    tip = project.git("rev-parse", "HEAD")
    project.command("sh", "-c", ABANDONED[state], cwd=project.next()["jobs"][0]["cwd"], code=0)

    project.takeover("abandon", "a")
    project.takeover("next", "--yes", code=None)

    assert project.lanes()["a"]["state"] == "abandoned" and survives(project, "precious")
    assert project.git("rev-parse", "main", "release").split() == [tip] * 2


@pytest.mark.parametrize(
    ("command", "subjects"),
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
def test_a_tidy_builder_keeps_its_commits_and_is_not_disturbed(project, command, subjects):
    moves = f"(cd {project.root} && echo KEY=1 > .env && {COMMIT} Theirs)"

    status = build(project, command.replace("MAIN_MOVES", moves))

    log = project.git("log", "--format=%s", "main").split("\n")
    assert subjects <= set(log) and len(log) == len(set(log))
    assert {"a.txt", "b.txt"} <= files(project) and (".env" in files(project)) == ("MAIN_MOVES" in command)
    assert len(project.calls("builder")) == 1
    assert (worktrees(project), branches(project)) == ([], ["main"]), told(status)


@pytest.mark.parametrize("rewrite", ["git commit -qa --amend -m Mended", f"git reset -q main && {COMMIT} Mended"])
def test_a_builder_may_rewrite_its_first_round_in_the_second(project, rewrite):
    checks = {"test": "! grep -qs wrong a.txt"}

    build(project, f"echo wrong > a.txt && {COMMIT} Wrong", f"{WORK} && {rewrite}", checks=checks)

    assert project.read("a.txt") == "done\n" and worktrees(project) == []


def test_a_candidate_that_cannot_be_prepared_is_halved(project):
    setup = 'test -n "$HANDOFF_TOPIC" || test ! -e b.txt || { echo cannot install; false; }'
    start(project, "a", "b", "c", agent=None, checks={"test": "true", "setup": setup}, run={"attempts": 1})
    approve_together(project, a="touch a.txt", b="touch b.txt", c="touch c.txt")

    result = project.takeover("next", "--yes", "--json", code=1)

    assert "testing a, b, c" in result.err
    assert sorted(project.landed()) == ["a", "c"] and "cannot install" in told(result.json)


@pytest.mark.parametrize("edited_before", [False, True])
def test_one_commit_by_the_user_while_four_builders_work_gives_at_most_one_warning(project, edited_before):
    agent = "def builder(): signal(topic); wait_for('go'); write(f'{topic}.txt')"
    start(project, *"abcd", agent=agent)
    if edited_before:
        project.write("README.md", "the user's edit\n")
    run = project.spawn("takeover", "run", "--yes")
    wait_until(lambda: len(project.calls("builder")) == 4)
    project.write("README.md", "the user's edit\n")
    project.git("commit", "-qam", "Mine")
    (project.shared / "go").touch()

    assert run.wait(60) == 0
    assert len(project.takeover("status", "--json").json["problems"]) <= 1
    assert run.output.read_text().count("checkout") <= 1, run.output.read_text()
