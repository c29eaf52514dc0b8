"""For the commands that use the handoffs of the user's checkout, also from a conversation's own worktree."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from handoff_takeover.cli.common import workspace

if TYPE_CHECKING:
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.notice import Notice


Here = Annotated[bool, Option("--here", help="In a linked worktree: use its own handoffs, not your checkout's.")]


def workspace_of_the_handoffs(here: bool) -> "Workspace":
    from handoff_takeover.core import handoffs_checkout

    ws = workspace(follow=False)
    checkout = ws.root if here else handoffs_checkout.find(ws)
    if checkout != ws.root:
        ws.use_checkout(checkout)
    return ws


def as_seen_from_here(ws: "Workspace", path: str) -> str:
    """A conversation in another worktree must edit the log where it really is."""
    return path if ws.root == ws.here or not path else str(ws.root / path)


def with_paths_from_here(ws: "Workspace", problems: "list[Notice]") -> "list[Notice]":
    from msgspec.structs import replace

    return [replace(problem, path=as_seen_from_here(ws, problem.path)) for problem in problems]
