"""Running the project's own commands, in a worktree that is ready for them."""

import json
import os
import shutil
import socket
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from handoff_takeover import files, processes
from handoff_takeover.engine import events as e
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import GitError
from handoff_takeover.text import digest

_PORTS = range(20000, 30000)  # below the range that the system hands out by itself
_AN_AGENTS = ("HANDOFF_ROLE", "HANDOFF_TODOS", "HANDOFF_ATTEMPT", "HANDOFF_REPLY", "HANDOFF_NAME")
_MOST_KEPT = 2000  # each is an argument to git
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "*.py", "*/*.py", "src/*/*.py")


def environment(folder: Path, topic: str, port: int) -> dict[str, str]:
    """For agents and checks alike."""
    env = {name: value for name, value in processes.environment().items() if name not in _AN_AGENTS}
    if any(next(folder.glob(pattern), None) for pattern in _PYTHON):
        # Otherwise an editable install has the worktree's tests import the main checkout's code.
        own = [str(path) for path in (folder / "src", folder) if path.is_dir()]
        env["PYTHONPATH"] = os.pathsep.join([*own, *filter(None, [env.get("PYTHONPATH")])])
    # Cached bytecode is trusted by size and second, so it can outlive an edit.
    return env | {"HANDOFF_TOPIC": topic, "HANDOFF_PORT": str(port), "PYTHONDONTWRITEBYTECODE": "1"}


def free_port(seed: Path, taken: Collection[int]) -> int:
    start = int(digest(str(seed)), 16)
    for port in (_PORTS[(start + step) % len(_PORTS)] for step in range(200)):
        with socket.socket() as probe:
            try:
                probe.bind(("", port))
            except OSError:
                continue
        if port not in taken:
            break
    return port


def run(takeover: Takeover, command: str, folder: Path, topic: str, port: int, lane: Lane | None = None) -> e.Ran:
    tree, started = processes.Tree.new(), time.monotonic()
    output = takeover.ws.home / "output" / f"{tree.mark}.log"
    status = processes.run(
        ["/bin/sh", "-c", command],
        tree=tree,
        cwd=folder,
        env=takeover.holder.checks.marked(environment(folder, topic, port)),
        output=output,
        timeout=takeover.config.checks.timeout,
        cancelled=lambda: takeover.is_over(lane),
    )
    return e.Ran(command, status, round(time.monotonic() - started, 2), str(output))


def furnish(takeover: Takeover, folder: Path, topic: str, port: int) -> list[e.Ran]:
    """Bring in what git does not: submodules, the ignored files that are asked for, and the results of `setup`."""
    worktrees.fill_submodules(takeover.git.at(folder))
    root = takeover.ws.root
    include = root / ".worktreeinclude"
    lines = include.read_text("utf-8-sig", "replace").splitlines() if include.is_file() else []
    patterns = [line for line in lines if line.strip() and line[0] != "#"]
    wanted = worktrees.ignored_matching(takeover.git, patterns) if patterns else []
    paths = worktrees.ignored_among(takeover.git, wanted) if wanted else []
    if copy := takeover.config.worktrees.copy:
        paths += worktrees.ignored_matching(takeover.git, [name.removeprefix("./") for name in copy])
    for path in paths:
        if (root / path).is_file():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).unlink(missing_ok=True)
            shutil.copy2(root / path, folder / path)
    setup = takeover.config.checks.setup
    return [run(takeover, setup, folder, topic, port)] if setup else []


def checkout(takeover: Takeover, name: str, commit: str, keep: Collection[str] = ()) -> Path:
    """One of our scratch worktrees, at `commit`."""
    folder = takeover.ws.scratch(name)
    if (folder / ".git").is_file():
        try:
            worktrees.switch(takeover.git.at(folder), commit, keep)
            return folder
        except GitError:  # a kill left it locked; it holds nobody's work
            takeover.ws.worktrees.remove(folder)
    takeover.ws.worktrees.add(folder, commit)
    return folder


def in_gate(takeover: Takeover, commit: str, commands: Iterable[str], *starting: e.Event) -> list[e.Ran]:
    """Run `commands` on `commit` until one fails. One that has passed on this very code is not run again.

    `starting` is recorded if anything has to run.
    """
    ran: list[e.Ran] = []
    folder, port = takeover.ws.scratch("gate"), 0
    for command, key in pass_keys(takeover, commit, commands).items():
        if key in takeover.state.passed:
            ran.append(e.Ran(command))
            continue
        if not port:
            takeover.record(*starting)
            port = free_port(folder, ports(takeover))
            if broken := e.failure(_ready_gate(takeover, commit, port)):
                return [*ran, broken]
        ran.append(run(takeover, command, folder, "", port))
        if ran[-1].status != 0:
            break
        takeover.record(e.Passed(key))
    return ran


def pass_keys(takeover: Takeover, commit: str, commands: Iterable[str]) -> dict[str, str]:
    wanted = list(filter(None, commands))
    code = repository.code_id(takeover.git, commit, takeover.config.dir) if wanted else ""
    return {command: digest(code, takeover.config.checks.setup, command) for command in wanted}


def _ready_gate(takeover: Takeover, commit: str, port: int) -> list[e.Ran]:
    """What `setup` made stays, so that it is paid for once. What a check built goes: it could hide a missing source."""
    note = takeover.ws.home / "gate.json"
    folder = checkout(takeover, "gate", commit, json.loads(note.read_bytes()) if note.exists() else ())
    ran = furnish(takeover, folder, "", port)
    if ran:
        made = [path for kind, path in repository.dirty(takeover.git.at(folder), ignored=True) if kind == "!!"]
        files.replace(note, json.dumps(made[:_MOST_KEPT]).encode())
    else:
        note.unlink(missing_ok=True)
    return ran


def ports(takeover: Takeover) -> set[int]:
    with takeover.ws.journal.guard:
        return {lane.opened.port for lane in takeover.state.latest.values() if not lane.cleaned}


def baseline(takeover: Takeover) -> None:
    """Before any agent is paid: does `test` pass on the target alone?"""
    tip = takeover.tip()
    broken = e.failure(in_gate(takeover, tip, [takeover.config.checks.test], e.Gating([])))
    known = takeover.state.checked
    if takeover.config.checks.test and not (known and (known.commit, known.green) == (tip, not broken)):
        takeover.record(e.Checked(tip, not broken))
    if broken and not takeover.options.allow_red_base:
        raise HandoffError(
            f"{takeover.target} is already red: {broken.verdict} in a fresh worktree",
            f"read {broken.output} and fix that, or go on with --allow-red-base",
        )
