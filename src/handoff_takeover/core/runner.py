"""The loop: ask the scheduler what is due, do each step in a thread of its own, and ask again. It decides nothing.

`takeover next` and `takeover run` are this same loop, without and with agents.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import assert_never

from msgspec.structs import replace

from handoff_takeover.awake import Awake
from handoff_takeover.config import NOBODY, PERSON
from handoff_takeover.core import consent
from handoff_takeover.core.checks import baseline
from handoff_takeover.core.jobs import builder_job, calls, lost_jobs, refresh, verify
from handoff_takeover.core.jobs.outages import Paused
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import QUEUED
from handoff_takeover.core.journal.state import Resource
from handoff_takeover.core.landing import closing, log_updates, queue, revert
from handoff_takeover.core.lanes import cleanup, conflict_watch, opening, worktree
from handoff_takeover.core.schedule import reading, unheard
from handoff_takeover.core.schedule.due import due, is_idle
from handoff_takeover.core.schedule.steps import Facts, LaneKind, Step
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import HandoffError, from_os_error
from handoff_takeover.phrases import phrase
from handoff_takeover.planning.plan import Plan
from handoff_takeover.processes import Cancelled
from handoff_takeover.sandbox import kernel
from handoff_takeover.waits import waits

DEFAULT_JOBS = 4


class Runner:
    def __init__(self, takeover: Takeover, on_change: Callable[[], None]) -> None:
        self.takeover = takeover
        self.ws = takeover.ws
        self.on_change = on_change
        self.consent = self.ws.consent
        self.awake = Awake()
        self.running: dict[Step, Thread] = {}
        self.ended: SimpleQueue[tuple[Step, BaseException | None]] = SimpleQueue()
        self.followed: dict[str, float] = {}  # see `Facts`
        self.versions: dict[str, tuple[str, float]] = {}  # each log's digest, and when it got that
        now = time.monotonic()
        for name, topic in self.ws.planner.plan().topics.items():
            age = max(0.0, time.time() - topic.log.modified)
            self.versions[name] = topic.log.digest, now - age
        self.facts = _first_facts(takeover, now)

    def run(self) -> None:
        """Until nothing is due. However it ends, no child is left running."""
        state = self.ws.state
        becomes_unconfined = kernel.is_off() and not state.ended and not state.was_unconfined
        if state.stalls or state.gating or becomes_unconfined:
            self.takeover.record(e.Resumed(kernel.is_off()))
        lost_jobs.restore(self.ws)
        cleanup.try_again(self.ws)
        try:
            while self._start_steps():
                self._collect_steps()
                self.on_change()
        finally:
            self.takeover.stopping.set()
            self.awake.keep(False)
            for thread in self.running.values():
                thread.join()
        if not self.takeover.agents:  # the builders work between two `next` commands, when nothing watches
            conflict_watch.predict(self.ws)
        cleanup.end(self.ws)
        self._note_standstill()

    def _note_standstill(self) -> None:
        """Under `next`, work goes on for as long as an agent has a job."""
        state = self.ws.state
        goes_on = not self.takeover.agents and any(not job.awaits_person for _, job in state.open_jobs())
        if state.still_since is None and not (state.ended or goes_on):
            self.takeover.record(e.StoodStill())

    def _start_steps(self) -> bool:
        """Returns whether the run goes on."""
        with self.ws.journal.guard:
            state = self.ws.journal.refresh()
            snapshot = self.ws.planner.snapshot()
            plan = snapshot.plan
            facts = self.takeover.facts = self._observe(plan, snapshot.tip)
            has_new_config = self._has_new_config()
            steps = [] if has_new_config else due(plan, state, facts)
            overtaken = unheard.to_interrupt(plan, state, facts)
        for lane in overtaken:
            refresh.send_back(self.ws, lane, plan.topics[lane.topic])
        for step in steps:
            self.running[step] = Thread(target=self._work, args=(step, plan, facts))
            self.running[step].start()
        self.awake.keep(bool(self.running and facts.agents))
        if self.running:
            return True
        if has_new_config:  # this run ends once the file is ready, and `commands/run.py` starts one with that config
            return not self.takeover.config_watch.is_ready_to_load()
        return not is_idle(plan, state, facts) or self._keep_watching(facts)

    def _keep_watching(self, facts: Facts) -> bool:
        """With nothing left to do, only `--watch` goes on. Its takeover ends, and the next handoff begins another."""
        if facts.paused or not facts.watching:
            return False
        if not self.ws.state.ended or self.ws.lanes_folder.clean_worktrees():
            cleanup.end(self.ws)
            self._note_standstill()
        return True

    def _collect_steps(self) -> None:
        """Wait a moment for a step to end, and finish all that have."""
        patience = waits().tick if self.running else waits().idle_tick
        with suppress(Empty):
            self._finish(*self.ended.get(timeout=patience))
            while True:
                self._finish(*self.ended.get_nowait())

    def _has_new_config(self) -> bool:
        watch = self.takeover.config_watch
        has_changed = watch.has_changed()
        if has_changed and watch.error:
            self.takeover.stall(Resource.SETTINGS, watch.error)
        elif Resource.SETTINGS in self.ws.state.stalls:
            self.takeover.record(e.Unstalled(Resource.SETTINGS))
        return has_changed

    def _observe(self, plan: Plan, tip: str) -> Facts:
        now = time.monotonic()
        unconsented = set()
        for name, topic in plan.topics.items():
            if name not in self.versions or self.versions[name][0] != topic.log.digest:
                self.versions[name] = topic.log.digest, now
            if self.consent.missing(consent.in_log(topic.log)):
                unconsented.add(name)
        live = [name for name, lane in self.ws.state.unended.items() if lane.live]
        return replace(
            self.facts,
            now=now,
            wall_time=time.time(),
            running=list(self.running),
            unconsented=unconsented,
            written_to=set(filter(self.ws.mail.has_word_from_person, live)),
            changed_at={name: at for name, (_, at) in self.versions.items()},
            followed=dict(self.followed),
            setbacks=dict(self.takeover.setbacks),
            tip=tip,
            has_baseline=self.ws.health.has_baseline(tip),
            is_red=self.ws.health.is_red(tip),
        )

    def _work(self, step: Step, plan: Plan, facts: Facts) -> None:
        try:
            self._do(step, plan, facts)
        except OSError as error:
            self.ended.put((step, from_os_error(error)))
        except BaseException as error:
            self.ended.put((step, error))
        else:
            self.ended.put((step, None))

    def _finish(self, step: Step, error: BaseException | None) -> None:
        self.running.pop(step).join()
        if error is None:
            self._end_stalls(step)
        elif isinstance(error, Paused):
            self.facts.paused = True
            self.takeover.stall(Resource.AGENTS, error)
        elif isinstance(error, HandoffError):
            self._stall(step, error)
        elif not isinstance(error, Cancelled):
            raise error

    def _stall(self, step: Step, error: HandoffError) -> None:
        state = self.ws.state
        for key in step.keys:
            # Some lanes of a batch may have landed, or gone back, before the error came.
            if step.kind != "land" or state.latest[key].phase in QUEUED or key in state.log_updates:
                self.takeover.stall(key, error)

    def _end_stalls(self, step: Step) -> None:
        """Most steps end a stall by what they record. These three may record nothing."""
        setbacks = self.takeover.setbacks
        for key in step.keys:
            if key in self.ws.state.stalls and step.kind in ("fetch", "follow", "baseline"):
                self.takeover.record(e.Unstalled(key))
            if key not in self.ws.state.stalls and key in setbacks and setbacks[key].patient_until:
                del setbacks[key]  # the next outage gets the whole of `run.wait`

    def _do(self, step: Step, plan: Plan, facts: Facts) -> None:
        """`facts` are as the scheduler saw them. What it is to see next time goes into `self.facts`."""
        takeover = self.takeover
        state = self.ws.state
        match step.kind:
            case "baseline":
                self.facts.baseline = takeover.tip()
                baseline.run(takeover, self.facts.baseline)
            case "fetch":
                takeover.fetch()
                self.facts.fetched = time.monotonic()
            case "watch_conflicts":
                self._scan_for_conflicts(began=facts.now)
            case "brief_scouts":
                takeover.scout.post(takeover, reading.unassigned(plan, state, facts))
            case "call_scout":
                if worker := state.scouts.workers.get(step.job):  # `read --apply` may have ended its job just now
                    calls.call(takeover, worker)
            case "dismiss_scout":
                takeover.record(e.Scouted(step.job))
            case "open":
                opening.open_lane(takeover, step.topics[0])
            case "land":
                queue.land(takeover, [state.latest[topic] for topic in step.topics])
            case "close":
                closing.close(takeover, step.topics)
            case kind:
                self._do_in_lane(kind, state.latest[step.topics[0]], plan)

    def _scan_for_conflicts(self, began: float) -> None:
        try:
            conflict_watch.predict(self.ws)
        finally:  # the longer it took, the later the scheduler asks for the next
            self.facts.last_conflict_scan = began, time.monotonic()

    def _do_in_lane(self, kind: LaneKind, lane: Lane, plan: Plan) -> None:
        """`schedule/steps.py` says what each kind of step is for."""
        takeover = self.takeover
        match kind:
            case "prepare":
                worktree.prepare(takeover, lane)
            case "brief":
                takeover.pull_requests.hold_back(self.ws, lane)
                builder_job.post(takeover, lane, plan)
            case "call":
                verify.send_back_if_overtaken(takeover, lane)
                calls.call(takeover, lane.worker, lane)
            case "verify":
                verify.verify(takeover, lane)
            case "refresh":
                refresh.send_back(self.ws, lane, plan.topics[lane.topic])
            case "give_up":
                takeover.pull_requests.hold_back(self.ws, lane)
                takeover.record(e.Abandoned(phrase("its log has no todo left for it"), lane=lane.number))
            case "log_results":
                log_updates.log_results(self.ws, lane)
            case "reopen":
                revert.reopen(takeover, lane)
            case "publish":
                takeover.pull_requests.publish(takeover, lane)
                self.followed[lane.topic] = time.monotonic()
            case "follow":
                takeover.pull_requests.follow(takeover, lane)
                self.followed[lane.topic] = time.monotonic()
            case "release":
                takeover.pull_requests.release_claim(self.ws, lane)
            case "clean":
                cleanup.clean(self.ws, lane)
            case _:
                assert_never(kind)


def _first_facts(takeover: Takeover, now: float) -> Facts:
    options = takeover.options
    default_slots = DEFAULT_JOBS if takeover.agents else None
    return Facts(
        selected=options.topics,
        agents=list(takeover.agents),
        slots=options.jobs or takeover.config.run.jobs or default_slots,
        scouting=takeover.config.run.scout != NOBODY,
        watching=options.watch,
        allow_red_base=options.allow_red_base,
        is_reviewed_by_the_person=takeover.config.run.reviewer == PERSON,
        by_pull_request=bool(takeover.ws.target.remote),
        waits=waits(),
        started=now,
        last_conflict_scan=(now, now),
    )
