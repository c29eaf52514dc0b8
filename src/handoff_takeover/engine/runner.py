"""The loop: ask the scheduler what is due, do each step in a thread of its own, and ask again. It decides nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import assert_never

from msgspec.structs import replace

from handoff_takeover.awake import Awake
from handoff_takeover.config import NOBODY
from handoff_takeover.engine import consent, schedule
from handoff_takeover.engine.checks import baseline
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs, calls, refresh, scout, verify
from handoff_takeover.engine.jobs.outages import Paused
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import QUEUED, Desk, Lane
from handoff_takeover.engine.journal.state import Part
from handoff_takeover.engine.landing import closing, pull_request, queue, revert
from handoff_takeover.engine.lanes import claims, cleanup, conflict_watch, opening, worktree
from handoff_takeover.engine.steps import Facts, LaneKind, Step
from handoff_takeover.errors import HandoffError, from_os_error
from handoff_takeover.language import tr
from handoff_takeover.planning.plan import Plan
from handoff_takeover.processes import Cancelled
from handoff_takeover.waits import waits

DEFAULT_JOBS = 4


class Runner:
    def __init__(self, takeover: Takeover, on_change: Callable[[], None]) -> None:
        self.takeover = takeover
        self.ws = takeover.ws
        self.on_change = on_change
        self.consent = consent.Consent(self.ws.home)
        self.awake = Awake()
        self.running: dict[Step, Thread] = {}
        self.ended: SimpleQueue[tuple[Step, BaseException | None]] = SimpleQueue()
        self.followed: dict[str, float] = {}
        self.seen: dict[str, tuple[str, float]] = {}  # each log's digest, and when it got that
        options, config, now = takeover.options, takeover.config, time.monotonic()
        for name, topic in self.ws.plan().topics.items():
            self.seen[name] = topic.log.digest, now - max(0.0, time.time() - topic.log.modified)
        self.facts = Facts(
            selected=options.topics,
            agents=list(takeover.agents),
            slots=options.jobs or config.run.jobs or (DEFAULT_JOBS if takeover.agents else None),
            scouting=config.run.scout != NOBODY,
            watching=options.watch,
            allow_red_base=options.allow_red_base,
            by_pull_request=bool(self.ws.remote),
            waits=waits(),
            started=now,
            last_watch=(now, now),
        )

    def run(self) -> None:
        """Until nothing is due. However it ends, no child is left running."""
        if self.ws.state.stalls or self.ws.state.gating:
            self.takeover.record(e.Resumed())
        briefs.restore(self.ws)
        cleanup.try_again(self.ws)
        try:
            while self._turn():
                self.on_change()
        finally:
            self.takeover.stopping.set()
            self.awake.keep(False)
            for thread in self.running.values():
                thread.join()
        if not self.takeover.agents:  # the builders work between two `next` commands, when nothing watches
            conflict_watch.predict(self.ws)
        cleanup.end(self.ws)

    def _turn(self) -> bool:
        with self.ws.journal.guard:
            state, (plan, _, tip, _) = self.ws.journal.refresh(), self.ws.look()
            facts = self._observe(plan, tip)
            has_new_settings = self._has_new_settings()
            steps = [] if has_new_settings else schedule.due(plan, state, facts)
            overtaken = schedule.to_interrupt(plan, state, facts)
        for lane in overtaken:
            refresh.send_back(self.ws, lane, plan.topics[lane.topic])
        for step in steps:
            self.running[step] = Thread(target=self._work, args=(step, plan, facts))
            self.running[step].start()
        self.awake.keep(bool(self.running and facts.agents))
        if has_new_settings:
            if not self.running and self.takeover.settings.may_be_followed():
                return False
        elif not self.running and schedule.is_idle(plan, state, facts):
            if facts.paused or not facts.watching:
                return False
            if not state.ended or self.ws.clean_worktrees():
                cleanup.end(self.ws)
        with suppress(Empty):
            self._finish(*self.ended.get(timeout=waits().tick if self.running else waits().idle_tick))
            while True:
                self._finish(*self.ended.get_nowait())
        return True

    def _has_new_settings(self) -> bool:
        settings = self.takeover.settings
        has_changed = settings.has_changed()
        if has_changed and settings.error:
            self.takeover.stall(Part.SETTINGS, settings.error)
        elif Part.SETTINGS in self.ws.state.stalls:
            self.takeover.record(e.Unstalled(Part.SETTINGS))
        return has_changed

    def _observe(self, plan: Plan, tip: str) -> Facts:
        now = time.monotonic()
        for name, topic in plan.topics.items():
            if name not in self.seen or self.seen[name][0] != topic.log.digest:
                self.seen[name] = topic.log.digest, now
        return replace(
            self.facts,
            now=now,
            wall_time=time.time(),
            running=list(self.running),
            unconsented={
                name for name, topic in plan.topics.items() if self.consent.missing(consent.in_log(topic.log))
            },
            written_to={name for name, lane in self.ws.state.unended.items() if lane.live and self.ws.has_mail(name)},
            changed_at={name: at for name, (_, at) in self.seen.items()},
            followed=dict(self.followed),
            setbacks=dict(self.takeover.setbacks),
            tip=tip,
            has_baseline=self.ws.standing.has_baseline(tip),
            is_red=self.ws.standing.is_red(tip),
        )

    def _work(self, step: Step, plan: Plan, facts: Facts) -> None:
        try:
            self._do(step, plan, facts)
        except BaseException as error:
            self.ended.put((step, error))
        else:
            self.ended.put((step, None))

    def _finish(self, step: Step, error: BaseException | None) -> None:
        self.running.pop(step).join()
        error = from_os_error(error) if isinstance(error, OSError) else error
        if isinstance(error, Paused):
            self.facts.paused = True
            self.takeover.stall(Part.AGENTS, error)
        elif isinstance(error, HandoffError):
            for key in step.keys:
                if step.kind != "land" or self._is_still_landing(key):
                    self.takeover.stall(key, error)
        elif error and not isinstance(error, Cancelled):
            raise error
        elif not error:
            self._succeeded(step)

    def _is_still_landing(self, topic: str) -> bool:
        """Some of a batch may have landed, or gone back."""
        return self.ws.state.latest[topic].phase in QUEUED or topic in self.ws.state.writing

    def _succeeded(self, step: Step) -> None:
        stalls, setbacks = self.ws.state.stalls, self.takeover.setbacks
        for key in step.keys:
            if key in stalls and step.kind in ("fetch", "follow", "baseline"):
                self.takeover.record(e.Unstalled(key))
            if key not in stalls and key in setbacks and setbacks[key].patient_until:
                del setbacks[key]  # the next outage gets the whole of `run.wait`

    def _do(self, step: Step, plan: Plan, facts: Facts) -> None:
        takeover, state = self.takeover, self.ws.state
        match step.kind:
            case "baseline":
                self.facts.baseline = takeover.tip()
                baseline.run(takeover, self.facts.baseline)
            case "fetch":
                takeover.fetch()
                self.facts.fetched = time.monotonic()
            case "watch_conflicts":
                try:
                    conflict_watch.predict(self.ws)
                finally:
                    self.facts.last_watch = facts.now, time.monotonic()
            case "brief_scouts":
                scout.post(takeover, schedule.unassigned(plan, state, facts))
            case "call_scout":
                calls.call(takeover, state.scouts.get(step.job, Desk()))  # `read --apply` may have ended it just now
            case "dismiss_scout":
                takeover.record(e.Scouted(job=step.job))
            case "open":
                opening.open_lane(takeover, step.topics[0])
            case "land":
                queue.land(takeover, [state.latest[topic] for topic in step.topics])
            case "close":
                closing.close(takeover, step.topics)
            case kind:
                self._do_in_lane(kind, state.latest[step.topics[0]], plan)

    def _do_in_lane(self, kind: LaneKind, lane: Lane, plan: Plan) -> None:
        takeover = self.takeover
        match kind:
            case "prepare":
                worktree.prepare(takeover, lane)
            case "brief":
                briefs.post_builder(takeover, lane, plan)
            case "call":
                calls.call(takeover, lane)
            case "verify":
                verify.verify(takeover, lane)
            case "refresh":
                refresh.send_back(self.ws, lane, plan.topics[lane.topic])
            case "give_up":
                takeover.record(e.Abandoned(tr("its log has no open todo left"), lane=lane.number))
            case "log_results":
                closing.log_results(self.ws, lane)
            case "reopen":
                revert.reopen(takeover, lane)
            case "publish" | "follow":
                (pull_request.publish if kind == "publish" else pull_request.follow)(takeover, lane)
                self.followed[lane.topic] = time.monotonic()
            case "release":
                claims.release(self.ws, lane)
            case "clean":
                cleanup.clean(self.ws, lane)
            case _:
                assert_never(kind)
