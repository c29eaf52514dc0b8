"""Which of a lane's changes no todo asked for, and which it may not make at all."""

from handoff_takeover import config
from handoff_takeover.config import COMMANDS, FILE, Checks
from handoff_takeover.engine.journal.events import AssignedTodo
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git
from handoff_takeover.language import tr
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
        verb = {"D": tr("deleted"), "A": tr("added")}.get(kind, tr("changed"))
        if repository.inside(path, handoffs):
            steering.append(
                (path, tr("{verb}; the handoffs folder is taken from the target, so this does not land", verb=verb))
            )
        elif steers(path) or path == FILE:
            steering.append((path, tr("{verb}; it steers agents or the takeover", verb=verb)))
        elif not any(globs.covers(pattern, path) for pattern in declared):
            outside.append((path, tr("{verb}; no todo names it", verb=verb)))
    return steering + outside


def forbidden(lane: Lane, todo: AssignedTodo, paths: list[str]) -> list[str]:
    """Those of `paths` that `todo` says to avoid. It cannot forbid what another todo of the lane is to change."""
    theirs = [pattern for other in lane.todos.values() if other is not todo for pattern in other.files]
    avoided = (path for path in paths if any(globs.covers(pattern, path) for pattern in todo.avoid))
    return [path for path in avoided if not any(globs.covers(pattern, path) for pattern in theirs)]


def config_fault(git: Git, checks: Checks, before: str, tree: str, paths: list[str]) -> str:
    """Why the config in `tree` may not land. `paths` are those that differ from `before`.

    With one that cannot be read no command could start, `undo` included. With other commands than `checks`, which
    the gate runs, the target would be called green by commands that nobody has run or consented to.
    """
    if FILE not in paths:
        return ""
    try:
        new = _checks_in(git, tree)
    except UsageError as error:
        return tr("its {message}", message=error.message)
    try:
        old = _checks_in(git, before)
    except UsageError:  # the lane mends the file
        old = checks
    for name in COMMANDS:
        if getattr(new, name) not in (getattr(old, name), getattr(checks, name)):
            return tr("it changes `{name}` in {file}, which only the person may do", name=name, file=FILE)
    return ""


def _checks_in(git: Git, tree: str) -> Checks:
    if not repository.existing(git, tree, [FILE]):
        return Checks()
    found = git.attempt("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=f"{tree}:{FILE}\n").out
    kind, _, text = found.partition("\n")
    if kind != "blob":
        raise UsageError(tr("{file} is no longer a file", file=FILE), "")
    return config.decode(text.encode(errors="surrogateescape")).checks
