"""Which of git's filters are confined, and that one still gets what git gives it."""

import pytest

from handoff_takeover.git import filters
from handoff_takeover.git.runner import Git


@pytest.mark.parametrize("command", [
    "git-lfs clean -- %f", "git-lfs filter-process", '"/opt/homebrew/bin/git-crypt" smudge', "git lfs smudge --skip %f",
    "cat", "",
])  # fmt: skip
def test_an_installed_extension_of_git_runs_as_usual(command):
    assert not filters.may_run_project_code(command)


@pytest.mark.parametrize("command", [
    "./git-strip", "tools/git-strip %f", "git-lfs clean %f | ./strip", "cat | ./strip", "python -m strip",
])  # fmt: skip
def test_any_other_may_run_a_builders_code(command):
    assert filters.may_run_project_code(command)


def test_a_confined_filter_gets_its_file_its_name_and_its_prefix_unchanged(project):
    project.write(".gitattributes", "* filter=mine\n")
    name = "it's\nEND $(a) 長.txt"
    setting = filters.confined("filter.mine.clean", 'echo "$FOLDER" %f; cat  # it\'s mine', ["env", "FOLDER=/100%f"])
    git = Git(project.root, settings=(setting,))

    blob = git("hash-object", "-w", "--stdin", f"--path={name}", stdin="text")

    assert git("cat-file", "blob", blob) == f"/100%f {name}\ntext"
