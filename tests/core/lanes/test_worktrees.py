"""Worktrees are ready to work in, and go away only when nothing in them would be lost."""

import sys
from pathlib import Path

import pytest

from support.meddling import KILLER, hook
from support.observing import branches, start, worktrees
from support.project import Project


def approved_by_hand(project, topic="a"):
    """Build and approve a lane, up to the moment before it lands. Returns its worktree."""
    start(project, topic, agent=None)
    folder = Path(project.next()["jobs"][0]["cwd"])
    (folder / f"{topic}.txt").write_text("done\n")
    project.takeover("submit", topic)
    project.next()
    project.takeover("review", topic, "--approve")
    return folder


def said(status):
    return " ".join(problem["message"] for problem in status["problems"])


@pytest.mark.parametrize("name", ["untracked.txt", "ignored.db"])
def test_a_worktree_with_uncommitted_work_is_kept_and_named(project, name):
    project.write(".gitignore", "*.db\n")
    folder = approved_by_hand(project)
    (folder / name).write_text("precious\n")

    status = project.next(code=0)

    assert project.landed() == ["a"]
    assert (folder / name).read_text() == "precious\n"
    assert str(folder) in said(status) and name in said(status)


def test_a_commit_left_on_a_detached_head_keeps_the_worktree(project):
    agent = """
        def builder():
            sh("git checkout -q --detach && echo idea > idea.txt && git add . && git commit -qm Idea")
            (shared / "commit").write_text(sh("git rev-parse HEAD"))
            sh("git checkout -q -")
            write("a.txt")
    """
    start(project, "a", agent=agent)

    status = project.run()

    assert len(worktrees(project)) == 1
    assert (project.shared / "commit").read_text()[:7] in said(status)


def test_work_on_a_detached_head_lands_and_leaves_nothing(project):
    start(project, "a", agent="def builder(): sh('git checkout -q --detach; echo done > a.txt')")

    project.run()

    assert project.read("a.txt") == "done\n"
    assert (worktrees(project), branches(project)) == ([], ["main"])


def test_a_worktree_in_which_a_process_works_is_kept(project):
    folder = approved_by_hand(project)
    process = project.spawn("sh", "-c", f"cd {folder} && exec sleep 90")

    status = project.next(code=0)

    assert (folder / "a.txt").exists()
    assert str(process.pid) in said(status)
    assert process.poll() is None
    process.kill()
    process.wait()


def test_a_worktree_that_the_user_locked_is_kept(project):
    folder = approved_by_hand(project)
    project.git("worktree", "lock", "--reason", "I am reading this", str(folder))

    status = project.next(code=0)

    assert (folder / "a.txt").exists()
    assert str(folder) in said(status)


def test_a_lane_that_is_abandoned_after_its_approval_keeps_its_branch(project):
    approved_by_hand(project)

    project.takeover("abandon", "a", code=None)

    assert project.git("ls-tree", "--name-only", "handoff/a", "a.txt") == "a.txt"


def test_a_worktree_with_an_unfinished_git_operation_is_kept(project):
    folder = approved_by_hand(project)
    project.git("-C", str(folder), "bisect", "start")

    assert "a git bisect is unfinished in it" in said(project.next(code=0))
    assert folder.exists()


def test_sixteen_lanes_start_at_once_each_with_its_own_port(project, tmp_path):
    topics = [f"t{number:02}" for number in range(16)]
    start(project, *topics, agent=None, checks={"setup": f"echo $HANDOFF_PORT > {project.shared}/port-$HANDOFF_TOPIC"})
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    project.git("remote", "add", "-f", "origin", str(tmp_path / "origin"))
    project.git("branch", "-q", "--set-upstream-to=origin/main")
    project.git("config", "branch.autoSetupMerge", "always")

    status = project.next()

    assert sorted(job["topic"] for job in status["jobs"]) == topics
    assert all(Path(job["cwd"], "README.md").exists() for job in status["jobs"])
    assert "branch.handoff" not in project.git("config", "--list")
    assert len({int((project.shared / f"port-{topic}").read_text()) for topic in topics}) == 16


def test_an_agent_and_its_checks_share_a_port_that_the_gate_does_not(project):
    agent = "def builder(): write('a.txt', os.environ['HANDOFF_PORT'])"
    start(project, "a", agent=agent, checks={"test": f"echo $HANDOFF_PORT > {project.shared}/port-$HANDOFF_TOPIC"})

    project.run()

    lane, gate = (int((project.shared / name).read_text()) for name in ("port-a", "port-"))
    assert int(project.read("a.txt")) == lane != gate


def test_looking_at_a_worktree_never_gets_in_the_way_of_its_agents_git(project):
    agent = """
        def builder():
            until = time.monotonic() + 3  # past the run's first look for conflicts
            while time.monotonic() < until:
                sh(f"echo more >> {topic}.txt && touch README.md && git add {topic}.txt")
            return {"learned": "git never refused"}
    """
    start(project, "a", "b", agent=agent)
    run = project.spawn("takeover", "run", "--yes")
    while run.poll() is None:
        project.takeover("status")

    assert run.returncode == 0, run.output.read_text()
    assert all("git never refused" in project.read(f"docs/handoffs/done/{topic}/log.md") for topic in "ab")


@pytest.mark.parametrize("lock", [".git/index.lock", ".git/worktrees/a/index.lock"])
def test_a_lock_that_is_not_ours_is_reported_and_never_deleted(project, lock):
    path = project.root / lock
    start(project, "a", agent=f"def builder(): write('a.txt'); write({str(path)!r}, '')")

    result = project.takeover("run", "--yes", code=None)

    assert result.code in (1, 3) and "index.lock" in result.text
    path.unlink()
    assert project.run()["finished"]
    assert len(project.calls("builder")) == 1


