"""The one screen: what needs the person, the target's health, a line for each topic, and what was assumed."""

import time
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.language import tr, translate
from handoff_takeover.report.job_status import JobStatus
from handoff_takeover.report.lane_report import returns
from handoff_takeover.report.lane_status import LaneStatus
from handoff_takeover.report.status import Status, TopicStatus
from handoff_takeover.text import command_line, takeover_command, unmarked
from handoff_takeover.views import events, grades
from handoff_takeover.views.page import Page, Part, duration, fit, styled, widest
from handoff_takeover.views.words import counted, listed, term

# In the order in which rows keep their place when the terminal is too short for all.
_LOOKS = {
    **dict.fromkeys(("failed", "invalid"), ("✗", "red")),
    **dict.fromkeys(("building", "verifying"), ("●", "cyan")),
    "reviewing": ("●", "magenta"),
    **dict.fromkeys(("landing", "approved", "submitted"), ("●", "green")),
    **dict.fromkeys(("blocked", "held", "missing", "needs_reading", "abandoned", "undone"), ("◆", "yellow")),
    **dict.fromkeys(("ready", "waiting"), ("○", "blue")),
    **dict.fromkeys(("landed", "finished", "closed"), ("✓", "green")),
    "draft": ("○", "dim"),
}
_HEALTH = {"green": "green", "red": "bold red", "unknown": "dim", "no test command": "yellow"}


class Row(NamedTuple):
    topic: str
    state: str
    todos: str
    attempt: str = ""
    time: str = ""
    cost: str = ""
    proof: str = ""
    activity: str = ""


