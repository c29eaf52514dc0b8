"""`takeover doctor` finds what would spoil a night's run, and gives each finding its remedy."""

import os
import shutil

from handoff_takeover.core.journal import events as e
from handoff_takeover.text import digest
from support.doctoring import CHECKS, findings
from support.observing import worktrees
from support.project import start, wait_until


def test_a_ready_repository_has_no_findings_and_is_left_as_it_was(ready):
    ready.handoff("init")
    ready.commit()

    assert findings(ready, code=0) == ""

    assert ready.git("status", "--porcelain", "--ignored") == ""
    assert {path.name for path in ready.root.with_name("shop.worktrees").iterdir()} <= {".gitignore"}
    assert ready.calls() == []


def test_an_old_git_no_identity_no_target_and_no_agent_program_are_all_found_at_once(project):
    old = f'#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";; esac\n'
    project.write(project.shared / "git", old).chmod(0o755)
    project.configure(run={"agent": "gone"}, extra='target = "mian"\n[agents.gone]\ncommand = ["no-such-agent"]')
    project.git("config", "--global", "--remove-section", "user")
    project.git("config", "user.useConfigOnly", "true")

    found = findings(project, code=1, env={"PATH": f"{project.shared}:{os.environ['PATH']}"})

    assert "git: error: git 2.34.1" in found
    assert "identity: error" in found
    assert "target: error" in found and "mian" in found
    assert "agent: error" in found and "no-such-agent" in found


def test_no_test_command_and_missing_skills_are_only_warnings(project):
    start(project, checks={"test": None})

    found = findings(project, code=0)

    assert "test: warning: no test command" in found
    assert "skills: warning: not installed" in found


def test_published_logs_are_an_error_until_excluded_and_a_warning_until_that_is_committed(ready):
    ready.write("mkdocs.yml", "site_name: Shop\n")
    ready.commit()
    assert "docs: error: MkDocs would publish docs/handoffs/ (mkdocs.yml)" in findings(ready, code=1)

    ready.handoff("init")
    assert "docs: warning: on main, MkDocs would publish docs/handoffs/" in findings(ready, code=0)

    ready.commit()
    assert findings(ready, code=0) == ""


def test_an_exclusion_among_ignored_logs_need_not_be_committed(ready):
    ready.write("package.json", '{"name": "shop", "files": ["docs"]}')
    ready.write(".gitignore", "docs/handoffs/\n")
    ready.commit()
    ready.handoff("init")
    assert "docs:" not in findings(ready, code=0)


def test_a_stale_skill(ready):
    ready.handoff("init")
    ready.write(".claude/skills/handoff/SKILL.md", "An older release's.\n")
    ready.write(".claude/skills/handoff/.installed", digest("An older release's.\n"))

    assert findings(ready, code=0) == "skills: warning: stale: handoff"


def test_no_command_runs_without_consent(project):
    start(project, checks={"test": f"touch {project.shared}/ran"})

    assert "consent" in findings(project, "--json", code=None)
    assert not (project.shared / "ran").exists()


def test_leftovers_of_old_runs_are_named_and_left_alone(ready, steps):
    start(ready, "a", "b", agent=None, checks=CHECKS, run={"attempts": 1})
    for topic in "ab":
        lane = steps.start(topic)
        (lane.worktree / "src/price.sh").write_text("(")
        assert steps.take(lane) is None
        steps.takeover.send_back(lane, e.Returned("verify", "the tests fail"))
    steps.release()
    ready.takeover("abandon", "b")
    lock = ready.write(".git/index.lock", "")

    found = findings(ready, code=0)

    assert "failed lane a" in found and "handoff/b" in found and str(lock) in found
    assert lock.exists() and len(worktrees(ready)) == 1


def test_beside_a_live_run_its_lanes_are_not_called_leftovers(project):
    start(project, "a", agent="def builder(): signal('started'); wait_for('go'); write('a.txt')")
    run = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "started").exists)

    found = findings(project, code=0)
    (project.shared / "go").touch()

    assert run.wait(60) == 0
    assert "another takeover is running" in found
    assert "leftovers" not in found
