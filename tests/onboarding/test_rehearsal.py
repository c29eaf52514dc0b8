"""What `takeover doctor` finds by running the project's commands and hooks in a fresh worktree."""

import pytest

from support.doctoring import CHECKS, errors, examine, findings
from support.meddling import hook
from support.project import start


def only_error(project, check):
    """Its message and its hint."""
    found = errors(project)
    assert list(found) == [check]
    return found[check]


def test_tests_that_pass_only_in_the_users_checkout(project):
    project.write(".gitignore", ".env\n")
    project.write(".env", "KEY=1\n")
    start(project, checks={"test": "test -e .env"})

    assert "baseline: error" in findings(project, code=1)


def test_an_ignored_generated_file_is_named_with_the_line_that_mends_it(ready):
    ready.write(".gitignore", "_version.sh\nnotes.txt\n")
    ready.write("notes.txt", "Not needed.\n")
    ready.write("src/_version.sh", "VERSION=1\n")
    ready.write("src/price.sh", ". src/_version.sh\n")
    ready.commit()
    line = 'copy = ["src/_version.sh"]'

    message, hint = only_error(ready, "baseline")

    assert "src/_version.sh" in message and f"`{line}` under [worktrees]" in hint
    start(ready, checks=CHECKS, extra=f"[worktrees]\n{line}")
    assert errors(ready) == {}


def test_an_error_is_shown_though_much_advice_follows_it(project):
    project.write("output.txt", "Updating\nerror: no package named `left`\n" + "Try this instead.\n" * 20)
    start(project, checks={"test": "cat output.txt; false"})

    assert "error: no package named `left`" in only_error(project, "baseline")[0]


def test_a_hook_that_refuses_only_in_a_fresh_worktree(ready):
    ready.write(".gitignore", "tools/\n")
    ready.write("tools/lint", "")
    hook(ready, "pre-commit", "test -e tools/lint || { echo no linter here; exit 1; }")
    ready.commit()

    message, hint = only_error(ready, "commits")

    assert "no linter here" in message and "`setup`" in hint
    assert ready.git("branch", "--format=%(refname:short)") == "main"


def test_a_hook_that_only_the_users_checkout_cannot_run(ready):
    ready.write(".gitignore", "installed\n")
    start(ready, checks=CHECKS | {"setup": "touch installed"})
    hook(ready, "commit-msg", "cat installed")

    assert "run `touch installed` in your own checkout" in only_error(ready, "commits")[1]

    ready.write("installed", "")
    assert errors(ready) == {}


def test_a_regenerate_command_that_fails_and_a_subject_in_a_log_that_the_hook_refuses(ready):
    ready.write("shop.lock", "")
    ready.write("docs/handoffs/a/log.md", '---\ncommit: "wip: sizes"\n---\n### Todos\n- [ ] T1 Parse sizes\n')
    start(ready, checks=CHECKS, extra='[merge.regenerate]\n"shop.lock" = "no-such-locker"')
    hook(ready, "commit-msg", '! grep -q ^wip "$1" || { echo unknown type; exit 1; }')

    found = errors(ready)

    assert list(found) == ["merge", "commits"]
    message, hint = found["merge"]
    assert "no-such-locker" in message and "[merge.regenerate]" in hint
    message, hint = found["commits"]
    assert "wip: sizes" in message and "unknown type" in message
    assert hint == "correct `commit:` in docs/handoffs/a/log.md"


def trusts_the_test_command(project):
    return not any(check == "test" or notice.is_error for check, notice in examine(project))


def test_an_import_path_that_points_at_the_checkout_does_not_hide_broken_sources(project, monkeypatch):
    project.write("src/shop/__init__.py", "PRICE = 1\n")
    start(project, checks={"test": "cd src && python -c 'import shop'"})
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))

    assert trusts_the_test_command(project)


@pytest.mark.parametrize("source", ["lib/price.sh", "lib/price.zig"])
def test_tests_that_look_at_another_copy_of_the_code_in_any_language(project, source):
    project.write(source, "true\n")
    project.write("tests/run.sh", f'sh "$1"/{source}\n')

    start(project, checks={"test": f"sh tests/run.sh {project.root}"})
    assert "still passes" in only_error(project, "test")[0]

    start(project, checks={"test": "sh tests/run.sh ."})
    assert trusts_the_test_command(project)
    assert project.read(source) == "true\n"


def test_a_sound_test_command_that_names_the_only_source_is_not_blamed(project):
    project.write("shop.py", "PRICE = 1\n")
    start(project, checks={"test": "python -S shop.py"})

    assert errors(project) == {}
