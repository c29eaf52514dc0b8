"""The plan: what needs the person, then the order, the overlaps and the critical path."""

from handoff_takeover.language import tr
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.planning import globs
from handoff_takeover.planning.overlaps import Overlap
from handoff_takeover.planning.plan import Plan, Topic, doubt_warnings, hold_warnings
from handoff_takeover.text import takeover_command, unmarked
from handoff_takeover.views import items, states
from handoff_takeover.views.page import Page, fit, widest
from handoff_takeover.views.words import counted, listed, term

_MOST = 30  # of overlaps and of warnings; --json has all
_MOST_DOUBTS = 3  # of one log; `handoff check` has all


def render(plan: Plan, target: str, not_scouted: list[str], warnings: list[Notice], *, has_test: bool) -> Page:
    """`warnings` are shown after the plan's own."""
    page = Page()
    _add_title(page, plan, target, has_test=has_test)
    _add_needs(page, plan)
    _add_order(page, plan)
    if not_scouted:
        page.hang("  ", (_not_scouted(plan, not_scouted), "dim"))
    _add_sequences(page, plan.sequences)
    _add_overlaps(page, _outside_sequences(plan))
    if len(plan.critical_path) > 1:
        page.heading(tr("Critical path"))
        page.hang("  ", " → ".join(plan.critical_path))
    _add_warnings(page, _own_warnings(plan) + warnings)
    return page


def state_of(plan: Plan, name: str) -> str:
    """The word of `states.STATES` for an open topic."""
    topic = plan.topics[name]
    is_asked = plan.in_the_way(name) != topic.waits_for
    return states.of_topic(topic.status, topic.waits_for, is_asked=is_asked)


def _add_title(page: Page, plan: Plan, target: str, *, has_test: bool) -> None:
    todos = sum(len(_open_todos(topic)) for topic in plan.topics.values())
    facts = [counted(len(plan.topics), "topic"), counted(todos, "open todo")]
    if not has_test:
        facts.append(term("no test command"))
    title = tr("Plan for {target}", target=target or tr("no branch"))
    page.hang("", (title, "bold"), ("  " + " · ".join(facts), "dim"))
    if not plan.topics and not plan.holds:
        page.line(tr("There is no open handoff. Write one with "), (tr("handoff new TOPIC"), "cyan"))


def _add_needs(page: Page, plan: Plan) -> None:
    needs = Page(page.console)
    for ask in plan.questions:
        items.add_question(needs, ask)
    errors = [problem for problem in plan.problems if problem.is_error]
    for notice in errors + hold_warnings(plan):
        items.add_notice(needs, notice)
    for topic in plan.topics.values():
        _add_doubts(needs, topic.log)
    for topic in plan.topics.values():
        _add_todos_of_the_person(needs, topic)
    if needs.lines:
        page.heading(tr("Needs you"), "bold yellow")
        page.lines += needs.lines


def _add_doubts(page: Page, log: Log) -> None:
    """With every todo of the draft, since `takeover read --accept` would accept them all."""
    if log.draft or not log.doubts:
        return
    page.hang(("  ! ", "yellow"), (f"{log.topic} ", "bold"), tr("needs reading:"))
    for doubt in log.doubts[:_MOST_DOUBTS]:
        page.hang("    ", (f"{log.path}:{doubt.line}" + tr(": "), "dim"), doubt.reason, tr("; "), doubt.remedy)
    page.hang("    ", (_introduce_draft(log), "dim"))
    for todo in log.todos:
        state = "" if todo.state == "open" else tr("({label}) ", label=term(todo.state))
        page.hang(f"      {todo.id} ", (state, "dim"), unmarked(todo.text, 200))
    read = takeover_command("read", log.topic)
    or_accept = tr("  # or, if the draft is right, add --accept") if log.is_acceptable else ""
    page.line("    ", (read, "cyan"), (or_accept, "dim"))


def _introduce_draft(log: Log) -> str:
    unlisted = log.doubts[_MOST_DOUBTS:]
    more = tr(" `handoff check` lists {number} more.", number=len(unlisted)) if unlisted else ""
    if log.todos:
        return tr("{more} Its todos are only a draft:", more=more).strip()
    return tr("{more} The draft has no todo.", more=more).strip()


def _add_todos_of_the_person(page: Page, topic: Topic) -> None:
    for todo in _open_todos(topic):
        lead = ("  ! ", "yellow")
        name = f"{topic.name}#{todo.id}"
        text = unmarked(todo.text, 300)
        if todo in topic.due_for_the_person:
            page.hang(lead, (f"{name} ", "bold"), tr("is yours: {text}", text=text))
            page.line("    ", (takeover_command("done", name), "cyan"))
        elif todo.owner:
            page.hang(lead, (f"{name} ", "bold"), tr("is yours once the work before it has landed: {text}", text=text))


