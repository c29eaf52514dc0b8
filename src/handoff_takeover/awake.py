"""Keeping the machine from going to sleep, where it has a program for that."""

import shutil
import subprocess
from contextlib import suppress

# Each lasts as long as `cat` does, and `cat` ends with its input: also when this process is killed.
_PROGRAMS = (
    ["caffeinate", "-i", "cat"],
    ["systemd-inhibit", "--what=idle:sleep", "--who=takeover", "--why=agents are working", "cat"],
)


class Awake:
    def __init__(self) -> None:
        self._argv = next((argv for argv in _PROGRAMS if shutil.which(argv[0])), None)
        self._child: subprocess.Popen[bytes] | None = None

    def keep(self, is_wanted: bool) -> None:
        if is_wanted and self._argv and not self._child:
            with suppress(OSError):
                quiet = subprocess.DEVNULL
                self._child = subprocess.Popen(
                    self._argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
                )
        elif self._child and not is_wanted:
            with suppress(subprocess.TimeoutExpired):
                self._child.communicate(timeout=1)
            self._child.kill()
            self._child = None
