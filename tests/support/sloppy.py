"""Builders that are shell commands, and what became of their work."""

from pathlib import Path

from support.observing import start
from support.project import Project

WORK = "echo done > a.txt"
COMMIT = "git add -A && git commit -qm"


def shell(*rounds):
    """A builder that runs one command in each of its calls, and the last one from then on."""
    return f"""
        def builder():
            for number, command in enumerate({rounds!r}):
                if first(f"round-{{topic}}-{{number}}"):
                    break
            sh(command)
    """


def build(project, *rounds, attempts=2, code=0, **config):
    """A whole run of the topic `a`. Returns the status."""
    start(project, "a", agent=shell(*rounds), run={"attempts": attempts}, **config)
    return project.run(code=code)


def add_submodule(project):
    library = Project(project.root.parent / "library")
    project.git("config", "--global", "protocol.file.allow", "always")
    project.git("submodule", "-q", "add", str(library.root), "lib")
    return library


def files(project, commit="main"):
    """The files of a commit, but for those that every test has."""
    names = project.git("ls-tree", "-rz", "--name-only", commit).split("\0")
    return {name for name in names if not name.startswith("docs/handoffs/")} - {"", "README.md", "handoff.toml"}


def ever_on_main(project):
    """Every path in every commit that main reaches."""
    return set().union(*(files(project, commit) for commit in project.git("rev-list", "main").split()))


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
