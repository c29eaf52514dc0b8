"""Ways to get between the steps of a takeover, and to change history behind its back."""

SHORT = 0.5  # seconds: a timeout to wait for, where all that has to pass is a shell's own work


def hook(project, name, script):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def counting(project):
    """Shell words that set `$n` to how often they have run."""
    return f"echo >> {project.shared}/runs; n=$(wc -l < {project.shared}/runs)"


def with_an_outage(project, command, first, last):
    """The command fails from its `first` run to its `last`, counted from 1."""
    return f"{counting(project)}; test $n -lt {first} -o $n -gt {last} && {command}"


def kill_after(project, kind):
    """Run until an event of this kind has been journalled."""
    (project.shared / "kills").write_text("")
    while "after" not in project.shared.joinpath("kills").read_text():
        assert project.killed([kind], "run", "--yes").code == -9


def pull_rebase(project, base, name="theirs.txt", how="--rebase"):
    """A teammate pushes a new file on top of `base`, and the user pulls."""
    theirs = project.shared / f"teammate-{name}"
    project.git("clone", "-q", ".", str(theirs))
    project.git("reset", "-q", "--hard", base, cwd=theirs)
    (theirs / name).write_text("theirs\n")
    project.git("add", "-A", cwd=theirs)
    project.git("commit", "-qm", "Theirs", cwd=theirs)
    project.git("pull", "-q", how, str(theirs), "main")
