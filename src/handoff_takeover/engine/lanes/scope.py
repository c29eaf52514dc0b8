"""Which of a lane's changes no todo asked for."""

from handoff_takeover.config import FILE
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.git import repository
from handoff_takeover.planning import globs

STEERING = frozenset(
    {".claude", ".agents", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc"}
    | {"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
)


def steers(path: str) -> bool:
    return any(part in STEERING for part in path.split("/"))


def surprises(lane: Lane, changes: list[repository.Change], handoffs: str) -> list[tuple[str, str]]:
    """The changes that nobody asked for, or that could bend the lane's own checking, each with what is odd."""
    declared = lane.declared
    steering, outside = [], []
    for kind, path in changes:
        verb = {"D": "deleted", "A": "added"}.get(kind, "changed")
        if repository.inside(path, handoffs):
            steering.append((path, f"{verb}; the handoffs folder is taken from the target, so this does not land"))
        elif steers(path) or path == FILE:
            steering.append((path, f"{verb}; it steers agents or the takeover"))
        elif not any(globs.covers(pattern, path) for pattern in declared):
            outside.append((path, f"{verb}; no todo names it"))
    return steering + outside
