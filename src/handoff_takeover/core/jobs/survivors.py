"""An agent that outlives a killed run is not wasted and not doubled: the next run waits for it, and takes its reply.

A shell around the program writes down its own process id, and the program's exit status.
"""

import time
from collections.abc import Callable
from pathlib import Path

from handoff_takeover import files, processes
from handoff_takeover.core.jobs import job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace

CUT_SHORT = -128  # the status of an agent that was killed along with its run. It is called again, at no cost
_WRAPPER = 'kept=$1; shift; echo $$ > "$kept/pid"; "$@"; code=$?; echo $code > "$kept/status"; exit $code'


def wrapped(transcript: Path, argv: list[str]) -> list[str]:
    return ["/bin/sh", "-c", _WRAPPER, "agent", str(transcript), *argv]


def wait_for(takeover: Takeover, calling: e.Calling, cancelled: Callable[[], bool]) -> int | None:
    """Returns its exit status, or None after a timeout."""
    kept = job_files.transcript(takeover.ws.home, calling)

    def is_gone(patience: float) -> bool:
        is_running = processes.recorded_in(kept / "pid", calling.tree) or calling.tree.runs("sh", "dash", "bash")
        if (kept / "status").exists() or not is_running:
            return True
        time.sleep(patience)
        return False

    spent = time.monotonic() - calling.clock if calling.clock else time.time() - calling.at
    try:
        in_time = processes.wait(is_gone, takeover.config.run.timeout - spent, cancelled)
        written = files.tail(kept / "status") if (kept / "status").exists() else ""
    finally:
        end(takeover.ws, calling)
    if not in_time:
        return None
    return int(written) if written.isdecimal() and int(written) < 128 else CUT_SHORT


def end(ws: Workspace, calling: e.Calling) -> None:
    calling.tree.end(known=processes.recorded_in(job_files.transcript(ws.home, calling) / "pid", calling.tree))
