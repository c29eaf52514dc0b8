"""Whether this command was run by an agent of a takeover, or by the person. All of the program goes by this one rule.

An agent that we started has `HANDOFF_ROLE` set. A subagent that the person started for a job has not, but it works in
one of our worktrees, or through `takeover exec`.
"""

import os

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import phrase

INSIDE = "HANDOFF_INSIDE"  # `takeover exec` sets it to the git folder of the repository
ASK_THE_PERSON = phrase("ask with `handoff send person`; if you are the person, run it in your own checkout")


def is_agent(ws: Workspace) -> bool:
    return bool(_role()) or ws.is_in_lane or os.environ.get(INSIDE) == str(ws.common) or _is_confined(ws)


def require_person(ws: Workspace, command: str) -> None:
    """For a command that counts as the person's own word."""
    if is_agent(ws):
        raise UsageError(phrase("an agent of a takeover may not run `{command}`", command=command), ASK_THE_PERSON)


def refuse_builder(command: str) -> None:
    """For a command that other agents may run. A builder must not judge its own work."""
    if _role() == "builder":
        hint = phrase("finish your own job; to ask for something, use `handoff send person`")
        raise UsageError(phrase("a builder may not run `takeover {command}`", command=command), hint)


def _is_confined(ws: Workspace) -> bool:
    """A command can drop its variables and leave its worktree. But it cannot undo that the journal is closed to it."""
    try:
        os.close(os.open(ws.journal.path, os.O_WRONLY))
    except OSError as error:
        return isinstance(error, PermissionError) and os.stat(ws.journal.path).st_uid == os.getuid()
    return False


def _role() -> str:
    return os.environ.get("HANDOFF_ROLE", "")
