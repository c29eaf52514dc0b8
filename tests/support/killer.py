"""`takeover`, except that it SIGKILLs itself around journal writes.

Usage: killer.py FILE KINDS ARGS... It dies just before, and just after, writing a line that holds one of the
comma-separated KINDS of event. Each such moment is noted in FILE and is fatal only once, so that a command which is
repeated gets a little further each time.
"""

import os
import signal
import sys
from pathlib import Path

from handoff_takeover.cli.main import takeover
from handoff_takeover.core.journal.store import Journal

noted, kinds = Path(sys.argv[1]), set(sys.argv[2].split(","))
record = Journal.record


def die_once(moment, events):
    names = [type(event).__name__ for event in events]
    point = " ".join([moment, *names, "in-lane" if any(event.lane for event in events) else "no-lane"])
    if kinds.intersection(names) and point not in noted.read_text().splitlines():
        with noted.open("a") as file:
            print(point, file=file)
        os.kill(os.getpid(), signal.SIGKILL)


def deadly_record(self, *events):
    with self.transaction():
        die_once("before", events)
        record(self, *events)
        die_once("after", events)


noted.touch()
Journal.record = deadly_record
sys.argv = ["takeover", *sys.argv[3:]]
sys.exit(takeover())
