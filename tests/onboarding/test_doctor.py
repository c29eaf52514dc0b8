"""`takeover doctor` finds what would spoil a night's run, and gives each finding its remedy."""

import os
import shutil

import pytest

from handoff_takeover.text import digest
from support.observing import start, worktrees
from support.project import wait_until

IMPORTS = {"test": "cd src && python -c 'import shop'"}


@pytest.fixture
def ready(project):
    project.write("src/shop/__init__.py", "PRICE = 1\n")
    start(project, checks=IMPORTS)
    return project


def findings(project, *args, code, **options):
    """What is not ok, as `check: level: message` lines."""
    found = project.takeover("doctor", "--json", *(args or ["--yes"]), code=code, **options).json["findings"]
    found = [finding for finding in found if finding["level"] != "ok"]
    assert all(finding["hint"] for finding in found)
    return "\n".join("{check}: {level}: {message}".format(**finding) for finding in found)


def error(project, check):
    """The only error, which must be of this check, as its message and its hint."""
    found = project.takeover("doctor", "--json", "--yes", code=1).json["findings"]
    [only] = [finding for finding in found if finding["level"] == "error"]
    assert only["check"] == check
    return only["message"], only["hint"]


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_ready_repository_has_no_findings_and_is_left_as_it_was(ready):
    ready.handoff("init")
    ready.commit()

    assert findings(ready, code=0) == ""

    assert ready.git("status", "--porcelain", "--ignored") == ""
    assert {path.name for path in ready.root.with_name("shop.worktrees").iterdir()} <= {".gitignore"}
    assert ready.calls() == []


def test_an_old_git(ready):
    old = ready.shared / "git"
    old.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    old.chmod(0o755)

    assert "git: error: git 2.34.1" in findings(ready, code=1, env={"PATH": f"{ready.shared}:{os.environ['PATH']}"})


def test_no_identity_no_target_and_no_agent_program_are_all_found_at_once(ready):
    ready.configure(run={"agent": "gone"}, extra='target = "mian"\n[agents.gone]\ncommand = ["no-such-agent"]')
    ready.git("config", "--global", "--remove-section", "user")
    ready.git("config", "user.useConfigOnly", "true")

    found = findings(ready, code=1)

    assert "identity: error" in found
    assert "target: error" in found and "mian" in found
    assert "agent: error" in found and "no-such-agent" in found


def test_tests_that_pass_only_in_the_users_checkout(ready):
    ready.write(".gitignore", ".env\n")
    ready.write(".env", "KEY=1\n")
    start(ready, checks={"test": "test -e .env"})

    assert "baseline: error" in findings(ready, code=1)


def test_an_ignored_generated_file_is_named_with_the_line_that_mends_it(ready):
    ready.write(".gitignore", "_version.py\nnotes.txt\n")
    ready.write("notes.txt", "Not needed.\n")
    ready.write("src/shop/_version.py", "VERSION = 1\n")
    ready.write("src/shop/__init__.py", "from shop._version import VERSION\n")
    ready.commit()
    line = 'copy = ["src/shop/_version.py"]'

    message, hint = error(ready, "baseline")

    assert "src/shop/_version.py" in message and f"`{line}` under [worktrees]" in hint
    start(ready, checks=IMPORTS, extra=f"[worktrees]\n{line}")
    assert "error" not in findings(ready, code=0)


def test_an_error_is_shown_though_much_advice_follows_it(ready):
    ready.write("output.txt", "Updating\nerror: no package named `left`\n" + "Try this instead.\n" * 20)
    start(ready, checks={"test": "cat output.txt; false"})

    assert "error: no package named `left`" in error(ready, "baseline")[0]


def test_a_hook_that_refuses_only_in_a_fresh_worktree(ready):
    ready.write(".gitignore", "tools/\n")
    ready.write("tools/lint", "")
    hook(ready, "pre-commit", "test -e tools/lint || { echo no linter here; exit 1; }")
    ready.commit()

    message, hint = error(ready, "commits")

    assert "no linter here" in message and "`setup`" in hint
    assert ready.git("branch", "--format=%(refname:short)") == "main"


def test_a_hook_that_only_the_users_checkout_cannot_run(ready):
    ready.write(".gitignore", "installed\n")
    start(ready, checks=IMPORTS | {"setup": "touch installed"})
    hook(ready, "commit-msg", "cat installed")

    assert "run `touch installed` in your own checkout" in error(ready, "commits")[1]

    ready.write("installed", "")
    assert "error" not in findings(ready, code=0)


