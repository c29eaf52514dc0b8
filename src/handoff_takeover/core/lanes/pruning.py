"""Deleting old transcripts and the output of old checks, at the end of a takeover."""

import time
from contextlib import suppress
from pathlib import Path

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.git.deleting import delete_tree

DAYS = 14
LANES = 100  # files go once they are older than either
_FOLDERS = ("calls", "output", "seen")
_MARGIN = 60.0  # seconds around a lane's events in which its files may have been written


def prune(home: Path, lanes: list[Lane], takeover_began: float) -> None:
    """All of the latest takeover stays, and all from the time of a lane that is live or waits for a retry."""
    oldest = _oldest_to_keep(lanes, takeover_began) - _MARGIN
    needed = [(lane.opened.at - _MARGIN, lane.history[-1].at + _MARGIN) for lane in lanes if lane.awaits_retry]
    for folder in _FOLDERS:
        with suppress(FileNotFoundError):
            for path in list((home / folder).iterdir()):
                written = path.lstat().st_mtime
                if written < oldest and not any(start <= written <= end for start, end in needed):
                    delete_tree(path)


def _oldest_to_keep(lanes: list[Lane], takeover_began: float) -> float:
    oldest = time.time() - DAYS * 86400
    if len(lanes) >= LANES:
        oldest = max(oldest, lanes[-LANES].opened.at)
    return min(oldest, takeover_began, *(lane.opened.at for lane in lanes if lane.live))
