"""All that one command is confined by."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.agents.protocol import Bounds
from handoff_takeover.sandbox import guard, kernel
from handoff_takeover.sandbox.policy import Policy


class Sandbox(NamedTuple):
    policy: Policy
    env: dict[str, str]
    login: list[str]  # the variables in `env` that only an agent program itself needs

    def wrap(self, argv: list[str]) -> list[str]:
        return [*kernel.prefix(self.policy), *argv]

    def bounds(self, folder: Path) -> Bounds:
        """What an agent program's adapter is told. `folder` is one that the sandbox cannot write."""
        hook = [sys.executable, "-E", "-P", "-Xutf8", "-m", guard.__name__, *self.policy.as_arguments()]
        closed = [path for path in self.policy.hidden if not any(path in each.parents for each in self.policy.read)]
        return Bounds(self.wrap([]), shlex.join(hook), closed, self.login, folder)