def test_a_subject_in_a_log_that_the_hook_refuses(ready):
    ready.write("docs/handoffs/a/log.md", '---\ncommit: "wip: sizes"\n---\n### Todos\n- [ ] T1 Parse sizes\n')
    ready.commit()
    hook(ready, "commit-msg", '! grep -q ^wip "$1" || { echo unknown type; exit 1; }')

    message, hint = error(ready, "commits")

    assert "wip: sizes" in message and "unknown type" in message
    assert hint == "correct `commit:` in docs/handoffs/a/log.md"


def test_a_regenerate_command_that_fails(ready):
    ready.write("shop.lock", "")
    start(ready, checks=IMPORTS, extra='[merge.regenerate]\n"shop.lock" = "no-such-locker"')

    message, hint = error(ready, "merge")

    assert "no-such-locker" in message and "[merge.regenerate]" in hint


def test_an_import_path_that_points_at_the_checkout_does_not_hide_broken_sources(ready):
    assert "test:" not in findings(ready, code=0, env={"PYTHONPATH": str(ready.root / "src")})


@pytest.mark.parametrize("source", ["lib/price.sh", "lib/price.zig"])
def test_tests_that_look_at_another_copy_of_the_code_in_any_language(project, source):
    project.write(source, "true\n")
    project.write("tests/run.sh", f'sh "$1"/{source}\n')

    start(project, checks={"test": f"sh tests/run.sh {project.root}"})
    assert "still passes" in findings(project, code=1)

    start(project, checks={"test": "sh tests/run.sh ."})
    assert "test:" not in findings(project, code=0)
    assert project.read(source) == "true\n"


def test_a_sound_test_command_that_names_the_only_source_is_not_blamed(project):
    project.write("shop.py", "PRICE = 1\n")
    start(project, checks={"test": "python -m doctest shop.py"})

    assert "test: error" not in findings(project, code=None)


def test_no_test_command(project):
    start(project, checks={"test": None})

    assert "test: warning: no test command" in findings(project, code=0)


def test_no_command_runs_without_consent(project):
    start(project, checks={"test": f"touch {project.shared}/ran"})

    assert "consent" in findings(project, "--json", code=None)
    assert not (project.shared / "ran").exists()


def test_missing_and_stale_skills(ready):
    assert "skills: warning: not installed" in findings(ready, code=0)
    ready.handoff("init")
    ready.write(".claude/skills/handoff/SKILL.md", "An older release's.\n")
    ready.write(".claude/skills/handoff/.installed", digest("An older release's.\n"))

    assert findings(ready, code=0) == "skills: warning: stale: handoff"


def test_leftovers_of_old_runs_are_named_and_left_alone(ready):
    start(
        ready, "a", "b", agent="def builder(): write('src/shop/__init__.py', '(')", checks=IMPORTS, run={"attempts": 1}
    )
    ready.run(code=1)
    ready.takeover("abandon", "b")
    lock = ready.write(".git/index.lock", "")

    found = findings(ready, code=0)

    assert "failed lane a" in found and "handoff/b" in found and str(lock) in found
    assert lock.exists() and len(worktrees(ready)) == 1


def test_a_docs_generator_that_would_publish_the_logs(ready):
    ready.write("mkdocs.yml", "site_name: Shop\n")

    assert "docs: warning: MkDocs would publish docs/handoffs/" in findings(ready, code=0)


def test_beside_a_live_run_its_lanes_are_not_called_leftovers(project):
    start(project, "a", agent="def builder(): signal('started'); wait_for('go'); write('a.txt')")
    run = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "started").exists)

    found = findings(project, code=0)
    (project.shared / "go").touch()

    assert run.wait(60) == 0
    assert "another takeover is running" in found
    assert "leftovers" not in found


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_program_that_rejects_a_flag_is_an_error_in_its_own_words(ready, name):
    script = f"""#!/bin/sh
        cat >> {ready.shared}/prompts
        case "$*" in
            *--turbo*) echo Usage; echo "error: unknown option '--turbo'";;
            *) echo No prompt provided;;
        esac >&2
        exit 1
    """
    ready.write(ready.shared / name, script).chmod(0o755)
    ready.configure(run={"agent": name}, checks=IMPORTS, extra='roles.reviewer.args = ["--turbo"]')
    ready.commit()

    found = findings(ready, code=1, env={"PATH": f"{ready.shared}:{os.environ['PATH']}"})

    (rejected,) = (line for line in found.splitlines() if line.startswith("agent"))
    assert rejected.endswith(f"`{name}` does not start with the reviewer's flags: error: unknown option '--turbo'")
    assert (ready.shared / "prompts").read_text() == ""
