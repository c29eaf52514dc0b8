"""Deleting old transcripts and the output of old checks, at the end of a takeover."""

import os
import shutil
import time
from contextlib import suppress

from handoff_takeover.engine.workspace import Workspace

DAYS, LANES = 14, 100  # they go once they are older than either
_FOLDERS = ("calls", "output", "seen")
_MARGIN = 60.0  # seconds around a lane's events in which its files may have been written


def prune(ws: Workspace) -> None:
    """All of the latest takeover stays, and all from the time of a lane that is live or waits for a retry."""
    lanes = ws.lanes()
    oldest = max([time.time() - DAYS * 86400, *(lane.opened.at for lane in lanes[-LANES : 1 - LANES])])
    oldest = min([oldest, ws.state.began.at, *(lane.opened.at for lane in lanes if lane.live)]) - _MARGIN
    needed = [(lane.opened.at - _MARGIN, lane.history[-1].at + _MARGIN) for lane in lanes if lane.awaits_retry]
    for folder in _FOLDERS:
        with suppress(FileNotFoundError):
            for entry in list(os.scandir(ws.home / folder)):
                written = entry.stat(follow_symlinks=False).st_mtime
                if written < oldest and not any(start <= written <= end for start, end in needed):
                    (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
