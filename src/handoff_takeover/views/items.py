"""A question and a notice, as both the plan and the screen list them."""

from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.planning.questions import Ask
from handoff_takeover.text import unmarked
from handoff_takeover.views.page import Page
from handoff_takeover.views.words import counted, listed

_QUESTION_MARKS = {"open": ("  ? ", "bold yellow"), "contradiction": ("  ≠ ", "bold magenta")}


def add_question(page: Page, ask: Ask) -> None:
    _add_text(page, ask, 2000)
    if ask.kind == "contradiction":
        for source in ask.sources[:6]:
            page.hang("    ", (f"{source.path}:{source.line}", "dim"))
            page.hang(("    │ ", "dim"), unmarked(source.quote, 400))
    if ask.leaning:
        grade = "" if ask.grade in ask.leaning else f" {ask.grade}"
        page.hang("    ", (tr("leaning: "), "dim"), unmarked(ask.leaning, 400) + grade)
    page.hang("    ", (_what_is_at_stake(ask), "dim"))
    _add_commands(page, ask)


def add_question_in_brief(page: Page, ask: Ask) -> None:
    _add_text(page, ask, 300)
    _add_commands(page, ask)


def add_notice(page: Page, notice: Notice) -> None:
    mark = ("  ✗ ", "bold red") if notice.is_error else ("  ! ", "yellow")
    place = f"{notice.path}:{notice.line}" if notice.path else notice.topic
    page.hang(mark, (place + tr(": ") if place else "", "bold"), notice.message)
    if notice.hint:
        page.hang("    ", (notice.hint, "cyan"))


def _add_commands(page: Page, ask: Ask) -> None:
    page.line("    ", (ask.how_to_answer(), "cyan"))
    for command in ask.how_to_drop():
        page.line("    ", (command, "cyan"), (tr("  # or cancel it"), "dim"))


def _add_text(page: Page, ask: Ask, limit: int) -> None:
    page.hang(_QUESTION_MARKS[ask.kind], (ask.id, "bold"), "  ", unmarked(translate(ask.text), limit))


def _what_is_at_stake(ask: Ask) -> str:
    later = ask.waiting - len(ask.blocks)
    after = tr(", and {todos} after", todos=counted(later, "todo")) if later > 0 else ""
    facts = [tr("blocks {blocks}{after}", blocks=listed(ask.blocks) or tr("no todo"), after=after)]
    if ask.decider:
        facts.append(tr("decider: {decider}", decider=ask.decider))
    return " · ".join(facts)
