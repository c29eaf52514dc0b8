"""A change that was there before the builder started is not its work, whoever commits it. Any other change is."""

import pytest

from handoff_takeover.agents.replies import ReviewerReply
from handoff_takeover.commands import submit
from handoff_takeover.errors import UsageError
from support.documents import told
from support.library import words_of
from support.observing import ever_in, files, survives, worktrees
from support.project import start
from support.sloppy import COMMIT, WORK, begin, build
from support.steps import sh

CHURN = {"test": "true", "setup": "echo churn >> deps.lock"}
HABITS = {
    "nothing": "true",
    "commits": f"{COMMIT} All",
    "stashes": "git stash -q && git stash pop -q",
    "restores": "git checkout -q deps.lock",
    "touches": "touch deps.lock",
}
APPROVAL = ReviewerReply("approve")


@pytest.fixture(autouse=True)
def lock_file(project):
    project.write("deps.lock", "one\n")


@pytest.mark.parametrize("on_main", ["one\n", "two\n"], ids=["main stays", "main changes it"])
def test_what_setup_rewrote_never_lands_and_never_blocks_a_merge(project, steps, on_main):
    start(project, *HABITS, agent=None, checks=CHURN)
    lanes = [steps.start(topic) for topic in HABITS]
    project.write("deps.lock", on_main)
    project.git("commit", "-qam", "Theirs", "--allow-empty")

    for lane in lanes:
        steps.approve(lane, f"touch {lane.topic}.txt && {HABITS[lane.topic]}")
        assert lane.changed_paths == [f"{lane.topic}.txt"]
    steps.land_and_end(*lanes)

    assert project.read("deps.lock") == on_main
    assert worktrees(project) == [], told(steps.status())


def test_running_setup_again_does_not_make_its_changes_the_builders(project, steps):
    setup = "echo churn > deps.lock && echo made > generated.txt"
    lane = begin(steps, checks={"setup": setup})

    assert steps.take(lane, f"{WORK} && {setup}") is None

    assert project.git("diff", "--name-only", "main", lane.head) == "a.txt"


@pytest.mark.usefixtures("unconfined")
def test_what_setup_rewrote_does_not_land_through_a_conflict_in_another_file(project):
    moves = f"cd {project.root} && echo two > deps.lock && echo theirs > a.txt && {COMMIT} Theirs"

    build(project, f"{WORK} && {moves}", f"echo both > a.txt && {COMMIT} Resolved", checks=CHURN)

    assert (project.read("deps.lock"), project.read("a.txt")) == ("two\n", "both\n")


def test_what_setup_rewrote_does_not_land_in_a_second_round(project, steps):
    lane = begin(steps, checks=CHURN | {"test": "! grep -qs wrong a.txt"})
    assert steps.verify(lane, f"echo wrong > a.txt && {COMMIT} Wrong")

    steps.finish(lane, f"{WORK} && {COMMIT} Right")

    assert project.read("deps.lock") == "one\n" and worktrees(project) == []


def test_a_builders_own_edit_to_a_file_that_setup_rewrote_is_committed(project, steps):
    lane = begin(steps, checks=CHURN)

    assert steps.take(lane, f"{WORK} && echo left-pad >> deps.lock") is None

    assert "left-pad" in project.git("show", f"{lane.head}:deps.lock")


@pytest.mark.parametrize("made", ["node_modules", "assets"])
def test_a_link_that_setup_made_never_lands(project, steps, made):
    project.write(".gitignore", f"{made}/\n")
    project.write(f"{made}/x.js", "x\n")
    checks = {"test": f"test -e {made}/x.js", "setup": f"ln -sfn {project.root}/{made} {made}"}
    start(project, "a", "b", agent=None, checks=checks)
    a, b = steps.start("a"), steps.start("b")

    steps.approve(a, "touch a.txt")
    steps.approve(b, f"touch b.txt && {COMMIT} All")
    steps.land_and_end(a, b)

    assert ever_in(project, "main") == {".gitignore", "deps.lock", "a.txt", "b.txt"}
    assert project.read(f"{made}/x.js") == "x\n" and worktrees(project) == []


