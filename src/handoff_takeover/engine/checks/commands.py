"""Running one of the project's own commands: its environment, its port and its output."""

import os
import re
import socket
import time
from collections.abc import Callable, Collection
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.turns import IsOver, Turn
from handoff_takeover.language import tr
from handoff_takeover.text import digest

_PORTS = range(20000, 30000)  # below the range that the system hands out by itself
_AN_AGENTS = ("HANDOFF_ROLE", "HANDOFF_TODOS", "HANDOFF_ATTEMPT", "HANDOFF_REPLY", "HANDOFF_NAME")
_COMPOSE = (".env", "compose.y*ml", "docker-compose.y*ml")  # where the user may have named the project
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "*.py", "*/*.py", "src/*/*.py")


def environment(folder: Path, topic: str, port: int) -> dict[str, str]:
    """For agents and checks alike."""
    env = {name: value for name, value in processes.environment().items() if name not in _AN_AGENTS}
    if any(next(folder.glob(pattern), None) for pattern in _PYTHON):
        # Otherwise an editable install has the worktree's tests import the main checkout's code.
        own = [str(path) for path in (folder / "src", folder) if path.is_dir()]
        env["PYTHONPATH"] = os.pathsep.join([*own, *filter(None, [env.get("PYTHONPATH")])])
    named = (
        path.read_text("utf-8", "replace") for pattern in _COMPOSE for path in folder.glob(pattern) if path.is_file()
    )
    if "COMPOSE_PROJECT_NAME" not in env and not any(
        re.search(r"(?m)^((export )?COMPOSE_PROJECT_NAME *=|name:)", text) for text in named
    ):
        # Compose names a project after its folder, and every repository's gate has the same name.
        env["COMPOSE_PROJECT_NAME"] = f"handoff-{digest(str(folder))[:12]}"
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


def run(
    takeover: Takeover,
    command: str,
    folder: Path,
    topic: str,
    port: int,
    is_over: IsOver | None = None,
    *,
    alone: bool = False,
) -> e.CheckResult:
    """Its time counts from when it gets its turn."""
    turn, is_over = Turn(command, command == takeover.config.checks.e2e, alone), is_over or takeover.is_over
    with takeover.turns.take(turn, is_over):
        tree, started = processes.Tree.new(), time.monotonic()
        output = takeover.ws.home / "output" / f"{tree.mark}.log"
        status = processes.run(
            ["/bin/sh", "-c", command],
            tree=tree,
            cwd=folder,
            env=takeover.checks.marked(environment(folder, topic, port)),
            output=output,
            timeout=takeover.config.checks.timeout,
            cancelled=is_over,
        )
    if status != 0 and turn.had_company:
        takeover.crowded.add(str(output))
    if status == 0 and takeover.config.checks.test in turn.joined:
        takeover.sociable.add(command)
    return e.CheckResult(command, status, round(time.monotonic() - started, 2), str(output))


def failed_in_company(takeover: Takeover, failure: e.CheckResult | None) -> bool:
    return bool(failure and failure.output in takeover.crowded)


def alone_if_need_be(takeover: Takeover, attempt: Callable[[bool], list[e.CheckResult]]) -> list[e.CheckResult]:
    """What fails beside other commands may only have been starved, or have met them at a port or in a database."""
    ran = attempt(False)
    if failed_in_company(takeover, e.failure(ran)):
        ran = attempt(True)
        if not e.failure(ran):
            note_clash(takeover)
    return ran


def note_clash(takeover: Takeover) -> None:
    """A command has failed beside others, and passed alone. Once may be chance."""
    takeover.clashes += 1
    if takeover.clashes == 2:
        takeover.turns.most = 1
        message = tr("checks have failed beside each other and passed alone, so this run now takes them one at a time")
        takeover.record(e.Noted(message, tr("if they share a port or a database, set `jobs = 1` under [checks]")))


def ports_in_use(takeover: Takeover) -> set[int]:
    with takeover.ws.journal.guard:
        lanes = {lane.opened.port for lane in takeover.state.unended.values() if not lane.cleaned}
    return lanes | {place.port for place in takeover.places.all}
