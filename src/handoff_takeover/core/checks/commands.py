"""Running one of the project's own commands: its port, its time limit and its output."""

import socket
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import processes
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.turns import IsOver
from handoff_takeover.sandbox import environment
from handoff_takeover.text import digest

_PORTS = range(20000, 30000)  # below the range that the system hands out by itself
AS_IN_CI = {"CI": "1"}  # test runners then neither watch files nor attach to a server that is running already


class Site(NamedTuple):
    """A worktree to run commands in."""

    folder: Path
    port: int
    topic: str  # empty unless the commands are for one lane's own work
    is_over: IsOver


def free_port(seed: Path, taken: Collection[int]) -> int:
    """The same seed usually gives the same port, and different seeds seldom meet."""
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


def ports_in_use(takeover: Takeover) -> set[int]:
    with takeover.ws.journal.guard:
        lanes = {lane.opened.port for lane in takeover.state.unended.values() if not lane.cleaned}
    return lanes | {turn.port for turn in takeover.turns.running}


def run(takeover: Takeover, command: str, site: Site, *, as_in_ci: bool = True) -> CheckResult:
    """The caller must hold a turn."""
    env = environment.of_worktree(takeover.ws.root, takeover.config.checks, site.folder, site.topic, site.port, command)
    if as_in_ci:
        env |= AS_IN_CI
    tree, started = processes.Tree.new(), time.monotonic()
    output = takeover.ws.home / "output" / f"{tree.mark}.log"
    status = processes.run(
        ["/bin/sh", "-c", command],
        tree=tree,
        cwd=site.folder,
        env=takeover.check_processes.marked(env),
        output=output,
        timeout=takeover.config.checks.timeout,
        cancelled=site.is_over,
    )
    return CheckResult(command, status, round(time.monotonic() - started, 2), str(output))
