"""The real pre-commit, with local hooks. It is on no PATH, so a hook works only while its own Python is there."""

import json
import sys
import sysconfig

import pytest

from real_tools.helpers import calls, two_each, worktrees

# A virtual environment of the folder's own, which borrows our packages so that nothing is downloaded.
SETUP = f"""\
set -e
python -m venv --without-pip .venv
echo '{sysconfig.get_path("purelib")}' > .venv/lib/python{sysconfig.get_python_version()}/site-packages/borrowed.pth
.venv/bin/python -m pre_commit install
"""
# As a formatter does, it fails when it has changed something.
MEND = """\
import sys
from pathlib import Path

untidy = [path for path in map(Path, sys.argv[1:]) if not path.read_text().endswith("<!-- tidy -->\\n")]
for path in untidy:
    path.write_text(path.read_text() + "<!-- tidy -->\\n")
sys.exit(bool(untidy))
"""


def use_hook(project, **hook):
    hooks = [{"id": "ours", "name": "ours", **hook}]
    project.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))


def test_a_hook_that_mends_files_and_fails_costs_no_attempt(project):
    project.configure(run={"attempts": 1})
    project.write("mend.py", MEND)
    use_hook(project, language="system", entry="python mend.py", files=r"\.(txt|md)$")
    project.log("a")
    project.commit()
    project.command(sys.executable, "-m", "pre_commit", "install", code=0)

    findings = project.takeover("doctor", "--yes", "--json", code=None).json["findings"]
    project.run()

    assert [finding["level"] for finding in findings if finding["check"] == "commits"] == ["ok"]
    assert calls(project) == two_each("a")
    assert project.git("show", "main:a.txt") == "done\n<!-- tidy -->"
    assert project.git("show", "main:docs/handoffs/done/a/log.md").endswith("<!-- tidy -->")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", ["run", "doctor"])
@pytest.mark.parametrize("is_installed", [True, False], ids=["installed", "never-installed"])
def test_a_setup_that_installs_the_hook_from_a_worktree_leaves_the_user_able_to_commit(project, command, is_installed):
    """A user who never ran `setup` has no Python for the hook, so must not be left with one."""
    agent = """
        def builder():
            sh("sh setup.sh")
            write(f"{topic}.txt")
    """
    project.configure(agent, checks={"setup": "sh setup.sh", "test": "grep -q shop README.md"})
    project.write("setup.sh", SETUP)
    project.write(".gitignore", ".venv/\n")
    use_hook(project, language="fail", entry="no secrets here", files=r"\.secret$")
    project.log("a")
    project.commit()
    if is_installed:
        project.command("sh", "setup.sh", code=0)

    if command == "doctor":
        project.takeover("doctor", "--yes", code=None)
    else:
        project.run(env={"HANDOFF_SANDBOX": "off"})  # so that the builder's own `setup` reaches the shared hooks

    assert calls(project) == (two_each("a") if command == "run" else [])
    assert len(worktrees(project)) == 1
    assert project.git("status", "--porcelain") == ""
    project.write("notes.txt", "fine\n")
    project.commit()
    if is_installed:
        project.write("key.secret", "not fine\n")
        project.git("add", "key.secret")
        assert "no secrets here" in project.command("git", "commit", "-m", "Leak", code=1).text
