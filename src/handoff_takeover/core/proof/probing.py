"""Finding the places in a lane's code that no test needs. A probe takes one away, and runs the checks and `test`.

The hunks come first, and then the new functions. Each file has its turn before any has a second, so that a bound that
is reached has spread the probes over the change.
"""

from itertools import chain, zip_longest
from typing import NamedTuple

from handoff_takeover.config import Config
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult, Place, Probing, Proof, first_failure, result_of
from handoff_takeover.core.proof.change import SplitChange
from handoff_takeover.core.proof.runs import Runs
from handoff_takeover.sources.edits import Edit, Part
from handoff_takeover.suites import test_files

MOST_FILES = 200  # of one lane, that are looked into


class _Probe(NamedTuple):
    edit: Edit
    part: Part

    def lies_in(self, other: "_Probe") -> bool:
        return self.edit is other.edit and self.part.line - 1 in other.part.lines


def probe(runs: Runs, config: Config, lane: Lane, change: SplitChange, proof: Proof) -> None:
    paths = [path for path in change.code if _is_written_as_code(config, path)]
    edits = list(filter(None, map(change.edit, paths[:MOST_FILES])))
    hunks = _in_turns([[_Probe(edit, part) for part in edit.hunks_of_code()] for edit in edits])
    functions = _in_turns([[_Probe(edit, part) for part in edit.functions_to_empty()] for edit in edits])
    proof.probing = Probing(len(hunks) + len(functions), lines=sum(each.part.size for each in hunks))
    if not (proof.probing.places and config.checks.probes):
        return
    prober = _Prober(runs, config, lane, change)
    unguarded: list[_Probe] = []
    for each in [*hunks, *functions]:
        if any(map(each.lies_in, unguarded)):  # a function that is named already, with its hunk
            proof.probing.probed += 1
            continue
        is_noticed = prober.is_noticed(each)
        if is_noticed is None:
            continue
        proof.probing.probed += 1
        if not is_noticed:
            unguarded.append(each)
    proof.probing.seconds = round(prober.seconds, 1)
    proof.unguarded = sorted(Place(each.edit.path, each.part.line, each.part.size) for each in unguarded)


def _is_written_as_code(config: Config, path: str) -> bool:
    return not (test_files.is_prose(path) or test_files.is_lock_file(path) or path in config.merge.regenerate)


def _in_turns(by_file: list[list[_Probe]]) -> list[_Probe]:
    return [each for each in chain.from_iterable(zip_longest(*by_file)) if each]


class _Prober:
    """Runs probes until `checks.probes` or `checks.probe_seconds` is used up."""

    def __init__(self, runs: Runs, config: Config, lane: Lane, change: SplitChange) -> None:
        self._runs = runs
        self._change = change
        self._checks = config.checks
        self._left = config.checks.probes
        self._began = runs.seconds
        # The checks are usually quicker, so they come first. One that cannot pass by itself would notice everything.
        wanted = dict.fromkeys([*lane.work.checks, config.checks.test or ""])
        self._commands = [command for command in wanted if command and runs.passes_by_itself(change.head, command)]

    @property
    def seconds(self) -> float:
        return self._runs.seconds - self._began

    def is_noticed(self, probe: _Probe) -> bool | None:
        """None if that could not be found out within the bounds."""
        time_left = self._checks.probe_seconds - self.seconds
        commands = self._that_fit(time_left)
        if not (self._left and commands):
            return None
        self._left -= 1
        commit = self._change.without(probe.edit, probe.part)
        # Code with a part missing may loop for ever, and must not use up the time of the other probes.
        timeout = min(time_left, self._checks.timeout, 10 + 5 * max(map(self._usual_seconds, commands)))
        ran = self._runs.run(commit, *commands, timeout=timeout)
        if broken := first_failure(ran):
            return None if broken.has_timed_out else True
        if any(map(self._passes_fewer, ran)):
            return True
        return False if commands == self._commands else None

    def _passes_fewer(self, result: CheckResult) -> bool:
        """A test needs a place if it skips itself without it, or goes with it as a doctest does."""
        usual = result_of(result.command, self._runs.passed)
        return bool(result.tests and usual and usual.tests and result.tests.passed < usual.tests.passed)

    def _that_fit(self, seconds: float) -> list[str]:
        fitting = []
        for command in self._commands:
            seconds -= self._usual_seconds(command)
            if seconds > 0:
                fitting.append(command)
        return fitting

    def _usual_seconds(self, command: str) -> float:
        result = result_of(command, self._runs.passed)
        return result.seconds if result else 0.0
