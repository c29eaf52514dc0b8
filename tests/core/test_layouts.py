"""Wherever the repository is, however its git is set up, and wherever our output goes."""

import pytest

from handoff_takeover.errors import WaitingError
from support.documents import lane_states
from support.fixtures import no_settling
from support.library import look
from support.observing import builders, rev
from support.project import start

__all__ = ["no_settling"]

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


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_checkout_that_holds_the_target_moves_with_it(project, steps, tmp_path, layout):
    script, here, holder = LAYOUTS[layout]
    start(project, "a")
    project.sh(script, tmp_path)
    project.root = tmp_path / here
    steps.options.target = "main"

    refusal = None
    try:
        steps.landed()
    except WaitingError as error:
        refusal = error

    project.root = tmp_path / holder
    assert project.git("diff", "--cached", "--name-status") == "", "the user's next commit would delete the landing"
    if refusal:
        assert layout in MAY_REFUSE, refusal
        assert project.landed() == [] and "git worktree" in str(refusal.hint)
    else:
        assert project.read("a.txt") == "done\n"
        steps.end()
        assert steps.status()["finished"]


def test_a_whole_takeover_works_from_a_worktree_that_is_linked_to_a_submodule(project, tmp_path):
    script, here, holder = LAYOUTS["linked to a submodule"]
    start(project, "a")
    project.sh(script, tmp_path)

    project.run("--target", "main", cwd=tmp_path / here)

    assert ((tmp_path / holder / "a.txt").read_text(), builders(project)) == ("done\n", ["a"])


@pytest.mark.parametrize(("here", "outer"), [("super/lib", "super"), ("shop", "shop")], ids=["submodule", "inside"])
def test_lanes_inside_a_checkout_stay_out_of_the_users_next_commit(project, steps, tmp_path, here, outer):
    start(project, "a", extra='[worktrees]\ndir = ".lanes"' if here == outer else "")
    project.sh(f"{SUBMODULE}; git -C super commit -qm Add", tmp_path)
    project.root = tmp_path / here

    steps.start()

    assert project.git("status", "--porcelain", cwd=tmp_path / outer) == ""


@pytest.mark.parametrize("how", ["set docs", "set --sparse-index docs", "set --no-cone /* !/far/"])
def test_the_gate_of_a_sparse_checkout_sees_the_whole_tree_and_the_checkout_stays_sparse(project, steps, how):
    project.write("far/old.txt", "old\n")
    start(project, "a", checks={"test": "test -e far/old.txt"})
    project.git("sparse-checkout", *how.split())

    steps.landed("a", {"a.txt": "inside the cone\n", "far/new.txt": "outside it\n"})

    assert project.git("ls-tree", "--name-only", "main:far").split() == ["new.txt", "old.txt"]
    assert not (project.root / "far").exists() and project.git("status", "--porcelain") == ""


