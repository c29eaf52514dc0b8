"""The plan as it stands now: the logs on disk, corrected by what git says of the target."""

from collections.abc import Callable
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.journal.store import Journal
from handoff_takeover.core.target import holds, remote_results
from handoff_takeover.core.target.branch import Target
from handoff_takeover.core.target.landed_todos import LandedTodos
from handoff_takeover.core.target.landings import Landings
from handoff_takeover.core.target.remote_results import KnownLogs
from handoff_takeover.core.target.sequences import TargetSequences
from handoff_takeover.core.target.target_logs import TargetLogs
from handoff_takeover.logs import entries
from handoff_takeover.logs.folder import Folder, Logs
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan


class Snapshot(NamedTuple):
    """The logs and git at one moment."""

    plan: Plan
    target: str
    tip: str
    landed: dict[int, str]  # see `Landings.of_lanes`

    def is_missing(self, lane: Lane) -> bool:
        """Whether it has landed, and the target no longer holds it."""
        return self.landed.get(lane.number) == ""

    def state(self, lane: Lane) -> str:
        """`Lane.state`, corrected by git."""
        if lane.phase == "undone" and self.landed.get(lane.number):
            return "closed" if lane.landing.was_closed_as in self.plan.done else "landed"
        return "missing" if self.is_missing(lane) else lane.state

    def commit(self, lane: Lane) -> str:
        """What stands for its landing on the target. After a rebase that is no longer our merge."""
        return self.landed.get(lane.number, lane.landing.merge)


class Planner:
    """The runner asks several times a second, so each result is the same object until something has changed."""

    def __init__(
        self,
        journal: Journal,
        handoffs: Folder,
        target: Target,
        landings: Landings,
        target_logs: TargetLogs,
        landed_todos: LandedTodos,
        sequences: TargetSequences,
        *,
        has_scout: bool,
    ) -> None:
        self._journal = journal
        self._handoffs = handoffs
        self._target = target
        self._landings = landings
        self._target_logs = target_logs
        self._landed_todos = landed_todos
        self._sequences = sequences
        self._has_scout = has_scout
        self._with_remote: _Latest[KnownLogs] = _Latest()
        self._plan: _Latest[Plan] = _Latest()

    def plan(self) -> Plan:
        return self.snapshot().plan

    def logs(self) -> Logs:
        return self.known_logs().logs

    def known_logs(self) -> KnownLogs:
        """The logs on disk, with the results that the target has and they lack."""
        logs = self._handoffs.logs()
        known = KnownLogs(logs, [], [])
        if not (logs.open or self._target.remote_name):
            return known
        target = self._target.name()
        tip = self._tip_of(target)
        if not tip:
            return known
        if self._target.remote_name:
            known = self._with_remote_results(logs, tip)
        return self._landed_todos.add_results(known, target, tip)

    def snapshot(self) -> Snapshot:
        # The tip is read last: whatever the journal or a log calls landed is on the target before they say so.
        logs, behind, _ = self.known_logs()
        lanes = self._journal.lanes()
        merged = [lane for lane in lanes if lane.phase in LANDED or lane.phase == "undone"]
        target = self._target.name()
        tip = self._tip_of(target)

        landed = self._landings.of_lanes(merged, {target: tip})
        absent = holds.landed_elsewhere(logs, self._landings, target, tip)
        absent |= holds.taken_off(logs, landed, self._journal.state, self._target_logs, tip)
        held = holds.behind_the_remote(behind, self._target.remote_name, target)
        unread = holds.unread(logs, self._journal.state.scouts) if self._has_scout else {}
        held |= holds.stopped(logs, lanes, landed) | unread | absent

        def make() -> Plan:
            return planning.make(logs.open, logs.done, held, set(absent), set(unread), self._sequences.at(tip))

        return Snapshot(self._plan.get(logs, (held, tip), make), target, tip, landed)

    def done_without_work(self) -> set[str]:
        """The names in `done/` whose results stand on a commit that the target lacks, whether or not that matters."""
        target = self._target.name()
        if not self._tip_of(target):
            return set()
        commits = {name: entries.landings(log) for name, log in self.logs().done.items()}
        places = self._landings.find(target, list(chain.from_iterable(commits.values())))
        return {name for name in commits if not all(places[commit] for commit in commits[name])}

    def _tip_of(self, target: str) -> str:
        return self._target.tip(target) if target else ""

    def _with_remote_results(self, logs: Logs, tip: str) -> KnownLogs:
        names = [lane.landing.closed_as for lane in self._journal.lanes()]
        closed = [name for name in names if name and name not in logs.done]
        return self._with_remote.get(
            logs, (tip, closed), lambda: remote_results.add(logs, self._target_logs, tip, closed)
        )


_Result = TypeVar("_Result")


class _Latest(Generic[_Result]):
    """The latest result of some work on the logs. An unchanged log is the same object, which is quick to see."""

    def __init__(self) -> None:
        self._kept: tuple[list[object], object, _Result] | None = None

    def get(self, logs: Logs, other_input: object, work: Callable[[], _Result]) -> _Result:
        objects: list[object] = [*logs.open.values(), logs.done]
        kept = self._kept
        if kept is None or list(map(id, kept[0])) != list(map(id, objects)) or kept[1] != other_input:
            kept = self._kept = objects, other_input, work()
        return kept[2]
