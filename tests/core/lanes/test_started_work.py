"""Work that a log says was begun on a branch is taken over, and the user's branch and files are only read."""

import pytest

LOG = "### Todos\n- [ ] T1 Finish it\n\n### State\n- branch: `{}`\n"
LISTING = "def builder(): write('a.txt', sh('cat *.part'))"


def begin_on_a_branch(project, agent=LISTING, name="begun.part"):
    """`feature` has a commit of its own, and `main` has moved on since. Returns the tip of `feature`."""
    project.configure(agent)
    project.log("a", LOG.format("feature"))
    project.commit()
    project.git("checkout", "-qb", "feature")
    project.write(name, "begun\n")
    tip = project.commit()
    project.git("checkout", "-q", "main")
    project.write("main.part", "main\n")
    project.commit()
    return tip


def test_a_lane_starts_from_the_named_branch_merged_with_the_target(project):
    tip = begin_on_a_branch(project)

    assert project.run()["finished"]

    assert project.read("a.txt") == "begun\nmain\n"
    assert project.git("rev-parse", "feature") == tip


def test_a_started_branch_that_conflicts_with_the_target_goes_to_the_builder_with_markers(project):
    begin_on_a_branch(project, "def builder(): write('main.part', sh('grep -c ======= main.part'))", "main.part")

    assert project.run()["finished"]

    assert project.read("main.part") == "1\n"
    assert "`main.part`" in project.calls("builder")[0]["brief"]


@pytest.mark.parametrize("where", ["here", "in another worktree"])
def test_uncommitted_edits_are_copied_only_with_adopt(project, where):
    tip = begin_on_a_branch(project)
    folder = project.root if where == "here" else project.root.with_name("other")
    project.git(*(["checkout"] if where == "here" else ["worktree", "add", str(folder)]), "-q", "feature")
    (folder / "begun.part").write_text("edited\n")
    (folder / "extra.part").write_text("untracked\n")
    project.git("add", "begun.part", cwd=folder)
    if where == "here":
        assert "--target main" in project.takeover("run", "--yes", code=2).text

    asked = project.takeover("run", "--yes", "--target", "main", code=3).text
    assert "--adopt" in asked
    assert "extra.part" in asked
    assert project.calls() == []

    project.run("--target", "main", "--adopt")
    assert project.git("show", "main:a.txt").split() == ["edited", "untracked", "main"]
    assert project.git("rev-parse", "feature") == tip
    assert project.git("status", "--porcelain", "*.part", cwd=folder) == "M  begun.part\n?? extra.part"


@pytest.mark.parametrize("branch", ["main", "gone"])
def test_the_target_or_a_deleted_branch_is_no_started_work(project, branch):
    project.configure()
    project.log("a", LOG.format(branch))
    project.commit()
    project.write("README.md", "mine\n")

    assert project.run()["finished"]

    assert project.git("show", "main:README.md") == "# shop"
    assert project.read("README.md") == "mine\n"


def test_a_handoff_written_on_the_default_branch_does_not_bring_it_into_another_target(project):
    project.configure()
    project.git("branch", "release")
    project.write("unreleased.txt", "")
    project.commit()
    project.handoff("new", "a", "--from", "-", stdin="### Todos\n- [ ] T1 Write it\n")

    project.run("--target", "release")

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
    project.configure(LISTING)
    project.write("main.part", "main\n")
    state = state.format(project.git("rev-parse", "--short", "HEAD", cwd=remote))
    project.log("a", f"### Todos\n- [ ] T1 Finish it\n\n### State\n{state}\n")
    project.commit()


@pytest.mark.parametrize("name", ["feat/x", "origin/feat/x"])
def test_a_branch_that_only_a_remote_has_is_used(project, name):
    begin_on_a_remote(project, f"- branch: `{name}`")
    project.git("fetch", "-q")

    assert project.run()["finished"]

    assert project.read("a.txt") == "begun\nmain\n"
    assert project.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.parametrize("state", ["- branch: `origin/feat/x`", "- branch: `feat/x` at `{}`"])
def test_work_that_is_known_to_be_elsewhere_waits_for_a_fetch(project, state):
    begin_on_a_remote(project, state)

    assert "a fetch is needed" in project.takeover("run", "--yes", code=3).text
    assert (project.calls(), project.git("branch", "--remotes")) == ([], "")

    project.git("fetch", "-q")
    project.run()
    assert project.read("a.txt") == "begun\nmain\n"


def test_a_branch_that_may_only_be_unfetched_is_not_left_out_in_silence(project):
    begin_on_a_remote(project, "- branch: `feat/x`")

    assert "a fetch is needed" in project.takeover("run", "--yes").text

    assert project.read("a.txt") == "main\n"
