"""One lane, as `takeover show` prints it."""

from handoff_takeover.language import tr, translate
from handoff_takeover.report.detail import Detail, TodoDetail
from handoff_takeover.report.lane_report import Return
from handoff_takeover.text import one_line, unmarked
from handoff_takeover.views import account, grades
from handoff_takeover.views.page import Page, fit
from handoff_takeover.views.words import term

_EVIDENCE = 12  # lines of the latest return


def render(detail: Detail) -> Page:
    page = Page()
    _add_facts(page, detail)
    _add_todos(page, detail.todos)
    _add_list(page, tr("Look twice"), account.cautions(detail.report))
    _add_list(page, tr("Answers"), account.answers(detail.report))
    _add_list(page, tr("Assumed"), detail.report.assumed)
    _add_list(page, tr("We ran"), account.we_ran(detail.report))
    _add_list(page, tr("The agents say, unverified"), account.agents_say(detail.report))
    _add_list(page, tr("Noticed by agents"), [f"{item.id} {item.text}" for item in detail.noticed])
    if detail.returns:
        _add_list(page, tr("Why it came back"), [translate(back.summary) for back in detail.returns])
        _add_evidence(page, detail.returns[-1])
    if detail.steps:
        page.heading(tr("Its agent's latest steps"))
    for step in detail.steps:
        page.hang("  ", step)
    return page


def _add_facts(page: Page, detail: Detail) -> None:
    lane = detail.lane
    rounds = tr("  round {attempt}", attempt=lane.attempt)
    if detail.report.built_by:
        rounds += f" · {account.built_by(detail.report)}"
    page.hang("", (lane.topic, "bold"), f"  {term(lane.state)}", (rounds, "dim"))
    facts: dict[str, str | int] = {"now": translate(lane.activity or lane.reason)}
    if lane.state != "closed":
        facts |= {"branch": lane.branch, "folder": lane.worktree, "port": detail.port}
    for name, value in facts.items():
        if value:
            page.line((f"  {fit(term(name), 7)}", "dim"), one_line(str(value)))


def _add_todos(page: Page, todos: list[TodoDetail]) -> None:
    if todos:
        page.heading(tr("Todos"))
    for todo in todos:
        page.hang(f"  {todo.id} ", unmarked(todo.text), (f"  {term(todo.grade)}".rstrip(), grades.style(todo.grade)))


def _add_list(page: Page, title: str, lines: list[str]) -> None:
    if lines:
        page.heading(title)
    for line in lines:
        page.hang(("  - ", "dim"), unmarked(line))


def _add_evidence(page: Page, back: Return) -> None:
    """A review's findings are prose, which wraps. All else is a program's output, which must not."""
    if back.cause == "review":
        for finding in account.findings(back.evidence):
            page.hang("    ", (finding, "dim"))
    else:
        for line in back.evidence.splitlines()[-_EVIDENCE:]:
            page.line((f"    {line}", "dim"))
