"""Opening a lane: its first commit, its branch and its folder."""

from collections.abc import Collection
from itertools import count
from pathlib import Path

from handoff_takeover.core.checks import commands
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.lanes import earlier_work, started_work
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository
from handoff_takeover.phrases import phrase
from handoff_takeover.text import slug


def open_lane(takeover: Takeover, topic: str) -> None:
    ws = takeover.ws
    tip = takeover.tip()
    remote_branch = claim = ""
    if remote := ws.target.remote:
        if takeover.fetch() != tip:
            return  # what is due is decided again, on the new tip
        remote_branch, claim = takeover.pull_requests.prepare_claim(ws, remote, topic, tip)
    start = earlier_work.find(takeover, topic, tip)
    branches = repository.branches(ws.git)
    log = ws.handoffs.require(topic)
    if log.subject and (why := ws.subjects.refusal(log.subject)):
        raise WaitingError(why, phrase("correct `commit:` in {path}", path=log.path))
    ws.subjects.require_accepted()
    with ws.journal.transaction() as state:
        branch, folder = free_names(ws, topic, branches)
        opened = e.Opened(
            topic=topic,
            branch=branch,
            worktree=str(folder),
            port=commands.free_port(folder, commands.ports_in_use(takeover)),
            base=tip,
            start=start.commit,
            origin=start.origin,
            digest=log.digest,
            remote_branch=remote_branch,
            claim=claim,
            undoes=list(start.undoes),
            attachments=list(start.attachments),
            lane=len(state.lanes) + 1,
        )
        takeover.record(*takeover.beginning(), opened, *started_work.about_missing_branch(takeover, log, opened))


def free_names(ws: Workspace, topic: str, branches: Collection[str]) -> tuple[str, Path]:
    """A branch and a folder that nothing has or ever had, also where case is ignored."""
    taken = {name.casefold() for name in (*branches, *(lane.opened.branch for lane in ws.state.lanes.values()))}
    # Git cannot have both a branch "a" and a branch "a/b". That goes for our prefix, and for the whole name.
    prefix = "handoff"
    while prefix in taken:
        prefix += "-lanes"
    taken |= {"/".join(name.split("/")[:2]) for name in taken}
    name = slug(topic)
    numbers = count(2)
    while f"{prefix}/{name}".casefold() in taken or (ws.lanes_folder.path / name).exists():
        name = f"{slug(topic)}-{next(numbers)}"
    return f"{prefix}/{name}", ws.lanes_folder.path / name