# The settings of one group share a takeover. Git refuses literal pathspecs together with the other kinds.
SETTINGS = {
    "what git prints": """
        color.grep=always color.ui=always color.diff=always color.status=always color.branch=always
        grep.patternType=fixed grep.lineNumber=true grep.column=true grep.fullName=true submodule.recurse=true
        diff.noprefix=true diff.external=true diff.ignoreSubmodules=all diff.relative=true diff.renames=copies
        status.showUntrackedFiles=no status.branch=true status.showStash=true core.quotePath=true core.abbrev=4
        log.showSignature=true log.decorate=full log.follow=true format.pretty=oneline log.diffMerges=off
        merge.conflictStyle=zdiff3 merge.ff=only merge.autoStash=true merge.log=true rerere.enabled=true
        GIT_LITERAL_PATHSPECS=1
    """,
    "what git reads": """
        i18n.logOutputEncoding=UTF-16 trailer.separators=# core.commentChar=H branch.main.mergeOptions=--squash
        GIT_ICASE_PATHSPECS=1 GIT_GLOB_PATHSPECS=1 GIT_EXTERNAL_DIFF=true GIT_DIFF_OPTS=-u0
    """,
}
LEAVES_MARKERS = """
    def builder():
        if "<<<<<<<" in Path("menu.txt").read_text() and first("lazy"):
            sh("git commit -qam Resolved")
        else:
            write("menu.txt", f"{topic}\\n")
"""


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.usefixtures("unconfined")
def test_no_git_setting_lets_markers_land_or_hides_a_landing(project, monkeypatch, settings):
    project.write("menu.txt", "water\n")
    for topic in "ab":
        project.log(topic, f"### Todos\n- [ ] T1 Sell {topic}\n  - files: `menu.txt`\n")
    start(project, agent=LEAVES_MARKERS)
    before, config = rev(project), project.read(".git/config")
    for name, value in (setting.split("=") for setting in SETTINGS[settings].split()):
        if name.startswith("GIT_"):
            monkeypatch.setenv(name, value)
        else:
            project.git("config", name, value)

    found = project.run()

    assert (found["finished"], found["health"], project.done()) == (True, "green", ["a", "b"])
    assert (project.shared / "lazy").exists() and "<<<<<<<" not in project.read("menu.txt")
    loser = builders(project)[-1]
    project.takeover("undo", loser)
    assert project.read("menu.txt") == {"a": "b\n", "b": "a\n"}[loser]
    project.git("reset", "-q", "--hard", before)
    assert "missing" in lane_states(look(project)).values()
    assert project.read(".git/config").startswith(config)


def test_the_users_git_settings_do_not_change_the_result(project, steps):
    project.write("菜單.txt", "water\n")
    start(project, "a", "b", agent="def builder(): write('菜單.txt', 'both\\n')")
    before = rev(project)
    project.git("tag", "main")
    settings = "merge.autostash=true merge.ff=only branch.main.mergeoptions=--squash rerere.enabled=true"
    settings += " rerere.autoupdate=true status.showUntrackedFiles=no core.quotepath=true color.ui=always"
    for setting in settings.split():
        project.git("config", *setting.split("="))
    project.write("README.md", "mine\n")
    for topic in "ab":
        steps.approved(topic, {f"新 {topic}.txt": "done\n", "菜單.txt": f"{topic}\n"})
    steps.release()

    assert project.run()["finished"]

    assert sorted(project.landed("refs/heads/main")) == project.done() == ["a", "b"]
    assert project.git("rev-list", "--count", "--first-parent", "--merges", "refs/heads/main") == "2"
    assert [project.read(name) for name in ("菜單.txt", "新 a.txt", "新 b.txt")] == ["both\n", "done\n", "done\n"]
    assert "`菜單.txt`" in project.calls("builder")[-1]["brief"]
    assert project.git("status", "--porcelain", "-uall") == " M README.md"
    assert project.git("rev-parse", "refs/tags/main") == before


def test_an_inherited_git_environment_reaches_neither_git_nor_agents_nor_checks(project):
    names = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    agent = f"def builder(): write('a.txt', str([name for name in {names} if name in os.environ]))"
    start(project, "a", agent=agent, checks={"test": 'test -z "$GIT_DIR$GIT_INDEX_FILE$GIT_WORK_TREE"'})
    decoy = project.shared / "decoy"
    project.git("init", "-q", str(decoy))

    project.run(env=dict(zip(names, (f"{decoy}/.git", f"{decoy}/.git/index", str(decoy)), strict=True)))

    assert (project.landed(), project.read("a.txt")) == (["a"], "[]")
    assert project.git("status", "--porcelain") == ""
    assert not (decoy / ".git/index").exists()


@pytest.mark.parametrize(
    ("reviewer", "code", "pipe"),
    [(None, 0, "| true"), (None, 0, "2>&1 | head -1"), ("person", 3, "| head -1"), ("person", 3, "2>&1 | true")],
)
def test_a_reader_that_leaves_early_changes_neither_the_run_nor_its_exit_code(project, reviewer, code, pipe):
    start(project, "a", run={"reviewer": reviewer})

    result = project.command("bash", "-o", "pipefail", "-c", f"takeover run --yes {pipe}", code=code)

    assert "Broken" not in result.err
    assert project.landed() == ([] if code else ["a"])
