"""Our commits follow the repository's rules, and its hooks cost no attempts."""

import re

import pytest

from support.observing import start

CONVENTIONAL = r"^(feat|fix|chore|docs)(\([a-z]+\))?: [a-z].*[^.]$"
CONFLICTS = "def builder(): write('README.md', topic); write(f'{topic}.txt')"
MENDS = """
status=0
for file in $(git diff --cached --name-only --diff-filter=AM); do
    grep -q '^mended$' "$file" || { printf '\\nmended\\n' >> "$file"; status=1; }
done
exit $status
"""


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def wants(project, pattern):
    hook(project, "commit-msg", f"head -1 \"$1\" | grep -Eq '{pattern}' || {{ echo 'see the style guide'; exit 1; }}")


def subjects_since(project, tip):
    return project.git("log", "--format=%s", f"{tip}..main").split("\n")


def test_every_commit_of_ours_passes_a_hook_that_wants_conventional_commits(project):
    start(project, "Cart", "pay", agent=CONFLICTS, run={"reviewer": "person"})
    tip = project.git("rev-parse", "main")
    wants(project, CONVENTIONAL)
    for _ in "the first lands", "the second has resolved its conflict":
        for job in project.run(code=3)["jobs"]:
            project.command(*job["then"], "--approve", code=0)
    assert project.run()["finished"]

    project.takeover("undo", project.landed()[-1])

    subjects = subjects_since(project, tip)
    assert [subject for subject in subjects if not re.match(CONVENTIONAL, subject)] == []
    assert all(any(verb in subject for subject in subjects) for verb in ("land", "close", "revert"))
    assert len(project.calls("builder")) == 3
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("history", "landing"), [("feat(cart): add it", "chore: land a"), ("Add it", "Land a")])
def test_the_style_is_noticed_from_the_history_alone(project, history, landing):
    start(project, "a")
    for number in range(4):
        project.write("cart.txt", str(number))
        tip = project.commit(history)

    project.run()

    subjects = subjects_since(project, tip)
    assert landing in subjects
    assert {bool(re.match(CONVENTIONAL, subject)) for subject in subjects} == {landing != "Land a"}


@pytest.mark.parametrize(("prefix", "pattern"), [("SHOP-1 ", "^SHOP-1 "), ("docs: ", "^docs: [a-z]")])
def test_the_prefix_begins_every_commit_in_the_case_that_the_hook_wants(project, prefix, pattern):
    start(project, "a", extra=f'commit_prefix = "{prefix}"')
    tip = project.git("rev-parse", "main")
    wants(project, pattern)

    assert project.run()["finished"]

    assert [bool(re.match(pattern, subject)) for subject in subjects_since(project, tip)] == [True] * 3
    assert len(project.calls()) == 2


def with_subject(project, subject, agent=""):
    project.configure(agent)
    project.log("a", f'---\ncommit: "{subject}"\n---\n### Todos\n- [ ] T1 Write the file\n')
    tip = project.commit()
    wants(project, CONVENTIONAL)
    return tip


@pytest.mark.parametrize(
    "agent",
    ["", "def builder(): write('a.txt'); sh('git add a.txt; git commit -m \"chore: begin\"')"],
    ids=["we commit", "the builder commits"],
)
def test_the_subject_that_a_log_gives_is_used_once(project, agent):
    tip = with_subject(project, "feat(size): parse sizes", agent)

    assert project.run()["finished"]

    assert subjects_since(project, tip).count("feat(size): parse sizes") == 1


def test_a_subject_in_a_log_that_the_hook_refuses_costs_no_call(project):
    with_subject(project, "Parse sizes")

    said = project.takeover("run", "--yes", code=3).text

    assert project.calls() == []
    assert "see the style guide" in said
    assert "`commit:`" in said


def test_a_hook_that_refuses_every_style_stops_the_run_before_any_agent_is_paid(project):
    start(project, "a", run={"scout": "scripted"})
    wants(project, "^SHOP-[0-9]+ ")

    said = project.takeover("run", "--yes", code=1).text

    assert project.calls() == []
    assert "see the style guide" in said
    assert "commit_prefix" in said

    project.configure(extra='commit_prefix = "SHOP-1 "')
    project.commit("SHOP-1 Set the prefix")
    assert project.run()["finished"]


def test_a_hook_that_mends_files_and_fails_costs_no_attempt(project):
    start(project, "a", run={"attempts": 1})
    hook(project, "pre-commit", MENDS)

    assert project.run()["finished"]

    assert len(project.calls()) == 2
    assert project.git("show", "main:a.txt").endswith("mended")
    assert "\nmended" in project.git("show", "main:docs/handoffs/done/a/log.md")
    assert project.git("status", "--porcelain") == ""


def test_a_hook_that_speaks_of_a_lock_file_is_not_taken_for_gits_lock_and_the_builder_gets_its_last_words(project):
    start(project, "a", agent="def builder(): write('a.txt', 'stale' if attempt == 1 else 'fresh')")
    passed = "for n in $(python -c 'print(*range(900))'); do echo \"check $n.......Passed\"; done"
    hook(project, "pre-commit", f"grep -qs stale a.txt || exit 0\n{passed}\necho 'uv.lock is out of date'; exit 1")

    said = project.takeover("run", "--yes").text

    _, second = project.calls("builder")
    assert "uv.lock is out of date" in second["brief"]
    assert "delete" not in said
    assert project.read("a.txt") == "fresh"


def test_hooks_in_an_ignored_folder_run_in_lanes(project):
    project.write(".husky/pre-commit", "! grep -s stale a.txt\n")
    project.write(".husky/_/.gitignore", "*\n")
    project.write(".husky/_/pre-commit", '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n').chmod(0o755)
    project.git("config", "core.hooksPath", ".husky/_")
    start(project, "a", agent="def builder(): write('a.txt', 'stale' if attempt == 1 else 'fresh')")

    assert project.run()["finished"]

    assert project.read("a.txt") == "fresh"
    assert project.git("ls-files", ".husky") == ".husky/pre-commit"


HOOK = '"$(git rev-parse --git-common-dir)/hooks/pre-commit"'
INSTALLERS = {
    "link": f'ln -sf "$PWD/tools/pre-commit" {HOOK}',
    "script": f"printf '#!/bin/sh\\nexec %s/tools/pre-commit\\n' \"$PWD\" > {HOOK}; chmod +x {HOOK}",
    "setting": 'git config core.hooksPath "$PWD/tools"',
}


@pytest.mark.parametrize(
    ("installer", "was_installed"), [("link", True), ("link", False), ("script", True), ("setting", True)]
)
def test_the_users_hook_survives_a_setup_that_points_it_into_a_worktree(project, installer, was_installed):
    project.write("tools/pre-commit", "#!/bin/sh\ntest ! -e refused\n").chmod(0o755)
    start(project, "a", checks={"setup": INSTALLERS[installer], "test": "true"})
    if was_installed:
        project.command("sh", "-c", INSTALLERS[installer], code=0)

    assert project.run()["finished"]

    project.commit("The hook lets this pass")
    project.write("refused", "")
    project.command("git", "commit", "--allow-empty", "-m", "And not this", code=1)
