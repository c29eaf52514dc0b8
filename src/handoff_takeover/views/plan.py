"""The plan: what needs the person, then the order, the overlaps and the critical path."""

from itertools import pairwise

from handoff_takeover.planning.plan import Plan, Topic, doubts, held
from handoff_takeover.text import counted, listed, one_line
from handoff_takeover.views.page import Page, fit, widest

STYLES = {
    "ready": "green",
    "waiting": "blue",
    "blocked": "yellow",
    "held": "yellow",
    "needs_reading": "yellow",
    "invalid": "red",
}
_MOST = 30  # of overlaps and of warnings; --json has all


def text(plan: Plan, target: str, *, has_test: bool) -> Page:
    page = Page()
    todos = sum(todo.state == "open" for topic in plan.topics.values() for todo in topic.log.todos)
    facts = [
        counted(len(plan.topics), "topic"),
        counted(todos, "open todo"),
        *([] if has_test else ["no test command"]),
    ]
    page.hang("", (f"Plan for {target or 'no branch'}", "bold"), ("  " + " · ".join(facts), "dim"))
    if not plan.topics:
        page.line("There is no open handoff. Write one with ", ("handoff new TOPIC", "cyan"))
    theirs = {problem for topic in plan.topics.values() for problem in doubts(topic.log)} | set(held(plan))
    urgent = [p for p in plan.problems if p.level == "error" or p in theirs]
    if plan.questions or urgent:
        page.heading("Needs you", "bold yellow")
    for ask in plan.questions:
        page.question(ask)
    for problem in urgent:
        page.problem(problem)
    _order(page, plan)
    if plan.overlaps:
        page.heading("Overlaps", aside="they still run in parallel")
    width = widest([overlap.path for overlap in plan.overlaps[:_MOST]], 4, page.width // 2)
    for overlap in plan.overlaps[:_MOST]:
        page.hang(f"  {fit(overlap.path, width)}  ", listed(overlap.topics, 8))
    _more(page, len(plan.overlaps))
    if len(plan.critical_path) > 1:
        page.heading("Critical path")
        page.hang("  ", " → ".join(plan.critical_path))
    warnings = [p for p in plan.problems if p.level != "error" and p not in theirs]
    if warnings:
        page.heading("Warnings")
    for problem in warnings[:_MOST]:
        page.problem(problem)
    _more(page, len(warnings))
    return page


def _order(page: Page, plan: Plan) -> None:
    placed = {name for wave in plan.waves for name in wave}
    groups = [(str(number), wave) for number, wave in enumerate(plan.waves, 1)]
    groups.append(("–", [name for name in plan.topics if name not in placed]))
    if plan.topics:
        page.heading("Order")
    width, statuses = widest(list(plan.topics), 5, 28), widest([t.status for t in plan.topics.values()], 5, 13)
    for label, names in groups:
        for number, name in enumerate(names):
            topic = plan.topics[name]
            branch = "─" if len(names) == 1 else "┬" if number == 0 else "└" if number == len(names) - 1 else "├"
            page.line(
                (f" {label if number == 0 else '':>2} {branch} ", "dim"),
                (fit(name, width), "bold"),
                (f"  {fit(topic.status, statuses)}  ", STYLES.get(topic.status, "dim")),
                fit(_remark(topic), max(10, page.width - width - statuses - 10)).rstrip(),
            )


def _remark(topic: Topic) -> str:
    todos = counted(sum(todo.state == "open" for todo in topic.log.todos), "todo")
    return f"{todos}, after {listed(topic.waits_for)}" if topic.waits_for else todos


def _more(page: Page, number: int) -> None:
    if number > _MOST:
        page.line((f"  and {number - _MOST} more; --json lists all", "dim"))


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
