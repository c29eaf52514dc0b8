"""Whether a commit of the target is green. Only a verdict on that very commit, with today's commands, counts."""

from typing import Literal

from handoff_takeover.config import Checks
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.state import State
from handoff_takeover.text import digest

Color = Literal["green", "red", "unknown", "no test command"]


class Health:
    def __init__(self, checks: Checks, state: State) -> None:
        self._checks = checks
        self._state = state
        # Stored with each verdict, so that the verdict lapses when a command changes.
        self.commands_id = digest(checks.setup, checks.test or "", checks.e2e)

    def verdict_on(self, commit: str) -> e.Checked | None:
        """The latest one, of the gate or of the baseline."""
        verdict = self._state.checked.get(commit)
        if verdict and verdict.commands_id == self.commands_id:
            return verdict
        return None

    def color(self, commit: str) -> Color:
        if not self._checks.test:
            return "no test command"
        verdict = self.verdict_on(commit)
        if not verdict:
            return "unknown"
        return "green" if verdict.green else "red"

    def is_red(self, commit: str) -> bool:
        verdict = self.verdict_on(commit)
        return bool(verdict and not verdict.green)

    def has_baseline(self, commit: str) -> bool:
        """Whether `setup` and `test` pass there. A red `e2e` does not count: a topic may be what mends it."""
        checks = self._checks
        if not (checks.setup or checks.test):
            return True
        verdict = self.verdict_on(commit)
        if not verdict:
            return False
        fails_only_e2e = verdict.command == checks.e2e and checks.e2e != checks.test
        return verdict.green or fails_only_e2e
