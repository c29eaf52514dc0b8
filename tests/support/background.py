"""A `takeover` in the background that is forked, and so starts much sooner than one from `Project.spawn`.

Its output can be read only once it has ended.
"""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

from handoff_takeover.core import run_lock
from support.project import wait_until


class Background:
    """`with Background(project, "run", "--yes") as run:` begins once the command holds the run lock."""

    def __init__(self, project, *args):
        self.home = project.root / ".git/handoff"
        self.pool = ThreadPoolExecutor(1)
        self.ending = self.pool.submit(project.takeover, *args, code=None)

    def __enter__(self):
        wait_until(lambda: run_lock.owner(self.home) or self.ending.done())
        assert self.is_running(), self.wait().text
        self.pid = run_lock.owner(self.home).pid
        return self

    def __exit__(self, *_):
        if self.is_running():
            self.stop(signal.SIGINT)
        self.pool.shutdown()

    def is_running(self):
        return not self.ending.done()

    def wait(self):
        """Its exit code and output, as `Project.takeover` gives them."""
        return self.ending.result(60)

    def stop(self, number):
        os.kill(self.pid, number)
        return self.wait()
