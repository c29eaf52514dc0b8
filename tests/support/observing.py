"""What tests of kills, processes and worktrees look at."""

from contextlib import suppress

import psutil


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def journal(project):
    return project.root / ".git/handoff/journal.jsonl"


def worktrees(project):
    """The paths of all worktrees but the main checkout."""
    lines = project.git("worktree", "list", "--porcelain", "-z").split("\0")
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")][1:]


def branches(project):
    return project.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")


def start(project, *topics, agent="", **config):
    """Commit a config and a default handoff for each topic."""
    project.configure(agent, **config)
    for topic in topics:
        project.log(topic)
    project.commit()
