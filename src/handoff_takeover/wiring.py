"""The one place where the core is joined to its leaves. `core/leaves.py` says what it asks of them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_takeover.config import Role
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.runner import Limit
from handoff_takeover.mail.lanes import LaneMail
from handoff_takeover.mail.post import Post
from handoff_takeover.processes import MARKS

if TYPE_CHECKING:
    from handoff_takeover.core.takeover import Options, Takeover


def open_workspace(cwd: Path, *, follow: bool = True) -> Workspace:
    return Workspace(cwd, LaneMail, follow=follow)


def open_post(ws: Workspace) -> Post:
    """All of the mail, for the commands and views that need more of it than the core does."""
    return Post(ws.common, ws.config.messages)


@contextmanager
def hold(
    ws: Workspace, target: str, agents: Mapping[Role, str] | None = None, options: "Options | None" = None
) -> "Iterator[Takeover]":
    """Take the run lock, for a command that changes lanes or the target."""
    # Imported here, so that a command which only looks does not pay for loading them.
    from handoff_takeover.core import relocation, run_lock
    from handoff_takeover.core.takeover import Options, Takeover
    from handoff_takeover.github import delivery
    from handoff_takeover.memory import recall
    from handoff_takeover.scout import jobs

    agents = agents or {}
    options = options or Options()
    with run_lock.acquire(ws.home, list(agents), options.topics) as owner:
        ws.git.env[MARKS] = owner.git.marked(os.environ)[MARKS]
        ws.journal.store_upgraded()
        ws.hooks.confine_those_of_the_checkout()
        ws.private_repositories.clear_up()
        relocation.follow(ws)
        try:
            yield Takeover(
                ws,
                target,
                agents,
                options,
                owner.checks,
                scout=jobs,
                memory=recall,
                pull_requests=delivery,
            )
        finally:
            ws.git.limit = Limit(ws.config.checks.timeout)  # git must still run once the takeover has stopped
