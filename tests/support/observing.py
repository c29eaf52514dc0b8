"""What a takeover has left in git, on the disk and among the processes."""

from contextlib import suppress
from pathlib import Path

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


def ever_in(project, head):
    """Every path in every commit that `head` reaches. A landing brings them all to the target."""
    return set().union(*(files(project, commit) for commit in project.git("rev-list", head).split()))


def subjects(project, commits):
    return project.git("log", "--format=%s", commits).split("\n")


def files(project, commit="main"):
    """The files of a commit, but for those that every test has."""
    names = project.git("ls-tree", "-rz", "--name-only", commit).split("\0")
    return {name for name in names if not name.startswith("docs/handoffs/")} - {"", "README.md", "handoff.toml"}


def sent_back(project, topic="a"):
    """What the builder's second brief says that its first did not."""
    before, after = (call["brief"].splitlines() for call in project.calls("builder", topic)[:2])
    return " ".join(line for line in after if line not in before)


def survives(project, text):
    """Whether the text is in a commit that a ref reaches, in a worktree, or set aside."""
    if project.git("log", "--all", "--format=%h", f"-S{text}", "--", ".", ":!docs/handoffs"):
        return True
    folders = Path(f"{project.root}.worktrees"), project.root / ".git/handoff/aside"
    return any(text.encode() in path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file())


def rev(project, name="main"):
    return project.git("rev-parse", name)


def landing(project, topic):
    return project.git("log", "-1", "--merges", "--format=%H", f"--grep=^Handoff: {topic}$", "main")


def builders(project):
    return [call["topic"] for call in project.calls("builder")]


def moves(project):
    """Each commit that a takeover has moved main to, newest first."""
    lines = project.git("reflog", "--format=%H %gs", "main").splitlines()
    return [line.split()[0] for line in lines if line.endswith("takeover: land")]


def docs_in_git(project):
    return project.git("ls-tree", "-r", "--name-only", "main", "docs").split()


def all_history(project):
    return project.git("log", "--all", "--patch", "--text")
