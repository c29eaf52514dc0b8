"""Quick ways to get to a landing, and to act while its gate runs."""

import copy
import shutil

from support.project import Project, start
from support.steps import Steps

LOG, CLOSED = "docs/handoffs/a/log.md", "docs/handoffs/done/a/log.md"
TODO = "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n"
NO_RESULTS = {"test": "! grep -rs 'handoff end' docs"}  # red as soon as any log has an entry of ours

_prepared = {}


def prepared(tmp_path, prepare):
    """A project as `prepare(project)` leaves it. That runs once, and each test gets the files back as they were then.

    The journal and the worktrees hold absolute paths, so the project is always in the same folder, beside `tmp_path`.
    """
    folder = tmp_path.with_name(f"{prepare.__module__}.{prepare.__name__}")
    saved = folder.with_name(f"{folder.name}.saved")
    shutil.rmtree(folder, ignore_errors=True)
    if folder in _prepared:
        shutil.copytree(saved, folder, symlinks=True)
    else:
        project = Project(folder)
        prepare(project)
        shutil.copytree(folder, saved, symlinks=True)
        _prepared[folder] = project
    return copy.copy(_prepared[folder])


def land(project, *topics):
    """A takeover with no agent, in which each topic lands `<topic>.txt` in turn. Gives the commit from before."""
    before = project.git("rev-parse", "HEAD")
    with Steps(project) as steps:
        for topic in topics:
            steps.landed(topic)
        steps.end()
    return before


def approve_a(project):
    """For `prepared`: the lane of `a` is in the queue, and its log is committed."""
    start(project, "a")
    with Steps(project) as steps:
        steps.approved("a")


def approve_untracked_a(project):
    start(project)
    with Steps(project) as steps:
        steps.approved("a")


def land_a(project):
    start(project, "a")
    land(project, "a")


def land_approved(project):
    """Put the lane of `a` through the queue. Gives the status."""
    with Steps(project) as steps:
        steps.land(steps.lane("a"))
        return steps.status()


def during_the_gate(project, script):
    """Checks whose e2e, the first time, does what the user does in their checkout. It notes each run for `gates`."""
    once = f"if mkdir {project.shared}/once; then cd {project.root}; {script}; fi"
    return {"test": "true", "e2e": f"echo * >> {project.shared}/gates; {once}"}


def gates(project):
    """The files that each run of the gate has seen."""
    return [line.split() for line in (project.shared / "gates").read_text().splitlines()]
