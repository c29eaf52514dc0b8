"""Disks that ignore case or modes, and files that git always calls modified."""

import os

import pytest

from handoff_takeover.git import disk, letter_case, working_tree
from handoff_takeover.git.runner import Git
from support.project import start


def names(project):
    return [
        name for name in project.git("ls-tree", "-r", "-z", "--name-only", "main").split("\0") if "docs/" not in name
    ]


@pytest.mark.parametrize(("first", "second"), [("Cart.txt", "cart.txt"), ("lib/Ui/a", "lib/ui/b"), ("ÉTÉ", "été/x")])
def test_of_two_lanes_whose_names_differ_only_in_case_the_second_is_sent_back_at_no_cost(project, first, second):
    agent = f"""
        def builder():
            if attempt == 1:
                write({first!r} if topic == "a" else {second!r})
                signal(topic), wait_for("a"), wait_for("b")
            else:
                sh("git rm -rq " + ({first!r} if topic == "a" else {second!r}))
                write("renamed.txt")
    """
    start(project, "a", "b", agent=agent, run={"attempts": 1})

    project.run()

    assert project.done() == ["a", "b"] and len({first, second}.intersection(names(project))) == 1
    assert "differ only in case" in project.calls("builder")[-1]["brief"]


def test_one_lane_cannot_add_a_twin_but_may_change_twins_that_are_there(project):
    project.write("Old.txt", "a")
    project.write("old.txt", "b")
    agent = """
        def builder():
            write("old.txt", "c")
            write("readme.md") if attempt == 1 else os.remove("readme.md")
    """
    start(project, "a", agent=agent)

    project.run()

    assert "README.md, readme.md differ only in case" in project.calls("builder")[1]["brief"]
    assert project.read("old.txt") == "c" and "readme.md" not in names(project)


def test_where_git_ignores_case_a_rename_that_changes_only_case_lands(project):
    for name in ("ui/button.js", "lib/a.js", "lib/b.js"):
        project.write(name, name)
    start(project, "a", agent='def builder():\n    sh("mv ui/button.js ui/Button.js; mv lib Lib; echo new >Lib/c.js")')
    project.git("config", "core.ignoreCase", "true")

    project.run()

    assert [name for name in names(project) if "/" in name] == ["Lib/a.js", "Lib/b.js", "Lib/c.js", "ui/Button.js"]


def test_where_git_ignores_case_two_folders_that_the_disk_has_made_one_are_no_rename(project):
    project.write("Lib/a.js", "a")
    project.write("lib/b.js", "b")
    project.commit()
    project.git("config", "core.ignoreCase", "true")
    project.sh("mv lib/b.js Lib/; rm -r lib")

    letter_case.stage_renames(Git(project.root), "HEAD")

    assert project.git("ls-files", "*.js").split() == ["Lib/a.js", "lib/b.js"]


def test_where_git_ignores_case_a_landing_waits_for_an_ignored_file_in_another_case(project):
    start(project, "a", agent='def builder():\n    write("Notes.txt")')
    project.git("config", "core.ignoreCase", "true")
    project.write(".gitignore", "notes.txt\n")
    project.write("notes.txt", "mine")

    assert "would overwrite your uncommitted notes.txt" in project.takeover("run", "--yes", code=3).text


def test_a_builders_chmod_lands_though_the_checkout_ignores_modes(project):
    project.write("was.sh", "").chmod(0o755)
    project.write("stays.sh", "").chmod(0o755)
    agent = 'def builder():\n    sh("touch new.sh; chmod +x new.sh README.md; chmod -x was.sh")'
    start(project, "a", agent=agent)
    project.git("config", "core.fileMode", "false")

    project.run()

    listing = project.git("ls-tree", "--format=%(objectmode) %(path)", "main").split("\n")
    assert [line[7:] for line in listing if line.startswith("100755")] == ["README.md", "new.sh", "stays.sh"]


def always_dirty(project, content, attributes):
    project.write("old.bat", content)
    project.commit()
    project.write(".gitattributes", f"*.bat {attributes}\n")
    project.git("add", ".gitattributes", "handoff.toml", "docs")
    project.git("commit", "-qm", "Attributes")
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    (project.root / "old.bat").unlink()
    project.git("checkout", "--", "old.bat")
    os.utime(project.root / "old.bat", (0, 0))
    assert project.git("status", "--porcelain") == " M old.bat"


# Git looks into a file only if its time is not the one in the index, or is too close to the index's own.
TOUCHING = 'def builder():\n    write(f"{topic}.txt")\n    os.utime("old.bat", (0, 0))'


@pytest.mark.parametrize(("content", "attributes"), [
    ("a\r\nb\r\n", "text eol=crlf"), ("a\r\nb\n", "text eol=crlf"), ("a\r\n", "text eol=lf"), ("a\n", "filter=upper"),
])  # fmt: skip
def test_a_file_that_git_always_calls_modified_is_nobodys_work(project, content, attributes):
    start(project, "a", agent=TOUCHING)
    always_dirty(project, content, attributes)
    before = project.git("rev-parse", "main:old.bat")

    project.run()

    assert project.done() == ["a"] and project.git("rev-parse", "main:old.bat") == before
    assert len(project.git("worktree", "list").split("\n")) == 1


def test_only_such_a_file_counts_as_seeming_modified(project):
    start(project, "a")
    always_dirty(project, "a\r\n", "text eol=lf")
    project.write("README.md", "edited")

    assert disk.only_seem_modified(Git(project.root)) == {"old.bat"}


def test_a_builders_edit_of_such_a_file_lands(project):
    start(project, "a", agent='def builder():\n    sh("echo c >> old.bat")')
    always_dirty(project, "a\r\nb\r\n", "text eol=lf")

    project.run()

    assert (project.root / "old.bat").read_bytes() == b"a\nb\nc\n" and not project.git("status", "--porcelain")


def test_a_lane_takes_in_the_commit_that_cures_such_a_file(project):
    start(project, "a")
    always_dirty(project, "a\r\nb\r\n", "text eol=crlf")
    git = Git(project.root)
    project.sh(
        "git switch -qc cured; git add old.bat; git commit -qm Cure; git switch -q main; touch -d 2001-01-01 old.bat"
    )

    assert working_tree.merge_in(git, project.git("rev-parse", "cured"), "docs") == []
    assert project.git("rev-parse", ":old.bat") == project.git("rev-parse", "cured:old.bat")
    assert (project.root / "old.bat").exists()
