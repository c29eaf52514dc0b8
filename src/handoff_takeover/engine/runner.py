"""The loop: ask what is due, do each step in a thread of its own, and ask again when anything has changed."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from handoff_takeover.config import NOBODY
from handoff_takeover.engine import (
    briefs,
    calls,
    checks,
    cleanup,
    closing,
    consent,
    foresight,
    jobs,
    lanes,
    queue,
    schedule,
    scouting,
    strays,
    undo,
    verify,
)
from handoff_takeover.engine import events as e
from handoff_takeover.engine.schedule import Facts, Step
from handoff_takeover.engine.state import AGENTS, SCOUT, TARGET
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.errors import HandoffError, from_os_error
from handoff_takeover.git import repository
from handoff_takeover.planning.plan import Plan
from handoff_takeover.processes import Cancelled
from handoff_takeover.waits import waits

DEFAULT_JOBS = 4
_FORESEE = Step("foresee", ())


class Runner:
    def __init__(self, takeover: Takeover, on_change: Callable[[], None]) -> None:
        self.takeover = takeover
        self.ws = takeover.ws
        self.options = takeover.options
        self.on_change = on_change
        self.consent = consent.Consent(self.ws)
        self.running: dict[Step, Thread] = {}
        self.ended: SimpleQueue[tuple[Step, BaseException | None]] = SimpleQueue()
        self.seen: dict[str, tuple[str, float]] = {}  # each log's digest, and when it may be acted on
        self.started = self.paused = self.baseline = False
        self.tested = ""  # the commit of the latest baseline
        self.foresee_at = time.monotonic() + waits().conflict_watch

    def run(self) -> None:
        """Until nothing is due. However it ends, no child is left running."""
        state = self.takeover.state
        if state.stalls or state.gating:
            self.takeover.record(e.Resumed())
        briefs.restore(self.takeover)
        cleanup.try_again(self.takeover)
        try:
            while self._turn():
                self.on_change()
        finally:
            self.takeover.stopping.set()
            for thread in self.running.values():
                while thread.is_alive():
                    with suppress(KeyboardInterrupt):  # a second Ctrl-C must not leave children behind
                        thread.join()
        if not self.takeover.cast:
            foresight.foresee(self.takeover)
        cleanup.end(self.takeover)

    def _turn(self) -> bool:
        with self.ws.journal.guard:
            state, plan = self.ws.journal.refresh(), self.ws.plan()
            facts = self._facts(plan)
            steps = schedule.due(plan, state, facts)
        if self.running and _FORESEE not in self.running and time.monotonic() > self.foresee_at:
            steps.append(_FORESEE)
        for step in steps:
            # Lanes open in the order of their rank, so that their numbers and names are no matter of chance.
            before = [thread for other, thread in self.running.items() if other.kind == step.kind == "open"][-1:]
            self.running[step] = Thread(target=self._work, args=(step, plan, facts, before))
            self.running[step].start()
        if not self.running and not facts.unsettled.difference(self._unfinished(plan)):
            if self.paused or not self.options.watch:
                return False
            self._idle()
        with suppress(Empty):
            self._finish(*self.ended.get(timeout=waits().tick if self.running else waits().idle_tick))
            while True:
                self._finish(*self.ended.get_nowait())
        return True

    def _idle(self) -> None:
        """Between takeovers. The next one starts from whatever the target is by then."""
        if self.baseline or not self.takeover.state.ended:
            cleanup.end(self.takeover)
            self.baseline = False

    def _facts(self, plan: Plan) -> Facts:
        now = time.monotonic()
        for name, topic in plan.topics.items():
            if self.seen.get(name, ("",))[0] != topic.log.digest or name not in self.seen:
                age = (
                    0.0 if self.started else time.time() - topic.log.modified if self.options.watch else waits().settle
                )
                self.seen[name] = topic.log.digest, now + waits().settle - max(0.0, age)
        self.started = True
        return Facts(
            selected=self.options.topics,
            running=list(self.running),
            stalled=self._stalled(),
            unconsented={
                name for name, topic in plan.topics.items() if self.consent.missing(consent.in_log(topic.log))
            },
            unsettled={name for name in plan.topics if self.seen[name][1] > now} | self._unfinished(plan),
            agents=list(self.takeover.cast),
            slots=self.options.jobs or self.ws.config.run.jobs or (DEFAULT_JOBS if self.takeover.cast else None),
            scouting=self.ws.config.run.scout != NOBODY,
            paused=self.paused,
            baseline=self.baseline and not self._has_turned_red(),
        )

    def _has_turned_red(self) -> bool:
        checked = self.takeover.state.checked
        return bool(checked and not checked.green and checked.commit != self.tested and self.ws.config.checks.test)

    def _stalled(self) -> set[str]:
        """What waits for a person is tried again while other work goes on; what failed, only when watching."""
        stalled = set()
        for key, stall in self.takeover.state.stalls.items():
            patient = self.options.watch or (self.running and not stall.failed)
            is_due = patient and self.takeover.stalled.get(key, (0.0,))[0] <= time.monotonic()
            if not is_due or (key == TARGET and self.tested == repository.tip(self.ws.git, self.takeover.target)):
                stalled.add(key)
        return stalled

    def _unfinished(self, plan: Plan) -> set[str]:
        return {name for name, topic in plan.topics.items() if topic.log.unfinished and self.options.watch}

    def _work(self, step: Step, plan: Plan, facts: Facts, before: list[Thread]) -> None:
        try:
            for thread in before:
                thread.join()
            self._do(step, plan, facts)
        except BaseException as error:
            self.ended.put((step, error))
        else:
            self.ended.put((step, None))

    def _finish(self, step: Step, error: BaseException | None) -> None:
        self.running.pop(step).join()
        error = from_os_error(error) if isinstance(error, OSError) else error
        if isinstance(error, calls.Paused):
            self.paused = True
            self.takeover.stall(AGENTS, error)
        elif isinstance(error, HandoffError):
            for key in step.keys:
                if step.kind != "land" or self.takeover.state.latest[key].phase in ("approved", "landing"):
                    self.takeover.stall(key, error)
        elif error and not isinstance(error, Cancelled):
            raise error

    def _do(self, step: Step, plan: Plan, facts: Facts) -> None:
        takeover, state = self.takeover, self.takeover.state
        match step.kind:
            case "baseline":
                self.tested = takeover.tip()
                checks.baseline(takeover)
                self.baseline = True
            case "foresee":
                started = time.monotonic()
                self.foresee_at = float("inf")
                foresight.foresee(takeover)
                self.foresee_at = time.monotonic() + max(waits().conflict_watch, 20 * (time.monotonic() - started))
            case "scout":
                scouting.post(takeover, schedule.unread(plan, state, facts) if not state.scout else {})
            case "call":
                calls.call(takeover, 0 if step.keys[0] == SCOUT else state.latest[step.keys[0]].number)
            case "open":
                lanes.open_lane(takeover, step.keys[0])
            case "land":
                queue.land(takeover, [state.latest[topic] for topic in step.keys])
            case "close":
                closing.close(takeover, step.keys)
            case _:
                self._do_in_lane(step, plan)

    def _do_in_lane(self, step: Step, plan: Plan) -> None:
        takeover, lane = self.takeover, self.takeover.state.latest[step.keys[0]]
        match step.kind:
            case "prepare":
                strays.before_remaking(takeover, lane)
                lanes.prepare(takeover, lane)
            case "brief":
                briefs.post_builder(takeover, lane, plan)
            case "verify":
                verify.verify(takeover, lane)
            case "refresh":
                news = "; ".join(schedule.news(lane, plan.topics[lane.topic]))
                takeover.record(*jobs.send_back(self.ws, lane, e.Returned("outdated", f"since its brief, {news}")))
            case "give_up":
                takeover.record(e.Abandoned("its log has no open todo left", lane=lane.number))
            case "record":
                closing.record(takeover, lane)
            case "reopen":
                undo.reopen(takeover, lane)
            case "clean":
                cleanup.clean(takeover, lane)