@pytest.mark.parametrize("habit", ["nothing", "commits"])
def test_a_file_that_setup_deleted_stays(project, steps, habit):
    lane = begin(steps, checks={"setup": "rm -f deps.lock"})

    assert steps.take(lane, f"{WORK} && {HABITS[habit]}") is None

    assert files(project, lane.head) == {"a.txt", "deps.lock"}


def test_committing_only_what_setup_made_is_not_work(steps):
    lane = begin(steps, checks=CHURN)

    for command in (f"{COMMIT} All", "true"):
        assert str(steps.verify(lane, command).summary) == "nothing was changed"


@pytest.mark.parametrize("who", ["setup", "builder"])
def test_an_edit_that_git_status_hides_is_committed(project, steps, who):
    hide = "git update-index --skip-worktree deps.lock && git update-index --assume-unchanged README.md"
    lane = begin(steps, checks={"setup": hide if who == "setup" else "true"})

    assert steps.take(lane, f"{hide} && echo precious > deps.lock && echo precious > README.md") is None

    assert project.git("show", f"{lane.head}:deps.lock", f"{lane.head}:README.md") == "precious\nprecious"


def test_what_setup_hid_and_nobody_touched_neither_lands_nor_keeps_the_worktree(project, steps):
    setup = "git update-index --skip-worktree deps.lock && echo local > deps.lock"

    steps.finish(begin(steps, checks={"test": "true", "setup": setup}), WORK)

    assert project.read("deps.lock") == "one\n" and worktrees(project) == []


@pytest.mark.parametrize(
    ("copied", "edited"),
    [(".env", ".env"), ("local", "local/db.ini"), ("local", "local/new.ini"), ("local/*", "local/db.ini")],
)
def test_an_edit_to_a_copied_file_is_kept_and_named(project, steps, copied, edited):
    project.write(".gitignore", ".env\nlocal/\n")
    for name in (".env", "local/db.ini"):
        project.write(name, "mine\n")
    lane = begin(steps, checks={}, extra=f'[worktrees]\ncopy = ["{copied}"]')

    steps.finish(lane, f"{WORK} && echo precious >> {edited}")

    assert files(project) == {".gitignore", "deps.lock", "a.txt"}
    assert survives(project, "precious") and edited.split("/")[0] in told(steps.status())


def test_a_file_that_the_builder_excluded_is_kept_and_named(project, steps):
    exclude = "echo b.txt >> $(git rev-parse --git-path info/exclude)"

    steps.finish(begin(steps, checks={}), f"{WORK} && echo precious > b.txt && {exclude}")

    assert survives(project, "precious") and "b.txt" in told(steps.status())


def test_an_approval_over_an_edit_is_refused_and_says_how_to_include_it(project, steps):
    lane = begin(steps, checks={})
    steps.verify(lane, WORK)
    edits = {
        "edited": "echo mine >> a.txt",
        "staged": "git add a.txt",
        "hidden": "git reset -q && git update-index --assume-unchanged a.txt",
    }

    for how, command in edits.items():
        sh(lane, command)
        with pytest.raises(UsageError) as raised:
            submit.review(steps.ws, "a", "", APPROVAL)
        assert "a.txt" in words_of(raised) and "commit it" in words_of(raised), how
    steps.release()
    assert "commit it" in project.takeover("review", "a", "--approve", code=2).text
    assert project.landed() == []

    sh(lane, "git update-index --no-assume-unchanged a.txt && git commit -qam Mine")
    project.takeover("review", "a", "--approve")
    assert [job["role"] for job in project.next()["jobs"]] == ["reviewer"]
    project.takeover("review", "a", "--approve")
    project.next(code=0)
    assert project.read("a.txt") == "done\nmine\n"


def test_what_setup_and_tests_rewrote_does_not_stand_in_the_way_of_an_approval(project, steps):
    lane = begin(steps, checks=CHURN | {"test": "echo ran >> README.md"})
    steps.verify(lane, WORK)

    submit.review(steps.ws, "a", "", APPROVAL)
    steps.land_and_end(lane)

    assert steps.status()["finished"] and project.read("README.md") == "# shop\n"
