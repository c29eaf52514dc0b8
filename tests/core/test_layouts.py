"""Wherever the repository is, however it got there, and however its git is set up."""

import shutil
from pathlib import Path

import pytest

from support.history import builders, land, rev, sh, status
from support.observing import journal, start, worktrees

SUBMODULE = "git init -q super; git -C super -c protocol.file.allow=always submodule -q add ../shop lib"
LAYOUTS = {  # a script, where we are started, and the checkout that holds main
    "submodule": (SUBMODULE, "super/lib", "super/lib"),
    "linked to a submodule": (f"{SUBMODULE}; git -C super/lib worktree add -q ../../side", "side", "super/lib"),
    "separate git dir": ("git clone -q --separate-git-dir store shop work", "work", "work"),
    "linked to a separate git dir": (
        "git clone -q --separate-git-dir store shop work; git -C work worktree add -q ../side",
        "side",
        "work",
    ),
    "linked to a bare one": (
        "git clone -q --bare shop bare; git -C bare worktree add -q ../work main; git -C work worktree add -q ../side",
        "side",
        "work",
    ),
    "a symlink": ("mkdir far; ln -s ../shop far/link", "far/link", "shop"),
    "a symlinked .git": ("mv shop/.git store; ln -s ../store shop/.git", "shop", "shop"),
    "git worktree move": (
        "cd shop; git switch -qc mine; git worktree add -q ../old main; git worktree move ../old ../work",
        "shop",
        "work",
    ),
    "moved by hand, from inside": (
        "cd shop; git switch -qc mine; git worktree add -q ../old main; mv ../old ../work",
        "work",
        "work",
    ),
    "moved by hand, from outside": (
        "cd shop; git switch -qc mine; git worktree add -q ../old main; mv ../old ../work",
        "shop",
        "work",
    ),
}
MAY_REFUSE = {"linked to a separate git dir", "moved by hand, from outside"}  # git itself does not know the place


def files_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def open_a_lane(project, **config):
    """With some work in it that is not committed."""
    start(project, "a", **config)
    folder = Path(project.next()["lanes"][0]["worktree"])
    (folder / "begun.txt").write_text("begun\n")
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_checkout_that_holds_the_target_moves_with_it(project, tmp_path, layout):
    script, here, holder = LAYOUTS[layout]
    start(project, "a")
    sh(project, script, tmp_path)

    result = project.takeover("run", "--yes", "--target", "main", cwd=tmp_path / here, code=None)

    project.root = tmp_path / holder
    assert project.git("diff", "--cached", "--name-status") == "", "the user's next commit would delete the landing"
    if result.code and layout in MAY_REFUSE:
        assert project.landed() == [] and "git worktree" in result.text
    else:
        assert result.code == 0, result.text
        assert (project.read("a.txt"), builders(project)) == ("done\n", ["a"])


@pytest.mark.parametrize(("here", "outer"), [("super/lib", "super"), ("shop", "shop")], ids=["submodule", "inside"])
def test_lanes_inside_a_checkout_stay_out_of_the_users_next_commit(project, tmp_path, here, outer):
    start(project, "a", extra='[worktrees]\ndir = ".lanes"' if here == outer else "")
    sh(project, f"{SUBMODULE}; git -C super commit -qm Add", tmp_path)

    project.next(cwd=tmp_path / here)

    assert project.git("status", "--porcelain", cwd=tmp_path / outer) == ""


@pytest.mark.parametrize("how", ["set docs", "set --sparse-index docs", "set --no-cone /* !/far/"])
def test_the_gate_of_a_sparse_checkout_sees_the_whole_tree(project, how):
    project.write("far/check.sh", "test ! -e a.txt\n")
    test = 'for f in */check.sh; do test ! -e "$f" || sh "$f" || exit 1; done'
    start(project, "a", "b", checks={"test": test}, run={"attempts": 1})
    project.git("sparse-checkout", *how.split())

    project.run(code=1)

    assert project.landed() == ["b"]
    assert not (project.root / "far").exists() and project.git("status", "--porcelain") == ""


