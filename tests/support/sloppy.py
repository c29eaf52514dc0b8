"""Builders that are shell commands."""

from support.project import Project, start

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


def begin(steps, **config):
    """Commit all that the test has written, with a config. Returns the lane `a`, whose builder is at work."""
    start(steps.project, "a", agent=None, **config)
    return steps.start("a")


def begin_with_todos(steps, todos, **config):
    steps.project.log("a", f"### Todos\n{todos}")
    start(steps.project, agent=None, **config)
    return steps.start("a")
