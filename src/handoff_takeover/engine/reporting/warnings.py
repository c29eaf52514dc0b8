"""What the logs cannot say about themselves, and git can."""

from collections.abc import Iterator

from handoff_takeover.engine.workspace import SCRATCH, Workspace
from handoff_takeover.git import repository, worktrees
from handoff_takeover.logs.model import DONE, LOG, Problem
from handoff_takeover.planning.plan import Plan
from handoff_takeover.text import counted


def about_repository(ws: Workspace, plan: Plan, target: str) -> Iterator[Problem]:
    if target and (behind := repository.behind_upstream(ws.git, target)):
        message = f"{target} is {counted(behind, 'commit')} behind its upstream"
        yield Problem("", "warning", message, hint="pull first, so that work is tested against those commits")
    if not (ws.common / "worktrees").is_dir():
        return
    ours = {lane.opened.worktree for lane in ws.state.lanes.values()} | {str(ws.root)}
    for other in worktrees.listing(ws.git):
        if str(other.path) not in ours and not other.path.name.startswith(SCRATCH):
            for log in sorted((other.path / ws.config.dir).glob(f"*/{LOG}")):
                if (name := log.parent.name) != DONE and name not in plan.topics and name not in plan.done:
                    hint = f"move its folder into {ws.folder.path} to have it taken over"
                    yield Problem(
                        name, "warning", f"this handoff exists only in the worktree {other.path}", str(log), 1, hint
                    )
