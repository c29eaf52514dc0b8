"""What a user and their teammates do to history, and what the views then say."""


def sh(project, script, cwd=None, **variables):
    project.command("sh", "-ec", script, code=0, cwd=cwd, env=variables)


def rev(project, name="main"):
    return project.git("rev-parse", name)


def landing(project, topic):
    return project.git("log", "-1", "--merges", "--format=%H", f"--grep=^Handoff: {topic}$", "main")


def pull_rebase(project, base, name="theirs.txt", how="--rebase"):
    """A teammate pushes a new file on top of `base`, and the user pulls."""
    theirs = project.shared / f"teammate-{name}"
    project.git("clone", "-q", ".", str(theirs))
    project.git("reset", "-q", "--hard", base, cwd=theirs)
    (theirs / name).write_text("theirs\n")
    project.git("add", "-A", cwd=theirs)
    project.git("commit", "-qm", "Theirs", cwd=theirs)
    project.git("pull", "-q", how, str(theirs), "main")


def kill_after(project, kind):
    """Run until an event of this kind has been journalled."""
    (project.shared / "kills").write_text("")
    while "after" not in project.shared.joinpath("kills").read_text():
        assert project.killed([kind], "run", "--yes").code == -9


def builders(project):
    return [call["topic"] for call in project.calls("builder")]
