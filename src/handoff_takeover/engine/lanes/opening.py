"""Opening a lane: its first commit, its branch and its folder."""

from collections.abc import Collection
from itertools import count
from pathlib import Path

from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import claims, earlier_work
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository
from handoff_takeover.host import pulls
from handoff_takeover.host.gh import Gh
from handoff_takeover.language import tr
from handoff_takeover.text import slug


def open_lane(takeover: Takeover, topic: str) -> None:
    tip = takeover.tip()
    remote, claim = takeover.ws.remote, ("", "")
    if remote:
        if takeover.fetch() != tip:
            return  # what is due is decided again, on the new tip
        claim = claims.prepare(takeover.ws, remote, topic, tip)
        pulls.of_branch(Gh(takeover.ws.root, remote.url()), claim[0])  # no builder is paid while `gh` cannot work
    start, origin = earlier_work.find(takeover, topic, tip)
    branches, log = repository.branches(takeover.git), takeover.ws.folder.require(topic)
    if log.subject and (why := subjects.refusal(takeover.git, log.subject)):
        raise WaitingError(why, tr("correct `commit:` in {path}", path=log.path))
    takeover.ws.require_style()
    with takeover.ws.journal.transaction() as state:
        branch, folder = free_names(takeover.ws, topic, branches)
        port = commands.free_port(folder, commands.ports_in_use(takeover))
        opened = e.Opened(
            topic, branch, str(folder), port, tip, start, origin, log.digest, *claim, lane=len(state.lanes) + 1
        )
        takeover.record(*takeover.beginning(), opened, *earlier_work.unfound(takeover, log, opened))


def free_names(ws: Workspace, topic: str, branches: Collection[str]) -> tuple[str, Path]:
    """A branch and a folder that nothing has or ever had, also where case is ignored."""
    stem = slug(topic)
    names = [*branches, *(lane.opened.branch for lane in ws.state.lanes.values())]
    taken = {name.casefold() for name in names}
    prefix = next(name for number in count() if (name := "handoff" + "-lanes" * number) not in taken)
    taken |= {"/".join(name.split("/")[:2]) for name in taken}
    for name in (stem if number == 1 else f"{stem}-{number}" for number in count(1)):
        folder = ws.lanes_folder / name
        if f"{prefix}/{name}".casefold() not in taken and not folder.exists():
            break
    return f"{prefix}/{name}", folder
