"""Work that a log says was begun on a branch is taken over, and the user's branch and files are only read."""

import pytest

from handoff_takeover.errors import WaitingError
from support.documents import told
from support.library import words_of
from support.observing import branches
from support.steps import sh

LOG = "### Todos\n- [ ] T1 Finish it\n\n### State\n- branch: `{}`\n"
LISTING = "def builder(): write('a.txt', sh('cat *.part'))"


def begin_on_a_branch(project, name="begun.part"):
    """`feature` has a commit of its own, and `main` has moved on since. Returns the tip of `feature`."""
    project.configure(LISTING, checks={})
    project.log("a", LOG.format("feature"))
    project.commit()
    project.git("checkout", "-qb", "feature")
    project.write(name, "begun\n")
    tip = project.commit()
    project.git("checkout", "-q", "main")
    project.write("main.part", "main\n")
    project.commit()
    return tip


def test_a_lane_starts_from_the_named_branch_merged_with_the_target(project, steps):
    tip = begin_on_a_branch(project)

    steps.finish(steps.start(), "cat *.part > a.txt")

    assert project.read("a.txt") == "begun\nmain\n"
    assert project.git("rev-parse", "feature") == tip


def test_a_started_branch_that_conflicts_with_the_target_goes_to_the_builder_with_markers(project, steps):
    begin_on_a_branch(project, "main.part")

    lane = steps.start()

    assert sh(lane, "grep -c ======= main.part") == "1\n"
    assert "`main.part`" in steps.brief_of(lane)
    steps.finish(lane, "echo both > main.part")
    assert project.read("main.part") == "both\n"


def edit(project, folder):
    (folder / "begun.part").write_text("edited\n")
    (folder / "extra.part").write_text("untracked\n")
    project.git("add", "begun.part", cwd=folder)


def test_uncommitted_edits_are_copied_only_with_adopt(project):
    tip = begin_on_a_branch(project)
    project.git("checkout", "-q", "feature")
    edit(project, project.root)
    assert "--target main" in project.takeover("run", "--yes", code=2).text

    asked = project.takeover("run", "--yes", "--target", "main", code=3).text
    assert "--adopt" in asked
    assert "extra.part" in asked
    assert project.calls() == []

    project.run("--target", "main", "--adopt")
    assert project.git("show", "main:a.txt").split() == ["edited", "untracked", "main"]
    assert project.git("rev-parse", "feature") == tip
    assert project.git("status", "--porcelain", "*.part") == "M  begun.part\n?? extra.part"


def test_edits_in_another_worktree_are_adopted_too(project, steps):
    tip = begin_on_a_branch(project)
    folder = project.root.with_name("other")
    project.git("worktree", "add", "-q", str(folder), "feature")
    edit(project, folder)

    with pytest.raises(WaitingError) as raised:
        steps.open()
    assert "--adopt" in words_of(raised) and "extra.part" in words_of(raised)

    steps.options.adopt = True
    assert sh(steps.start(), "cat *.part").split() == ["edited", "untracked", "main"]
    assert project.git("rev-parse", "feature") == tip
    assert project.git("status", "--porcelain", "*.part", cwd=folder) == "M  begun.part\n?? extra.part"


@pytest.mark.parametrize("branch", ["main", "gone"])
def test_the_target_or_a_deleted_branch_is_no_started_work(project, steps, branch):
    project.configure()
    project.log("a", LOG.format(branch))
    project.commit()
    project.write("README.md", "mine\n")

    lane = steps.start()

    assert lane.start == project.git("rev-parse", "main") and sh(lane, "cat README.md") == "# shop\n"
    assert project.read("README.md") == "mine\n"


def test_a_handoff_written_on_the_default_branch_does_not_bring_it_into_another_target(project, steps):
    project.configure(checks={})
    project.git("branch", "release")
    project.write("unreleased.txt", "")
    project.commit()
    project.handoff("new", "a", "--from", "-", stdin="### Todos\n- [ ] T1 Write it\n")
    steps.options.target = "release"

    steps.landed("a")

    assert project.git("ls-tree", "--name-only", "release").split() == ["README.md", "a.txt", "docs"]


def begin_on_a_remote(project, state):
    """A teammate has pushed `feat/x`, and this clone has not fetched it. `{}` in `state` is its commit."""
    remote = project.root.with_name("theirs")
    project.git("clone", "-q", ".", str(remote))
    project.git("checkout", "-qb", "feat/x", cwd=remote)
    (remote / "begun.part").write_text("begun\n")
    project.git("add", "-A", cwd=remote)
    project.git("commit", "-qm", "Begin", cwd=remote)
    project.git("remote", "add", "origin", str(remote))
    project.configure(None, checks={})
    project.write("main.part", "main\n")
    state = state.format(project.git("rev-parse", "--short", "HEAD", cwd=remote))
    project.log("a", f"### Todos\n- [ ] T1 Finish it\n\n### State\n{state}\n")
    project.commit()


@pytest.mark.parametrize("name", ["feat/x", "origin/feat/x"])
def test_a_branch_that_only_a_remote_has_is_used(project, steps, name):
    begin_on_a_remote(project, f"- branch: `{name}`")
    project.git("fetch", "-q")

    assert sh(steps.start(), "cat *.part") == "begun\nmain\n"

    assert branches(project) == ["handoff/a", "main"]


@pytest.mark.parametrize("state", ["- branch: `origin/feat/x`", "- branch: `feat/x` at `{}`"])
def test_work_that_is_known_to_be_elsewhere_waits_for_a_fetch(project, steps, state):
    begin_on_a_remote(project, state)

    with pytest.raises(WaitingError) as raised:
        steps.open()
    assert "a fetch is needed" in words_of(raised)
    assert (branches(project), project.git("branch", "--remotes")) == (["main"], "")

    project.git("fetch", "-q")
    assert sh(steps.start(), "cat *.part") == "begun\nmain\n"


def test_a_branch_that_may_only_be_unfetched_is_not_left_out_in_silence(project, steps):
    begin_on_a_remote(project, "- branch: `feat/x`")

    assert sh(steps.start(), "cat *.part") == "main\n"

    assert "a fetch is needed" in told(steps.status())
