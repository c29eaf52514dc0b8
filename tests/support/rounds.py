"""The `steps` of a lane whose builder is a shell command, and what became of its work."""

from support.observing import start
from support.sloppy import files


def begin(steps, **config):
    """Commit all that the test has written, with a config. Returns the lane `a`, whose builder is at work."""
    start(steps.project, "a", agent=None, **config)
    return steps.start("a")


def begin_with_todos(steps, todos, **config):
    steps.project.log("a", f"### Todos\n{todos}")
    start(steps.project, agent=None, **config)
    return steps.start("a")


def ever_in(project, head):
    """Every path in every commit that `head` reaches. A landing brings them all to the target."""
    return set().union(*(files(project, commit) for commit in project.git("rev-list", head).split()))


def subjects(project, commits):
    return project.git("log", "--format=%s", commits).split("\n")