def test_ignored_files_and_setup_reach_lanes_and_the_gate_but_never_a_commit(project):
    project.write(".gitignore", ".env\n*.key\n*.other\ndeps/\n")
    project.write(".worktreeinclude", "# keys\n*.key\n")
    for name in (".env", "config/dev.key", "big.other"):
        project.write(name, "secret\n")
    checks = {
        "setup": "mkdir -p deps && touch deps/lib generated.lock",
        "test": "test -e .env -a -e config/dev.key -a -e deps/lib -a ! -e big.other",
    }
    start(project, "a", checks=checks, extra='[worktrees]\ncopy = [".env"]')

    project.run()

    assert project.git("diff", "--name-only", "main~2", "main~1") == "a.txt"
    assert worktrees(project) == []


def test_a_lanes_checks_keep_what_a_slow_setup_made_and_the_gate_does_not(project):
    project.write(".gitignore", "deps/\n")
    setup = f"test -d deps || {{ mkdir deps; echo made-$HANDOFF_TOPIC >> {project.shared}/setups; }}"
    start(project, "a", checks={"setup": setup, "test": "test -d deps"})

    project.run()

    assert (project.shared / "setups").read_text().split() == ["made-", "made-a", "made-"]


@pytest.fixture
def with_submodule(project, tmp_path):
    library = Project(tmp_path / "library")
    project.git("config", "--global", "protocol.file.allow", "always")
    project.git("submodule", "-q", "add", str(library.root), "lib")


def test_submodules_are_filled_and_do_not_block_removal(project, with_submodule):
    start(project, "a", checks={"test": "test -e lib/README.md"})

    assert project.run()["finished"]

    assert worktrees(project) == []
    assert project.read("lib/README.md") == "# shop\n"


@pytest.mark.parametrize("then", ["true", "git add . && git commit -qm Mine"], ids=["uncommitted", "committed"])
def test_work_inside_a_submodule_keeps_the_worktree(project, with_submodule, then):
    agent = f"def builder(): write('a.txt'); sh('cd lib && echo mine > mine.txt && {then}')"
    start(project, "a", agent=agent, run={"attempts": 1})

    status = project.run(code=None)

    assert Path(status["lanes"][0]["worktree"], "lib/mine.txt").read_text() == "mine\n"
    assert "submodule" in said(status)


def test_a_side_branch_inside_a_submodule_keeps_the_worktree_of_a_landed_lane(project, with_submodule):
    side = "git switch -qc side && git commit -q --allow-empty -m Mine && git switch -q --detach HEAD^"
    start(project, "a", agent=f"def builder(): write('a.txt'); sh('cd lib && {side}')")

    assert "a submodule holds work that is nowhere else" in said(project.run(code=None))
    assert project.landed() == ["a"]


def test_awkward_topics_get_distinct_readable_branches_and_land(project):
    topics = ["<主開發>5-1 後端", "登入", "付款", "a b", "a-b", "--help", "x" * 200, "x" * 199, "v1..2.lock", "🎉"]
    project.configure("def builder(): write(f'檔案 {topic}.txt')")
    for topic in topics:
        project.log(topic, "### Todos\n- [ ] T1 Write the file\n")
    project.commit()
    project.git("branch", "handoff")

    names = {lane["topic"]: lane["branch"] for lane in project.run()["lanes"]}

    assert len(set(names.values())) == len(topics)
    assert "登入" in names["登入"] and "後端" in names["<主開發>5-1 後端"]
    assert sorted(project.landed()) == project.done() == sorted(topics)
    assert branches(project) == ["handoff", "main"]
    assert project.git("status", "--porcelain") == ""


def test_a_branch_and_a_folder_of_the_users_are_never_taken_for_a_lane(project):
    start(project, "a", "b")
    project.git("branch", "handoff/a")
    theirs, tip = project.write("../shop.worktrees/b/notes.txt", "mine\n"), project.git("rev-parse", "HEAD")

    assert project.run()["finished"]

    assert project.git("rev-parse", "handoff/a") == tip
    assert theirs.read_text() == "mine\n"


@pytest.mark.parametrize("topic", ["../x", "a/b", "done"])
def test_a_topic_that_is_no_plain_folder_is_refused(project, topic):
    assert "cannot be a topic" in project.handoff("new", topic, code=2).text
    assert project.git("status", "--porcelain") == ""


def test_a_branch_that_is_ahead_of_what_landed_stays(project):
    folder = approved_by_hand(project)
    project.git("commit", "-q", "--allow-empty", "-m", "Later", cwd=folder)
    project.git("checkout", "-q", "--detach", "HEAD^", cwd=folder)
    project.next(code=0)
    assert "handoff/a" in branches(project)


def test_a_commit_made_just_after_the_landing_keeps_the_worktree(project):
    folder = approved_by_hand(project)
    hook(project, "post-merge", f"env -u GIT_DIR -u GIT_INDEX_FILE git -C {folder} commit -q --allow-empty -m Later")
    project.next(code=0)
    assert folder.exists()


def test_a_landing_that_was_reset_away_keeps_its_branch(project):
    approved_by_hand(project)
    for _ in "before", "after":
        project.command(sys.executable, KILLER, project.shared / "kills", "Logged", "next", code=-9)
    project.git("reset", "-q", "--hard", "HEAD~2")
    project.takeover("next", code=None)
    assert "handoff/a" in branches(project)
    assert Path(project.lanes()["a"]["worktree"]).exists()
