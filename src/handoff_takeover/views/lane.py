"""One lane, as `takeover show` prints it."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import Phrase, Words
from handoff_takeover.planning.plan import Plan
from handoff_takeover.report.detail import Detail, TodoDetail
from handoff_takeover.report.lane_report import LaneReport, Return
from handoff_takeover.report.shown import Side
from handoff_takeover.text import one_line, unmarked
from handoff_takeover.views import account, grades, states, to_look_at
from handoff_takeover.views.page import Page, fit
from handoff_takeover.views.plan import state_of
from handoff_takeover.views.words import term

_EVIDENCE = 12  # lines of the latest return


def render(detail: Detail, plan: Plan) -> Page:
    page = Page()
    _add_facts(page, detail, plan)
    _add_todos(page, detail.todos)
    _add_list(page, tr("Look twice"), [*to_look_at.in_full(detail.report), *account.cautions(detail.report)])
    _add_shows(page, detail.report)
    _add_list(page, tr("Answers"), account.answers(detail.report))
    _add_list(page, tr("Assumed"), detail.report.assumed)
    _add_list(page, tr("We ran"), account.we_ran(detail.report))
    _add_list(page, tr("The agents say, unverified"), account.agents_say(detail.report))
    _add_list(page, tr("Noticed by agents"), [f"{item.id} {item.text}" for item in detail.noticed])
    if detail.returns:
        _add_returns(page, detail.returns)
    if detail.steps:
        page.heading(tr("Its agent's latest steps"))
    for step in detail.steps:
        page.hang("  ", step)
    return page


def how_to_try(lane: Lane, pictures: str) -> Page:
    """For the person who opens a shell in the lane. `pictures` is the folder in which a `show` leaves them."""
    page = Page()
    said = tr(
        "This shell is in the worktree of {topic}, with the port {port}. `exit` leaves it.",
        topic=lane.topic,
        port=lane.opened.port,
    )
    page.hang("", said)
    for todo in lane.work.todos.values():
        page.hang(f"  {todo.id} ", unmarked(todo.text))
        if todo.accept:
            page.hang(("     ", "dim"), (unmarked(todo.accept), "dim"))
        for line in "\n".join(todo.shows).splitlines():
            page.line("     ", (line, "cyan"))
    if any(todo.shows for todo in lane.work.todos.values()):
        page.hang("", (tr("A `show` leaves its pictures in {folder}.", folder=pictures), "dim"))
    return page


def _add_facts(page: Page, detail: Detail, plan: Plan) -> None:
    lane = detail.lane
    rounds = tr("  round {attempt}", attempt=lane.attempt)
    if detail.report.built_by:
        rounds += f" · {account.built_by(detail.report)}"
    state = "landing" if lane.state == "landing" else detail.report.state  # only the status knows of the gate
    of_topic = state_of(plan, lane.topic) if lane.topic in plan.topics else ""
    page.hang("", (lane.topic, "bold"), f"  {term(states.of_lane(state, lane.reason, of_topic))}", (rounds, "dim"))
    facts: dict[str, str | int] = {"now": translate(_now(detail))}
    if lane.state not in ("landed", "closed"):
        facts |= {"branch": lane.branch, "folder": lane.worktree, "port": detail.port}
    for name, value in facts.items():
        if value:
            page.line((f"  {fit(term(name), 7)}", "dim"), one_line(str(value)))


def _now(detail: Detail) -> Words:
    """Why it came back has a heading of its own."""
    lane = detail.lane
    if detail.returns and lane.reason == detail.returns[-1].summary:
        return lane.activity
    return lane.activity or lane.reason


def _add_todos(page: Page, todos: list[TodoDetail]) -> None:
    if todos:
        page.heading(tr("Todos"))
    for todo in todos:
        page.hang(f"  {todo.id} ", unmarked(todo.text), (f"  {term(todo.grade)}".rstrip(), grades.style(todo.grade)))


def _add_shows(page: Page, lane: LaneReport) -> None:
    if lane.shows:
        page.heading(tr("Before and after"))
    for show in lane.shows:
        page.hang(f"  {show.todo} ", (one_line(show.command, 200), "dim"))
        _add_side(page, tr("Before"), show.before)
        _add_side(page, tr("After"), show.after)
    if lane.mockups:
        page.line("    ", (tr("Mockup"), "bold"))
    for path in lane.mockups:
        page.line("      ", (path, "cyan"))


def _add_side(page: Page, title: str, side: Side) -> None:
    page.line("    ", (title, "bold"), (f"  {to_look_at.ending(side)}".rstrip(), "yellow"))
    for line in side.text.expandtabs().splitlines():
        page.line(f"      {line}")
    for path in side.pictures:
        page.line("      ", (path, "cyan"))
    if side.left_out:
        page.hang("      ", (to_look_at.left_out(side), "dim"))


def _add_list(page: Page, title: str, lines: list[str]) -> None:
    if lines:
        page.heading(title)
    for line in lines:
        page.hang(("  - ", "dim"), unmarked(line))


def _add_returns(page: Page, returns: list[Return]) -> None:
    """The latest has its evidence. A review's findings are prose, which wraps; a program's output must not."""
    *earlier, latest = returns
    summaries = [translate(back.summary) for back in earlier]
    if latest.cause == "review" and latest.evidence:
        _add_list(page, tr("Why it came back"), [*summaries, translate(_without_findings(latest.summary))])
        for finding in account.findings(latest.evidence):
            page.hang("    ", finding)
    else:
        _add_list(page, tr("Why it came back"), [*summaries, translate(latest.summary)])
        for line in latest.evidence.splitlines()[-_EVIDENCE:]:
            page.line((f"    {line}", "dim"))


def _without_findings(summary: Words) -> Words:
    """A review's summary ends with the start of its findings, which would then stand there twice."""
    if isinstance(summary, Phrase) and "findings" in dict(summary.values):
        values = dict(summary.values) | {"findings": ""}
        return Phrase(summary.template, tuple(values.items()))
    return summary
