"""One lane, as `takeover show` prints it."""

from handoff_takeover.language import tr, translate
from handoff_takeover.report.detail import Detail
from handoff_takeover.text import one_line, unmarked
from handoff_takeover.views import account, grades
from handoff_takeover.views.page import Page, fit
from handoff_takeover.views.words import term

_EVIDENCE = 12  # lines of the latest return


def render(detail: Detail) -> Page:
    page, lane = Page(), detail.lane
    page.hang("", (lane.topic, "bold"), f"  {term(lane.state)}", (tr("  round {attempt}", attempt=lane.attempt), "dim"))
    now = translate(lane.activity or lane.reason)
    facts = {"now": now, "branch": lane.branch, "folder": lane.worktree, "port": detail.port}
    for name, value in facts.items():
        if value and (name == "now" or lane.state != "closed"):
            page.line((f"  {fit(term(name), 7)}", "dim"), one_line(str(value)))
    if detail.todos:
        page.heading(tr("Todos"))
    for todo in detail.todos:
        page.hang(
            f"  {todo.id} ",
            unmarked(todo.text),
            (todo.grade and f"  {term(todo.grade)}", grades.STYLES.get(todo.grade, "dim")),
        )
    for title, lines in (
        (tr("Look twice"), account.cautions(detail.report)),
        (tr("Answers"), account.answers(detail.report)),
        (tr("Assumed"), detail.report.assumed),
        (tr("We ran"), account.we_ran(detail.report)),
        (tr("The agents say, unverified"), account.agents_say(detail.report)),
        (tr("Noticed by agents"), [f"{item.id} {item.text}" for item in detail.noticed]),
    ):
        if lines:
            page.heading(title)
        for words in lines:
            page.hang(("  - ", "dim"), unmarked(words))
    if detail.returns:
        page.heading(tr("Why it came back"))
        for back in detail.returns:
            page.hang(("  - ", "dim"), unmarked(translate(back.summary)))
        if (last := detail.returns[-1]).cause == "review":
            for finding in account.findings(last.evidence):
                page.hang("    ", (finding, "dim"))
        else:
            for line in last.evidence.splitlines()[-_EVIDENCE:]:
                page.line((f"    {line}", "dim"))
    if detail.steps:
        page.heading(tr("Its agent's latest steps"))
    for step in detail.steps:
        page.hang("  ", step)
    return page