def render(status: Status, state: State, console: Console | None = None, *, live: bool = False) -> Page:
    """A live screen must fit the terminal, so it shortens what a printed one gives in full."""
    page, below = Page(console), Page(console)
    height = page.console.height - 2 if live else 10**6
    _needs(page, status, most=max(1, height // 8), brief=live)
    _health(page, status, state)
    _assumed_and_notes(below, status, most=max(1, height // 12))
    _table(page, _rows(status, state), room=max(3, height - len(page.lines) - len(below.lines) - 3))
    if below.lines:
        page.line()
    page.lines += below.lines
    if live:
        page.line()  # for the echo of Ctrl-C, which would otherwise wrap a full line
    for line in page.lines if live else ():
        line.truncate(page.width, overflow="ellipsis")
    return page


def _needs(page: Page, status: Status, most: int, *, brief: bool) -> None:
    jobs = [job for job in status.jobs if not (job.running or job.for_person) and job.role not in status.agents]
    errors = status.errors_in_logs
    if total := len(status.needs) + len(status.questions) + len(errors) + len(jobs):
        page.heading(
            tr("Needs you"),
            "bold yellow",
            tr("{total} things; `takeover status` lists all", total=total) if total > most else "",
        )
    for need in status.needs[:most]:
        mark = ("  ✗ ", "bold red") if need.is_error else ("  ! ", "bold yellow")
        page.hang(
            mark,
            (f"{need.topic} " if need.topic else "", "bold"),
            unmarked(translate(need.message), 200 if brief else 0),
        )
        page.hang("    ", (need.hint, "cyan"))
    most = max(0, most - len(status.needs))
    for ask in status.questions[:most]:
        page.question(ask, brief=brief)
    most = max(0, most - len(status.questions))
    for problem in errors[:most]:
        page.problem(problem)
    for job in jobs[: max(0, most - len(errors))]:
        _job(page, job, next((lane for lane in status.lanes if lane.topic == job.topic), None))


def _job(page: Page, job: JobStatus, lane: LaneStatus | None) -> None:
    page.hang(
        ("  ▸ ", "bold cyan"),
        (f"{job.topic or tr('the logs')} ", "bold"),
        tr("{role} job {id}", role=term(job.role), id=job.id),
        tr(" (new)") * job.new,
    )
    if lane and lane.reason:
        page.hang(_label("why"), lane.reason)
    page.line(_label("in"), job.cwd)
    page.line(_label("brief"), job.brief)
    if job.role == "reviewer":
        page.line(_label("see"), (takeover_command("show", job.topic, "--diff"), "cyan"))
    verdict = " --approve" if job.role == "reviewer" else ""
    verdict += " --old-tests WHY" if verdict and lane and lane.proof.old_tests == "fail" else ""
    page.line(
        _label("then"), (command_line(*job.then) + verdict, "cyan"), (verdict and tr("  # or --changes TEXT"), "dim")
    )
    if job.role == "scout":
        page.line(
            (tr("    or, with nothing to report: "), "dim"),
            (f"echo {{}} | takeover read --apply - --job {job.id}", "cyan"),
        )


def _label(word: str) -> Part:
    return f"    {fit(term(word), 6)}", "dim"


def _health(page: Page, status: Status, state: State) -> None:
    closed = sum(topic.status == "closed" for topic in status.topics)
    at = tr(" at {tip}", tip=status.tip[:7]) if status.health in ("green", "red") else ""
    facts = [
        tr("{closed} of {topics} done", closed=closed, topics=counted(len(status.topics), "topic"))
        if status.topics
        else tr("no open handoff")
    ]
    facts += [f"${status.cost_usd:.2f}"] if status.cost_usd else []
    facts += [tr("gate running")] if state.gating and status.running else []
    facts += (
        [tr("scout reading")] if any(desk.call for desk in state.scouts.workers.values()) and status.running else []
    )
    facts += [term("finished")] if status.finished and status.topics else [] if status.running else [tr("not running")]
    if page.lines:
        page.line()
    health = tr("not tested yet") if status.health == "unknown" else term(status.health) + at
    page.hang(
        "",
        (status.target or tr("no branch"), "bold"),
        "  ",
        (f"● {health}", _HEALTH[status.health]),
        ("  " + " · ".join(facts), "dim"),
    )
    if counts := grades.counts(status):
        page.hang("", (tr("Proof of the finished todos: "), "dim"), counts)


def _rows(status: Status, state: State) -> list[Row]:
    lanes = {lane.topic: lane for lane in status.lanes}
    rows = []
    for topic in status.topics:
        lane = state.latest.get(topic.name)
        if lane and topic.name in lanes and (topic.status in ("closed", "held") or lane.live or lane.awaits_retry):
            rows.append(_lane_row(topic, lanes[topic.name], lane, state))
        else:
            asked = (ask.id for ask in status.questions if topic.status == "blocked" and topic.name in ask.topics)
            after = tr("after {waits}", waits=listed(waits)) if (waits := [*asked, *topic.waits_for]) else ""
            rows.append(Row(topic.name, topic.status, f"{topic.done}/{topic.todos}", activity=after))
    landed = {name: grades.rank(lane.proof) for name, lane in lanes.items() if lane.state in ("landed", "closed")}
    return sorted(rows, key=lambda row: landed.get(row.topic, (-1, False)))  # what has landed comes last, weakest first


def _lane_row(topic: TopicStatus, shown: LaneStatus, lane: Lane, state: State) -> Row:
    told = next((event for event in reversed(lane.history) if events.describe(event, state)), lane.opened)
    activity = shown.reason or events.describe(told, state)
    if lane.returns and shown.reason == lane.returns[-1].summary:
        activity = events.in_short(returns(state, lane)[-1])
    if shown.conflicts_with and not shown.reason:
        activity = tr("would conflict with {conflicts_with}", conflicts_with=listed(shown.conflicts_with))
    if shown.proof.old_tests == "fail" and not shown.reason:
        activity = tr("old tests fail; {activity}", activity=activity)
    activity = shown.activity or activity
    ended = [event.at for event in lane.history if isinstance(event, (e.Landed, e.Merged, e.Failed, e.Abandoned))]
    spent = (time.time() if lane.live or not ended else ended[-1]) - lane.opened.at
    if lane.live and shown.quiet_seconds >= 60 and not lane.worker.outage:
        activity = tr("{quiet_seconds} ago: {activity}", quiet_seconds=duration(shown.quiet_seconds), activity=activity)
    waits = lane.phase == "returned" and topic.status not in ("ready", "closed")
    cost = f"${shown.cost_usd:.2f}" if shown.cost_usd else ""
    state_word = topic.status if waits else shown.state
    return Row(
        topic.name,
        state_word,
        f"{topic.done}/{topic.todos}",
        str(shown.attempt),
        duration(spent),
        cost,
        grades.weakest(shown.proof),
        translate(activity),
    )


def _table(page: Page, rows: list[Row], room: int) -> None:
    if not rows:
        return
    rank = {state: number for number, state in enumerate(_LOOKS)}
    hidden = sorted(rows, key=lambda row: rank[row.state])[room - 1 :] if len(rows) > room else []
    head = Row(
        tr("topic"),
        tr("state"),
        tr("todos"),
        tr("try"),
        tr("time"),
        tr("cost") if any(row.cost for row in rows) else "",
        tr("proof") if any(row.proof for row in rows) else "",
        tr("last activity"),
    )
    shown = [head, *(row for row in rows if row not in hidden)]
    widths = [
        widest(
            [term(row[column]) if column in (1, 6) else row[column] for row in shown],
            0,
            13 if column else page.width // 4,
        )
        for column in range(7)
    ]
    page.line()
    for row in shown:
        mark, colour = _LOOKS.get(row.state, (" ", "dim"))
        numbers = " ".join(
            " " * (width + 1 - cell_len(cell)) + cell
            for cell, width in zip(row[2:6], widths[2:6], strict=True)
            if width
        )
        line = styled(
            (f"{mark} ", colour),
            (fit(row.topic, widths[0]), "dim" if row is head else "bold"),
            (f"  {fit(term(row.state), widths[1])}", colour),
            (f"{numbers}  ", "dim" if row is head else ""),
            (f"{fit(term(row.proof), widths[6])}  " if widths[6] else "", grades.STYLES.get(row.proof, "dim")),
            (unmarked(row.activity), "dim"),
        )
        line.truncate(page.width, overflow="ellipsis")
        page.lines.append(line)
    if states := [row.state for row in hidden]:
        counts = ", ".join(f"{states.count(name)} {term(name)}" for name in dict.fromkeys(states))
        page.line((tr("  and {counts}", counts=counts), "dim"))


def _assumed_and_notes(page: Page, status: Status, most: int) -> None:
    if status.assumed:
        page.heading(tr("Assumed"), aside=tr("pending decisions that work went ahead on"))
    assumed = status.assumed[: min(most, 3)]  # real logs have several each, which would push the table off the screen
    for decision in assumed:
        page.hang(("  ~ ", "yellow"), unmarked(decision, 120))
    if status.noticed:
        page.heading(tr("Noticed by agents"), aside=tr("`handoff new TOPIC --noticed ID`, or `takeover drop ID`"))
    for item in status.noticed[: min(most, 50)]:
        page.hang((f"  {item.id} ", "cyan"), (f"{item.topic} ", "bold"), unmarked(item.text, 200))
    notes = [p for p in status.other_problems if p.level == "warning"]
    if notes:
        page.heading(tr("Warnings"))
    for problem in notes[: min(most, 50)]:
        page.problem(problem)
    if (
        left := len(status.assumed)
        - len(assumed)
        + sum(max(0, len(each) - min(most, 50)) for each in (notes, status.noticed))
    ):
        page.line((tr("  and {left} more in `takeover report`", left=left), "dim"))
