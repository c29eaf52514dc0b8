"""The plan: what needs the person, then the order, the overlaps and the critical path."""

from itertools import pairwise

from handoff_takeover.language import tr
from handoff_takeover.logs.model import Log
from handoff_takeover.planning.plan import Plan, Topic, doubt_warnings, hold_warnings
from handoff_takeover.text import one_line, takeover_command, unmarked
from handoff_takeover.views.page import Page, fit, widest
from handoff_takeover.views.words import counted, listed, term

STYLES = {
    "ready": "green",
    "waiting": "blue",
    "blocked": "yellow",
    "held": "yellow",
    "needs_reading": "yellow",
    "invalid": "red",
}
_MOST = 30  # of overlaps and of warnings; --json has all


def text(plan: Plan, target: str, not_scouted: list[str], *, has_test: bool) -> Page:
    page = Page()
    todos = sum(todo.state == "open" for topic in plan.topics.values() for todo in topic.log.todos)
    facts = [
        counted(len(plan.topics), "topic"),
        counted(todos, "open todo"),
        *([] if has_test else [term("no test command")]),
    ]
    page.hang(
        "", (tr("Plan for {target}", target=target or tr("no branch")), "bold"), ("  " + " · ".join(facts), "dim")
    )
    if not (plan.topics or plan.holds):
        page.line(tr("There is no open handoff. Write one with "), ("handoff new TOPIC", "cyan"))
    unread = {problem for topic in plan.topics.values() for problem in doubt_warnings(topic.log)}
    theirs = unread | set(hold_warnings(plan))
    urgent = [p for p in plan.problems if p.level == "error" or p in theirs]
    own = [(name, t) for name, topic in plan.topics.items() for t in topic.log.todos if t.owner and t.state == "open"]
    if plan.questions or urgent or own:
        page.heading(tr("Needs you"), "bold yellow")
    for ask in plan.questions:
        page.question(ask)
    for problem in (problem for problem in urgent if problem not in unread):
        page.problem(problem)
    for topic in (topic for topic in plan.topics.values() if any(doubt_warnings(topic.log))):
        _draft(page, topic.log)
    for name, todo in own:
        page.hang(
            ("  ! ", "yellow"), (f"{name}#{todo.id} ", "bold"), tr("is yours: {text}", text=unmarked(todo.text, 300))
        )
        page.line("    ", (takeover_command("done", f"{name}#{todo.id}"), "cyan"))
    _order(page, plan)
    if not_scouted:
        what = tr("compared these topics") if len(plan.topics) > 1 else tr("read this topic")
        page.hang(
            "  ",
            (
                tr(
                    "No scout has {what} yet: {not_scouted}. What only their prose says is not in this plan; "
                    "a takeover begins with that, and `takeover read` does it now.",
                    what=what,
                    not_scouted=listed(not_scouted),
                ),
                "dim",
            ),
        )
    if plan.overlaps:
        page.heading(tr("Overlaps"), aside=tr("these make no topic wait"))
    width = widest([overlap.path for overlap in plan.overlaps[:_MOST]], 4, page.width // 2)
    for overlap in plan.overlaps[:_MOST]:
        page.hang(f"  {fit(overlap.path, width)}  ", listed(overlap.topics, 8))
    _more(page, len(plan.overlaps))
    if len(plan.critical_path) > 1:
        page.heading(tr("Critical path"))
        page.hang("  ", " → ".join(plan.critical_path))
    warnings = [p for p in plan.problems if p.level != "error" and p not in theirs]
    if warnings:
        page.heading(tr("Warnings"))
    for problem in warnings[:_MOST]:
        page.problem(problem)
    _more(page, len(warnings))
    return page


def _draft(page: Page, log: Log) -> None:
    """All that `takeover read --accept` would accept, so none of it is cut short."""
    page.hang(("  ! ", "yellow"), (f"{log.topic} ", "bold"), tr("needs reading:"))
    for doubt in log.doubts[:3]:
        page.hang("    ", (f"{log.path}:{doubt.line}: ", "dim"), doubt.reason, "; ", doubt.remedy)
    more = tr(" `handoff check` lists {number} more.", number=len(log.doubts) - 3) if len(log.doubts) > 3 else ""
    page.hang(
        "    ",
        (
            (
                tr("{more} Its todos are only a draft:", more=more)
                if log.todos
                else tr("{more} The draft has no todo.", more=more)
            ).strip(),
            "dim",
        ),
    )
    for todo in log.todos:
        page.hang(
            f"      {todo.id} ",
            (f"({term(todo.state)}) " if todo.state != "open" else "", "dim"),
            unmarked(todo.text, 200),
        )
    page.line(
        "    ",
        (takeover_command("read", log.topic), "cyan"),
        (tr("  # or, if the draft is right, add --accept"), "dim"),
    )


def _order(page: Page, plan: Plan) -> None:
    placed = {name for wave in plan.waves for name in wave}
    groups = [(str(number), wave) for number, wave in enumerate(plan.waves, 1)]
    groups.append(("–", [name for name in plan.topics if name not in placed]))
    if plan.topics:
        page.heading(tr("Order"))
    width, statuses = widest(list(plan.topics), 5, 28), widest([term(t.status) for t in plan.topics.values()], 5, 13)
    for label, names in groups:
        for number, name in enumerate(names):
            topic = plan.topics[name]
            branch = "─" if len(names) == 1 else "┬" if number == 0 else "└" if number == len(names) - 1 else "├"
            page.line(
                (f" {label if number == 0 else '':>2} {branch} ", "dim"),
                (fit(name, width), "bold"),
                (f"  {fit(term(topic.status), statuses)}  ", STYLES.get(topic.status, "dim")),
                fit(_remark(topic), max(10, page.width - width - statuses - 10)).rstrip(),
            )


def _remark(topic: Topic) -> str:
    todos = counted(sum(todo.state == "open" for todo in topic.log.todos), "todo")
    todos += tr(" in its draft") * bool(topic.log.doubts)
    return (
        tr("{todos}, after {waits_for}", todos=todos, waits_for=listed(topic.waits_for)) if topic.waits_for else todos
    )


def _more(page: Page, number: int) -> None:
    if number > _MOST:
        page.line((tr("  and {number} more; --json lists all", number=number - _MOST), "dim"))


def mermaid(plan: Plan) -> str:
    """Names become character references, so that none can end its label."""

    def label(words: str) -> str:
        return "".join(c if c.isalnum() or c in " -./" else f"#{ord(c)};" for c in one_line(words, 80))

    ids = {name: f"t{number}" for number, name in enumerate(plan.topics)}
    lines = ["flowchart LR"]
    lines += [f'  {ids[name]}["{label(name)}"]:::{topic.status}' for name, topic in plan.topics.items()]
    for name, topic in plan.topics.items():
        lines += [f"  {ids[need]} --> {ids[name]}" for need in topic.log.depends_on if need in ids]
    for overlap in plan.overlaps:
        shown = [ids[name] for name in overlap.topics if name in ids]
        lines += [f'  {a} -. "{label(overlap.path)}" .- {b}' for a, b in pairwise(shown)]
    lines += ["  classDef blocked,held,needs_reading stroke:#b45309", "  classDef invalid stroke:#b91c1c"]
    return "\n".join(lines)
