"""Which of a lane's changes no todo asked for, and which it may not make at all."""

from handoff_takeover import config
from handoff_takeover.config import COMMANDS, FILE, Checks
from handoff_takeover.core import findings
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import AssignedTodo
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import letter_case, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.planning import globs, sequences

# The files and folders that agent programs take orders from.
STEERING = frozenset(
    {".claude", ".agents", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc"}
    | {"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
)
_VERBS = {"D": phrase("deleted"), "A": phrase("added")}


def steers(path: str) -> bool:
    return not STEERING.isdisjoint(path.split("/"))


def surprises(ws: Workspace, lane: Lane, changes: list[Change]) -> list[tuple[str, Words]]:
    """The changes that could bend the lane's own checking, then those that nobody asked for, each with why."""
    declared = lane.work.declared
    steering: list[tuple[str, Words]] = []
    unasked: list[tuple[str, Words]] = []
    its_findings = findings.among(ws, lane, changes)
    for kind, path in changes:
        if path in its_findings:
            continue
        verb = _VERBS.get(kind, phrase("changed"))
        if repository.inside(path, ws.config.dir):
            odd = phrase("{verb}; the handoffs folder is taken from the target, so this does not land", verb=verb)
            steering.append((path, odd))
        elif steers(path) or path == FILE:
            steering.append((path, phrase("{verb}; it steers agents or the takeover", verb=verb)))
        elif not globs.any_covers(declared, path) and not _is_named_by_another_number(declared, kind, path):
            unasked.append((path, phrase("{verb}; no todo names it", verb=verb)))
    return steering + unasked


def _is_named_by_another_number(declared: list[str], kind: str, path: str) -> bool:
    return kind == "A" and any(sequences.is_renumbered(path, named) for named in declared)


def forbidden(lane: Lane, todo: AssignedTodo, paths: list[str]) -> list[str]:
    """The paths that `todo` says to avoid. It cannot forbid what another todo is to change, or a file that it names."""
    of_others = [pattern for other in lane.work.todos.values() if other is not todo for pattern in other.files]
    avoided = [path for path in paths if globs.any_covers(todo.avoid, path) and path not in todo.files]
    return [path for path in avoided if not globs.any_covers(of_others, path)]


def fault_in_tree(git: Git, checks: Checks, old: str, new: str, paths: list[str]) -> Words:
    """Why `new`, which changes `paths` of `old`, must not land even if it passes its checks. Empty if it may."""
    if twins := letter_case.new_twins(git, old, new, paths):
        return phrase("{names} differ only in case, so a Mac cannot check both out", names=listed(twins))
    return _config_fault(git, checks, old, new, paths)


def _config_fault(git: Git, checks: Checks, before: str, tree: str, paths: list[str]) -> Words:
    """Why the config in `tree` may not land. `paths` are those that differ from `before`.

    With one that cannot be read no command could start, `undo` included. With other commands than `checks`, which
    the gate runs, the target would be called green by commands that nobody has run or consented to.
    """
    if FILE not in paths:
        return ""
    try:
        new = _checks_in(git, tree)
    except UsageError as error:
        return phrase("its {message}", message=error.message)
    try:
        old = _checks_in(git, before)
    except UsageError:  # the lane mends the file
        old = checks
    for name in COMMANDS:
        if getattr(new, name) not in (getattr(old, name), getattr(checks, name)):
            return phrase("it changes `{name}` in {file}, which only the person may do", name=name, file=FILE)
    return ""


def _checks_in(git: Git, tree: str) -> Checks:
    if not repository.existing(git, tree, [FILE]):
        return Checks()
    found = git.attempt("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=f"{tree}:{FILE}\n").out
    kind, _, text = found.partition("\n")
    if kind != "blob":
        raise UsageError(phrase("{file} is no longer a file", file=FILE), "")
    return config.decode(text.encode(errors="surrogateescape")).checks