def _add_order(page: Page, plan: Plan) -> None:
    if not plan.topics:
        return
    page.heading(tr("Order"))
    name_width = widest(list(plan.topics), 5, 28)
    shown = {name: state_of(plan, name) for name in plan.topics}
    status_width = widest(list(map(term, shown.values())), 5, 13)
    remark_width = max(10, page.width - name_width - status_width - 10)
    for label, names in _waves(plan).items():
        for name, bracket in zip(names, _bracket(label, len(names)), strict=False):
            topic = plan.topics[name]
            status = (f"  {fit(term(shown[name]), status_width)}  ", states.STATES[shown[name]].colour)
            remark = fit(_remark(topic), remark_width).rstrip()
            page.line((bracket, "dim"), (fit(name, name_width), "bold"), status, remark)


def _waves(plan: Plan) -> dict[str, list[str]]:
    """By their labels. The last holds the topics that have no place in the order."""
    waves = {str(number): wave for number, wave in enumerate(plan.waves, 1)}
    placed = set().union(*plan.waves)
    waves["–"] = [name for name in plan.topics if name not in placed]
    return waves


def _bracket(label: str, height: int) -> list[str]:
    """The left margin of a wave's lines."""
    if height == 1:
        return [f" {label:>2} ─ "]
    middle = ["    ├ "] * (height - 2)
    return [f" {label:>2} ┬ ", *middle, "    └ "]


def _remark(topic: Topic) -> str:
    todos = counted(len(_open_todos(topic)), "todo")
    if topic.log.doubts:
        todos += tr(" in its draft")
    if topic.waits_for:
        return tr("{todos}, after {waits_for}", todos=todos, waits_for=listed(topic.waits_for))
    if topic.sequences:
        return tr("{todos}, takes turns in {folders}", todos=todos, folders=listed(topic.sequences))
    return todos


def _not_scouted(plan: Plan, names: list[str]) -> str:
    return tr(
        "No scout has {what} yet: {not_scouted}. What only their prose says is not in this plan; "
        "a takeover begins with that, and `takeover read` does it now.",
        what=tr("compared these topics") if len(plan.topics) > 1 else tr("read this topic"),
        not_scouted=listed(names),
    )


def _add_sequences(page: Page, sequences: list[Overlap]) -> None:
    if sequences:
        page.heading(tr("Sequences"), aside=tr("each new file must follow the last, so these topics take turns"))
    width = widest([sequence.path for sequence in sequences], 4, page.width // 2)
    for sequence in sequences[:_MOST]:
        page.hang(f"  {fit(sequence.path, width)}  ", listed(sequence.topics, 8))
    _add_count_of_the_rest(page, len(sequences))


def _add_overlaps(page: Page, overlaps: list[Overlap]) -> None:
    if overlaps:
        page.heading(tr("Overlaps"), aside=tr("these make no topic wait"))
    shown = overlaps[:_MOST]
    width = widest([overlap.path for overlap in shown], 4, page.width // 2)
    for overlap in shown:
        page.hang(f"  {fit(overlap.path, width)}  ", listed(overlap.topics, 8))
    _add_count_of_the_rest(page, len(overlaps))


def _outside_sequences(plan: Plan) -> list[Overlap]:
    folders = [sequence.path for sequence in plan.sequences]
    return [overlap for overlap in plan.overlaps if not globs.any_covers(folders, overlap.path)]


def _own_warnings(plan: Plan) -> list[Notice]:
    """Without the doubts, which stand under "Needs you"."""
    doubts = {warning for topic in plan.topics.values() for warning in doubt_warnings(topic.log)}
    return [problem for problem in plan.problems if not problem.is_error and problem not in doubts]


def _add_warnings(page: Page, warnings: list[Notice]) -> None:
    if warnings:
        page.heading(tr("Warnings"))
    for warning in warnings[:_MOST]:
        items.add_notice(page, warning)
    _add_count_of_the_rest(page, len(warnings))


def _add_count_of_the_rest(page: Page, total: int) -> None:
    if total > _MOST:
        page.line((tr("  and {number} more; --json lists all", number=total - _MOST), "dim"))


def _open_todos(topic: Topic) -> list[Todo]:
    return [todo for todo in topic.log.todos if todo.state == "open"]