def test_a_landing_outside_the_sparse_cone_leaves_the_checkout_sparse_and_clean(project):
    project.write("far/old.txt", "old\n")
    project.log("a", "### Todos\n- [ ] T1 Write the file\n")
    start(project, agent="def builder(): write('far/new.txt')")
    project.git("sparse-checkout", "set", "docs")

    project.run()

    assert project.git("ls-tree", "--name-only", "main:far").split() == ["new.txt", "old.txt"]
    assert not (project.root / "far").exists() and project.git("status", "--porcelain") == ""


MOVES = {
    "renamed": ("mv shop store", "store"),
    "renamed with its worktrees": ("mv shop store; mv shop.worktrees store.worktrees", "store"),
    "moved away": ("mkdir far; mv shop far", "far/shop"),
    "the parent moved": ("mkdir far; mv shop shop.worktrees far", "far/shop"),
    "renamed, leaving a symlink": ("mv shop store; ln -s store shop", "store"),
    "renamed, and cloned to the old name": ("mv shop store; git clone -q store shop", "store"),
    "the lane moved": ("git -C shop worktree move ../shop.worktrees/a ../lane", "shop"),
    "the worktrees moved and linked": ("mv shop.worktrees big; ln -s big shop.worktrees", "shop"),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_move_with_a_lane_open_costs_no_call_and_no_work(project, tmp_path, move):
    open_a_lane(project, run={"attempts": 1})
    sh(project, MOVES[move][0], tmp_path)
    project.root = tmp_path / MOVES[move][1]
    project.takeover("status")

    assert project.run()["finished"]

    assert builders(project) == ["a"]
    assert project.git("ls-files", "*.txt").split() == ["a.txt", "begun.txt"]
    assert worktrees(project) == []


COPIES = {
    "alone": ("cp -R shop copy", "copy"),
    "with its worktrees": ("mkdir far; cp -R shop shop.worktrees far", "far/shop"),
}


@pytest.mark.parametrize("command", ["run", "abandon", "submit", "doctor"])
@pytest.mark.parametrize("copy", COPIES)
def test_a_command_in_a_copy_leaves_the_original_untouched(project, tmp_path, copy, command):
    lane, original = open_a_lane(project), project.root
    sh(project, COPIES[copy][0], tmp_path)
    before = files_of(original) | files_of(lane.parent)
    project.root = tmp_path / COPIES[copy][1]

    result = project.takeover(command, *{"run": ["--yes"], "doctor": []}.get(command, ["a"]), code=None)

    assert files_of(original) | files_of(lane.parent) == before
    if command == "run":
        assert (result.code, project.landed(), builders(project)) == (0, ["a"], ["a"]), result.text
        project.root = original
        assert project.run()["finished"] and project.read("begun.txt") == "begun\n"


@pytest.mark.parametrize("command", [["status"], ["next", "--yes"]], ids=lambda words: words[0])
def test_a_copy_sends_no_builder_into_the_originals_lane(project, tmp_path, command):
    lane = open_a_lane(project)
    sh(project, "cp -R shop copy", tmp_path)

    jobs = project.takeover(*command, "--json", cwd=tmp_path / "copy", code=None).json["jobs"]

    assert str(lane) not in [job["cwd"] for job in jobs]


def test_a_copy_with_the_same_worktrees_dir_does_not_take_the_originals_lane(project, tmp_path):
    lane = open_a_lane(project, extra=f'[worktrees]\ndir = "{tmp_path}/lanes"')
    sh(project, "cp -R shop copy", tmp_path)
    before = files_of(project.root) | files_of(lane)

    result = project.takeover("run", "--yes", cwd=tmp_path / "copy", code=None)

    assert files_of(project.root) | files_of(lane) == before
    assert result.code == 0 or ("[worktrees]" in result.text and not project.calls()), result.out


def test_a_run_in_a_copy_does_not_move_a_checkout_of_the_original(project, tmp_path):
    start(project, "a")
    sh(project, "git switch -qc mine; git worktree add -q ../trunk main; cp -R ../shop ../copy")
    before = files_of(project.root) | files_of(tmp_path / "trunk")

    project.takeover("run", "--yes", "--target", "main", cwd=tmp_path / "copy", code=None)

    assert files_of(project.root) | files_of(tmp_path / "trunk") == before


def test_a_job_that_is_open_during_a_move_names_places_that_exist(project, tmp_path):
    open_a_lane(project)
    sh(project, MOVES["the parent moved"][0], tmp_path)

    [job] = project.next(cwd=tmp_path / "far/shop")["jobs"]

    assert Path(job["cwd"], "begun.txt").exists() and Path(job["reply"]).parent.is_dir()
    assert f"{tmp_path}/shop" not in Path(job["brief"]).read_text()


def test_a_repository_renamed_after_a_landing_can_undo_it(project, tmp_path):
    land(project, "a")
    project.root = project.root.rename(tmp_path / "store")

    project.takeover("undo", "a")

    assert project.git("ls-files", "*.txt") == ""
    assert not (tmp_path / "shop.worktrees").exists()


def test_worktrees_inside_the_repository_move_with_it(project, tmp_path):
    open_a_lane(project, extra='[worktrees]\ndir = ".lanes"')
    project.root = project.root.rename(tmp_path / "store")

    assert project.run()["finished"]

    assert project.git("ls-files", "*.txt", ".lanes").split() == ["a.txt", "begun.txt"]


@pytest.mark.parametrize("moment", ["builder", "reviewer", "setup", "test", "e2e"])
def test_worktrees_deleted_under_a_live_run_are_made_again(project, tmp_path, moment):
    delete = f"! mkdir {project.shared}/once 2>/dev/null || rm -rf {tmp_path}/shop.worktrees"
    agent = {
        "builder": f"def builder(): sh({delete!r}); write('a.txt')",
        "reviewer": f"def reviewer(): sh({delete!r}); return APPROVE",
    }
    checks = {} if moment in agent else {moment: delete if moment == "setup" else f"test ! -e a.txt || {{ {delete}; }}"}
    start(project, "a", agent=agent.get(moment, ""), checks={"test": "true"} | checks)

    first = project.takeover("run", "--yes", code=None)

    assert "free space" not in first.text
    assert project.run()["finished"] and project.read("a.txt") == "done\n"
    assert len(builders(project)) == (2 if moment == "builder" else 1)


@pytest.mark.parametrize("prune", [False, True], ids=["deleted", "pruned too"])
@pytest.mark.parametrize("then", ["approve", "run", "abandon"])
def test_worktrees_deleted_while_a_review_waits_are_made_again(project, tmp_path, then, prune):
    start(project, "a", run={"reviewer": "person"})
    project.run(code=3)
    shutil.rmtree(tmp_path / "shop.worktrees")
    if prune:
        project.git("worktree", "prune")

    if then == "abandon":
        project.takeover("abandon", "a")
        assert project.git("show", f"{project.lanes()['a']['branch']}:a.txt") == "done"
        return
    if then == "run":
        assert Path(project.run(code=3)["jobs"][0]["cwd"], "a.txt").exists()
    project.takeover("review", "a", "--approve")

    assert project.run()["finished"]
    assert (project.landed(), builders(project)) == (["a"], ["a"])


DAMAGE = {
    "not JSON": lambda line: line[: len(line) // 2],
    "not UTF-8": lambda line: b"\xff\xfe" + line,
    "zeros": lambda line: bytes(len(line)),
    "an empty object": lambda line: b"{}",
    "a number": lambda line: b"7",
    "a renamed key": lambda line: line.replace(b'"branch"', b'"brunch"'),
    "a renamed kind": lambda line: line.replace(b"opened", b"opaned"),
    "gone": lambda line: None,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_journal_line_is_named_with_the_way_out(project, damage):
    lane = open_a_lane(project)
    lines = journal(project).read_bytes().splitlines()
    lines = [DAMAGE[damage](line) if b'"opened"' in line else line for line in lines]
    journal(project).write_bytes(b"".join(line + b"\n" for line in lines if line))

    for command in ["status"], ["report"], ["run", "--yes"]:
        said = project.takeover(*command, code=2).text
        assert "journal.jsonl" in said and "line" in said and "Hint:" in said
    assert (lane / "begun.txt").exists() and project.calls() == []

    journal(project).rename(project.shared / "old-journal")
    assert project.run()["finished"]
    assert (lane / "begun.txt").exists() or (project.root / "begun.txt").exists()


SETTINGS = {
    "color.grep": "color.grep=always",
    "every colour": "color.ui=always color.diff=always color.status=always color.branch=always",
    "grep": "grep.patternType=fixed grep.lineNumber=true grep.column=true grep.fullName=true submodule.recurse=true",
    "diff": "diff.noprefix=true diff.external=true diff.ignoreSubmodules=all diff.relative=true diff.renames=copies",
    "status": "status.showUntrackedFiles=no status.branch=true status.showStash=true core.quotePath=true core.abbrev=4",
    "log": "log.showSignature=true log.decorate=full log.follow=true format.pretty=oneline log.diffMerges=off",
    "encoding": "i18n.logOutputEncoding=UTF-16",
    "trailers": "trailer.separators=# core.commentChar=H",
    "merge": "merge.conflictStyle=zdiff3 merge.ff=only merge.autoStash=true merge.log=true rerere.enabled=true",
    "mergeOptions": "branch.main.mergeOptions=--squash",
    "literal pathspecs": "GIT_LITERAL_PATHSPECS=1",
    "other pathspecs": "GIT_ICASE_PATHSPECS=1 GIT_GLOB_PATHSPECS=1",
    "diff by environment": "GIT_EXTERNAL_DIFF=true GIT_DIFF_OPTS=-u0",
}
LEAVES_MARKERS = """
    def builder():
        if "<<<<<<<" in Path("menu.txt").read_text() and first("lazy"):
            sh("git commit -qam Resolved")
        else:
            write("menu.txt", f"{topic}\\n")
"""


@pytest.mark.parametrize("settings", SETTINGS)
def test_no_git_setting_lets_markers_land_or_hides_a_landing(project, monkeypatch, settings):
    project.write("menu.txt", "water\n")
    for topic in "ab":
        project.log(topic, f"### Todos\n- [ ] T1 Sell {topic}\n  - files: `menu.txt`\n")
    start(project, agent=LEAVES_MARKERS)
    before, config = rev(project), project.read(".git/config")
    for name, value in (setting.split("=") for setting in SETTINGS[settings].split()):
        monkeypatch.setenv(name, value) if name.startswith("GIT_") else project.git("config", name, value)

    found = project.run()

    assert (found["finished"], found["health"], project.done()) == (True, "green", ["a", "b"])
    assert (project.shared / "lazy").exists() and "<<<<<<<" not in project.read("menu.txt")
    loser = builders(project)[-1]
    project.takeover("undo", loser)
    assert project.read("menu.txt") == {"a": "b\n", "b": "a\n"}[loser]
    project.git("reset", "-q", "--hard", before)
    assert "missing" in [lane["state"] for lane in status(project)["lanes"]]
    assert project.read(".git/config").startswith(config)


@pytest.mark.parametrize("redirect", ["", "2>&1"], ids=["stdout", "both"])
@pytest.mark.parametrize("reader", ["head -1", "true"])
@pytest.mark.parametrize(("config", "code"), [({}, 0), ({"reviewer": "person"}, 3)], ids=["done", "waiting"])
def test_a_reader_that_leaves_early_changes_neither_the_run_nor_its_exit_code(project, config, code, reader, redirect):
    start(project, "a", run=config)

    result = project.command("bash", "-o", "pipefail", "-c", f"takeover run --yes {redirect} | {reader}", code=code)

    assert "Broken" not in result.err
    assert project.landed() == ([] if code else ["a"])
