"""Running each todo's `show` on the old code and on the new. It proves nothing, and is there to be looked at."""

from hashlib import file_digest
from pathlib import Path

from handoff_takeover import files, pictures, processes
from handoff_takeover.core.checks import checker, commands
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import BeforeAndAfter, Shot
from handoff_takeover.core.proof import shown_text
from handoff_takeover.core.proof.measuring import Passed
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.text import visible, without_colours

MOST_PICTURES = 6  # of one run
_LARGEST_OUTPUT = 1_000_000  # bytes that are read
_MOST_LEFT_OUT = 5  # that are named


def run(takeover: Takeover, lane: Lane, passed: Passed) -> list[BeforeAndAfter]:
    """Nothing runs beside them. One that starts a server on a fixed port would otherwise show another lane's code."""
    todo_of: dict[str, str] = {}  # by command, the first that has it
    for todo in lane.work.claimed:
        for command in todo.shows:
            todo_of.setdefault(command, todo.id)
    if not todo_of:
        return []
    with checker.clean_worktree(takeover, lane, lane.topic, alone=True) as worktree:
        old = _shots(worktree, passed.target, list(todo_of))
        new = _shots(worktree, passed.commit, list(todo_of))
    return [_pair(todo, command, old[command], new[command]) for command, todo in todo_of.items()]


def _shots(worktree: CleanWorktree, commit: str, shows: list[str]) -> dict[str, Shot]:
    if broken := worktree.prepare(commit):
        return {command: Shot(broken.status, broken.evidence()) for command in shows}
    return {command: _shoot(worktree, command) for command in shows}


def _shoot(worktree: CleanWorktree, command: str) -> Shot:
    """It gets a port that is free now. On the lane's own, a server that somebody has left running would answer."""
    takeover = worktree.takeover
    written = takeover.ws.home / "output" / f"{processes.Tree.new().mark}.written"
    written.mkdir(parents=True)
    errors = written.with_suffix(".errors")
    port = commands.free_port(worktree.folder, commands.ports_in_use(takeover))
    try:
        result = commands.run(takeover, command, worktree.site._replace(port=port, for_pictures=written, errors=errors))
        shot = Shot(result.status, _take_text(Path(result.output)))
        _take_pictures(takeover.ws, written, written.with_suffix(".pictures"), shot)
        if shot.has_failed or not shot.pictures:  # a browser complains of much, even when all goes well
            shot.text += _take_text(errors)
    finally:
        delete_tree(written)
        errors.unlink(missing_ok=True)
    for ours, name in (written, f"${commands.SHOW}"), (worktree.folder, "."), (f":{port}", ":$HANDOFF_PORT"):
        shot.text = shot.text.replace(str(ours), name)
    shot.text = shot.text.rstrip()
    return shot


def _take_text(file: Path) -> str:
    if not file.exists():  # the command has not started
        return ""
    with file.open("rb") as content:
        data = content.read(_LARGEST_OUTPUT)
        if file.stat().st_size > _LARGEST_OUTPUT:  # two outputs may differ only in the rest
            data += f"\n[… and more, with the checksum {file_digest(content, 'sha256').hexdigest()[:12]}]".encode()
    file.unlink()
    text = without_colours(data.decode("utf-8-sig", "replace")).rstrip()
    return f"{text}\n" if text else ""


def _take_pictures(ws: Workspace, written: Path, kept: Path, shot: Shot) -> None:
    left_out = []
    for file in sorted(written.rglob("*")):
        name = file.relative_to(written).as_posix()
        # A link could lead to a file that the command itself may not read.
        if not file.is_symlink() and pictures.is_usable(file) and len(shot.pictures) < MOST_PICTURES:
            name = ws.secrets.mask(visible(name))
            files.replace(kept / name, ws.secrets.mask_bytes(file.read_bytes()))
            shot.pictures.append(name)
            shot.folder = str(kept)
        elif not file.is_dir():
            left_out.append(ws.secrets.mask(visible(name)))
    shot.left_out = left_out[:_MOST_LEFT_OUT]


def _pair(todo: str, command: str, before: Shot, after: Shot) -> BeforeAndAfter:
    is_same = _all_of(before) == _all_of(after)
    before.text, after.text = shown_text.excerpts(before.text, after.text)
    return BeforeAndAfter(todo, command, before, after, is_same)


def _all_of(shot: Shot) -> object:
    return shot.status, shot.text, {name: Path(shot.folder, name).read_bytes() for name in shot.pictures}
