"""Which checkout holds the handoffs, for a conversation that runs in a worktree of its own.

Such a worktree is thrown away sooner or later, and no takeover looks there. So its handoffs go to the user's checkout.
"""

from pathlib import Path

from handoff_takeover import config
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.worktrees import Worktree


def find(ws: Workspace) -> Path:
    """The workspace's own root, if that is the main worktree or takeovers run in it."""
    last_checkout = Path(ws.state.began.checkout) if ws.state.began.checkout else None
    if ws.is_in_lane or ws.root == last_checkout or ws.worktrees.here.private == ws.common:
        return ws.root
    worktrees = ws.worktrees.all()
    candidates = [
        *_with_branch(worktrees, ws.config.target),
        *(path for path, _ in worktrees if path == last_checkout),
        *(path for path, _ in worktrees if ws.worktrees.private_folder(path) == ws.common),
        *_with_branch(worktrees, repository.default_branch(ws.git)),  # a bare repository has no main worktree
    ]
    return next((path for path in candidates if _is_set_up(ws, path)), ws.root)


def _with_branch(worktrees: list[Worktree], branch: str) -> list[Path]:
    return [worktree.path for worktree in worktrees if branch and worktree.branch == branch]


def _is_set_up(ws: Workspace, checkout: Path) -> bool:
    """If only this worktree has a config, it is the one that the user has set up."""
    is_configured = (checkout / config.FILE).exists() or not (ws.root / config.FILE).exists()
    return is_configured and ws.worktrees.owns(checkout)
