"""The one screen: what needs the person, the target's health, a line for each topic, and what was assumed."""

from collections.abc import Callable
from functools import partial

from rich.console import Console

from handoff_takeover.core.journal.state import State
from handoff_takeover.language import tr, translate
from handoff_takeover.memory.noticed import Noticed
from handoff_takeover.notice import Notice
from handoff_takeover.report.job_status import JobStatus, approve_command
from handoff_takeover.report.status import Status
from handoff_takeover.text import command_line, takeover_command, unmarked
from handoff_takeover.views import grades, items, rows, states, table
from handoff_takeover.views.page import Page, Part, fit
from handoff_takeover.views.words import counted, term

_HEALTH = {"green": "green", "red": "bold red", "unknown": "dim", "no test command": "yellow"}
_ENDLESS = 10**6  # lines
_MOST_ASSUMED = 3  # real logs have several each, which would push the table off the screen
_MOST_NOTES = 50  # of what was noticed, and of the warnings


def render(status: Status, state: State, console: Console | None = None, *, live: bool = False) -> Page:
    """A live screen must fit the terminal, so it shortens what a printed one gives in full."""
    page = Page(console)
    height = page.console.height - 2 if live else _ENDLESS
    _add_needs(page, status, most=max(1, height // 8), in_brief=live)
    _add_health(page, status, state)
    footer = _footer(page.console, status, most=max(1, height // 12))
    table.add(page, rows.of_topics(status, state), room=max(3, height - len(page.lines) - len(footer.lines) - 3))
    if footer.lines:
        page.line()
        page.lines += footer.lines
    if live:
        page.line()  # for the echo of Ctrl-C, which would otherwise wrap a full line
        for line in page.lines:
            line.truncate(page.width, overflow="ellipsis")
    return page


def _add_needs(page: Page, status: Status, most: int, *, in_brief: bool) -> None:
    add_question = items.add_question_in_brief if in_brief else items.add_question
    limit = 200 if in_brief else 0
    # Each adds one entry. They are counted first, so that only those which are shown get laid out.
    entries: list[Callable[[], None]] = [
        *(partial(_add_need, page, need, limit) for need in status.needs),
        *(partial(add_question, page, ask) for ask in status.questions),
        *(partial(items.add_notice, page, error) for error in status.errors_in_logs),
        *(partial(_add_job, page, job, status) for job in status.unattended_jobs),
    ]
    if entries:
        aside = tr("{total} things; `takeover status` lists all", total=len(entries)) if len(entries) > most else ""
        page.heading(tr("Needs you"), "bold yellow", aside)
    for add_entry in entries[:most]:
        add_entry()


def _add_need(page: Page, need: Notice, limit: int) -> None:
    mark = ("  ✗ ", "bold red") if need.is_error else ("  ! ", "bold yellow")
    topic = f"{need.topic} " if need.topic else ""
    page.hang(mark, (topic, "bold"), unmarked(translate(need.message), limit))
    page.hang("    ", (need.hint, "cyan"))


def _add_job(page: Page, job: JobStatus, status: Status) -> None:
    lane = next((lane for lane in status.lanes if lane.topic == job.topic), None)
    subject = job.topic or tr("the logs")
    name = tr("{role} job {id}", role=term(job.role), id=job.id)
    page.hang(("  ▸ ", "bold cyan"), (f"{subject} ", "bold"), name, tr(" (new)") if job.new else "")
    if lane and lane.reason:
        page.hang(_label("why"), lane.reason)
    page.line(_label("in"), job.cwd)
    page.line(_label("brief"), job.brief)
    if job.role == "reviewer":
        _add_how_to_review(page, job, approve_command(job, status.lanes))
    else:
        page.line(_label("then"), (command_line(*job.then), "cyan"))
    if job.role == "scout":
        empty_reply = f"echo {{}} | takeover read --apply - --job {job.id}"
        page.line((tr("    or, with nothing to report: "), "dim"), (empty_reply, "cyan"))


def _add_how_to_review(page: Page, job: JobStatus, approve: str) -> None:
    page.line(_label("see"), (takeover_command("show", job.topic, "--diff"), "cyan"))
    page.line(_label("then"), (approve, "cyan"), (tr("  # or --changes TEXT"), "dim"))


def _label(word: str) -> Part:
    return f"    {fit(term(word), 6)}", "dim"


def _add_health(page: Page, status: Status, state: State) -> None:
    target = status.target or tr("no branch")
    health = (f"● {_health(status)}", _HEALTH[status.health])
    facts = " · ".join([*_progress(status), *_what_runs(status, state)])
    page.gap()
    unconfined = (f"  {tr('unconfined')}" if status.unconfined else "", "bold yellow")
    page.hang("", (target, "bold"), "  ", health, unconfined, (f"  {facts}", "dim"))
    if counts := grades.counts(status):
        page.hang("", (tr("Proof of the finished todos: "), "dim"), counts)


def _health(status: Status) -> str:
    if status.health == "unknown":
        return tr("not tested yet")
    if status.health == "no test command":
        return term(status.health)
    return term(status.health) + tr(" at {tip}", tip=status.tip[:7])


def _progress(status: Status) -> list[str]:
    if status.topics:
        closed = sum(states.shown(topic.status) == "done" for topic in status.topics)
        facts = [tr("{closed} of {topics} done", closed=closed, topics=counted(len(status.topics), "topic"))]
    else:
        facts = [tr("no open handoff")]
    if status.cost_usd:
        facts.append(f"${status.cost_usd:.2f}")
    return facts


def _what_runs(status: Status, state: State) -> list[str]:
    if not status.running:
        has_finished = status.finished and bool(status.topics)
        return [] if has_finished else [tr("not running")]
    facts = []
    if state.gating:
        facts.append(tr("gate running"))
    if any(worker.call for worker in state.scouts.workers.values()):
        facts.append(tr("scout reading"))
    return facts


def _footer(console: Console, status: Status, most: int) -> Page:
    """What was assumed, what agents noticed, and the warnings: `most` of each at the most."""
    page = Page(console)
    left_out = _add_assumed(page, status.assumed, min(most, _MOST_ASSUMED))
    left_out += _add_noticed(page, status.noticed, min(most, _MOST_NOTES))
    warnings = [problem for problem in status.other_problems if problem.level == "warning"]
    left_out += _add_warnings(page, warnings, min(most, _MOST_NOTES))
    if left_out:
        page.line((tr("  and {left} more in `takeover report`", left=left_out), "dim"))
    return page


def _add_assumed(page: Page, decisions: list[str], most: int) -> int:
    """Returns how many are left out."""
    if decisions:
        page.heading(tr("Assumed"), aside=tr("work went ahead on these; `takeover answer ID TEXT` settles one"))
    for decision in decisions[:most]:
        page.hang(("  ~ ", "yellow"), unmarked(decision, 120))
    return len(decisions[most:])


def _add_noticed(page: Page, noticed: list[Noticed], most: int) -> int:
    """Returns how many are left out."""
    if noticed:
        page.heading(tr("Noticed by agents"), aside=tr("`handoff new TOPIC --noticed ID`, or `takeover drop ID`"))
    for item in noticed[:most]:
        page.hang((f"  {item.id} ", "cyan"), (f"{item.topic} ", "bold"), unmarked(item.text, 200))
    return len(noticed[most:])


def _add_warnings(page: Page, warnings: list[Notice], most: int) -> int:
    """Returns how many are left out."""
    if warnings:
        page.heading(tr("Warnings"))
    for warning in warnings[:most]:
        items.add_notice(page, warning)
    return len(warnings[most:])
