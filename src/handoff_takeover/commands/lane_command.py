"""`takeover exec`: a command in a lane, with its builder's confinement and the environment of its checks."""

import os
import shutil
import sys
from pathlib import Path

from handoff_takeover.core import caller, confinement
from handoff_takeover.core.checks import commands
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.processes import MARKS, Tree
from handoff_takeover.text import digest, takeover_command


def prepare(ws: Workspace, lane: Lane, folder: Path, argv: list[str]) -> tuple[list[str], dict[str, str]]:
    """The confined command line, and its variables. `folder` is the lane's worktree, or its reviewer's copy."""
    if missing := ws.consent.missing(confinement.openings(ws.config)):
        settings = listed([f"`{opening.text}`" for opening in missing])
        message = phrase("these commands or settings need your consent: {commands}", commands=settings)
        raise WaitingError(message, phrase("read them, then give it with `takeover next --yes`"))
    writable = ws.confinement.worktree_with_entry(folder)
    if lane.worker.job:
        writable.append(Path(lane.worker.job.posted.folder))
    sandbox = ws.confinement.sandbox(
        folder, writable, topic=lane.topic, port=lane.opened.port, command=" ".join(argv), mail=ws.mail.writable()
    )
    env = {name: value for name, value in os.environ.items() if name.startswith("HANDOFF_")}  # an agent stays one
    env |= sandbox.env | commands.AS_IN_CI | {"PWD": str(folder), caller.INSIDE: str(ws.common)}
    env[commands.SHOW] = lane.worker.job.posted.folder if lane.worker.job else env["TMPDIR"]
    if lane.worker.job and not sys.stdin.isatty():  # what a person starts at a terminal is theirs to end
        env = _started_for(lane, lane.worker.job.posted).marked(env)
    _require_program(lane, folder, argv[0], env.get("PATH", os.defpath))
    return sandbox.wrap(argv), env


def _started_for(lane: Lane, job: Job) -> Tree:
    """The processes that `takeover exec` has started during a job."""
    return Tree(digest(job.folder, job.id), lane.opened.at)


def end_leftovers(lane: Lane, job: Job) -> None:
    """A server that is left on the lane's port would answer its checks, with code that may be out of date."""
    tree = _started_for(lane, job)
    if tree.mark not in os.environ.get(MARKS, ""):  # or this command is one of them
        tree.end()


def cannot_run(lane: Lane, program: str, why: Words) -> UsageError:
    hint = phrase("for a line of shell, use `{command} -- sh -c LINE`", command=takeover_command("exec", lane.topic))
    return UsageError(phrase("cannot run `{argv}`: {why}", argv=program, why=why), hint)


def _require_program(lane: Lane, worktree: Path, program: str, search_path: str) -> None:
    """Once the command is confined, it is too late for a message of ours."""
    if not program:
        raise cannot_run(lane, program, phrase("the command is empty"))
    folders = os.pathsep.join(str(worktree / folder) for folder in search_path.split(os.pathsep))
    if not shutil.which(worktree / program if "/" in program else program, path=folders):
        raise cannot_run(lane, program, phrase("there is no such program, or it is not executable"))
