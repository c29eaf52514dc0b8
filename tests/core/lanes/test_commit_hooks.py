"""The repository's hooks run in lanes, cost no attempts, and stay the user's."""

import pytest

from support.documents import told
from support.meddling import hook
from support.observing import files
from support.project import start
from support.sloppy import WORK, begin

MENDS = """
status=0
for file in $(git diff --cached --name-only --diff-filter=AM); do
    grep -q '^mended$' "$file" || { printf '\\nmended\\n' >> "$file"; status=1; }
done
exit $status
"""


def test_a_hook_that_mends_files_and_fails_costs_no_attempt(project, steps):
    lane = begin(steps, checks={}, run={"attempts": 1})
    hook(project, "pre-commit", MENDS)

    steps.finish(lane, WORK)

    assert project.git("show", "main:a.txt").endswith("mended")
    assert "\nmended" in project.git("show", "main:docs/handoffs/done/a/log.md")
    assert project.git("status", "--porcelain") == ""


def test_a_hook_that_speaks_of_a_lock_file_is_not_taken_for_gits_lock_and_its_last_words_are_passed_on(project, steps):
    lane = begin(steps)
    passed = 'n=0; while [ $n -lt 900 ]; do n=$((n + 1)); echo "check $n.......Passed"; done'
    hook(project, "pre-commit", f"grep -qs stale a.txt || exit 0\n{passed}\necho 'uv.lock is out of date'; exit 1")

    back = steps.take(lane, "echo stale > a.txt")

    assert "delete" not in f"{back.summary} {told(steps.status())}"
    assert "uv.lock is out of date" in steps.news_in_next_brief(lane)
    assert steps.take(lane, "echo fresh > a.txt") is None
    assert project.git("show", f"{lane.head}:a.txt") == "fresh"


def test_hooks_in_an_ignored_folder_run_in_lanes(project, steps):
    project.write(".husky/pre-commit", "! grep -s stale a.txt\n")
    project.write(".husky/_/.gitignore", "*\n")
    project.write(".husky/_/pre-commit", '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n').chmod(0o755)
    project.git("config", "core.hooksPath", ".husky/_")
    lane = begin(steps, checks={})

    assert steps.take(lane, "echo stale > a.txt")
    steps.finish(lane, "echo fresh > a.txt")

    assert project.read("a.txt") == "fresh\n"
    assert files(project) == {".husky/pre-commit", "a.txt"}


@pytest.mark.parametrize("by", ["setup", "a builder that is not confined"])
def test_a_folder_of_hooks_that_is_filled_only_in_a_worktree_is_not_set_for_the_user(project, steps, by):
    project.write(".gitignore", ".husky/_/\n")
    husky = "mkdir -p .husky/_ && touch .husky/_/h && git config core.hooksPath .husky/_"
    lane = begin(steps, checks={"setup": husky} if by == "setup" else {})

    steps.finish(lane, WORK if by == "setup" else f"{husky} && {WORK}")

    assert "hookspath" not in project.git("config", "--local", "--list")
    assert ("lanes commit without them" in told(steps.status())) == (by != "setup")


HOOK = '"$(git rev-parse --git-common-dir)/hooks/pre-commit"'
INSTALLERS = {
    "link": f'ln -sf "$PWD/tools/pre-commit" {HOOK}',
    "script": f"printf '#!/bin/sh\\nexec %s/tools/pre-commit\\n' \"$PWD\" > {HOOK}; chmod +x {HOOK}",
    "setting": 'git config core.hooksPath "$PWD/tools"',
}


@pytest.mark.parametrize(
    ("installer", "was_installed"), [("link", True), ("link", False), ("script", True), ("setting", True)]
)
def test_the_users_hook_survives_a_builder_that_points_it_into_a_worktree(project, steps, installer, was_installed):
    project.write("tools/pre-commit", "#!/bin/sh\ntest ! -e refused\n").chmod(0o755)
    start(project, "a", checks={"setup": INSTALLERS[installer], "test": "true"})
    if was_installed:
        project.command("sh", "-c", INSTALLERS[installer], code=0)

    steps.finish(steps.start("a"), f"{WORK}; {INSTALLERS[installer]}")

    project.commit("The hook lets this pass")
    project.write("refused", "")
    project.command("git", "commit", "--allow-empty", "-m", "And not this", code=1)
