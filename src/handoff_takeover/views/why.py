"""The handoffs behind a file or a line."""

from itertools import groupby

from handoff_takeover.language import tr
from handoff_takeover.memory.why import DecisionBehind, Handoff, Why
from handoff_takeover.text import unmarked
from handoff_takeover.views import grades
from handoff_takeover.views.page import Page
from handoff_takeover.views.words import listed, term


def render(why: Why) -> Page:
    page = Page()
    for handoff in why.handoffs:
        _add_handoff(page, handoff)
    if unknown := _what_no_handoff_explains(why):
        page.hang("", unknown)
    if why.planned:
        page.hang("", tr("Open handoffs mean to change this file: {logs}", logs=listed(why.planned, 8)))
    return page


def _what_no_handoff_explains(why: Why) -> str:
    place = f"{why.file}:{why.line}" if why.line else why.file
    if why.shallow:
        return tr(
            "This clone is shallow, so it cannot tell who wrote all of {place}: run `git fetch --unshallow`.",
            place=place,
        )
    if why.handoffs:
        return ""
    if why.commit:
        return tr(
            "No handoff wrote {place}. It comes from the commit {commit}: {subject}",
            place=place,
            commit=why.commit[:7],
            subject=why.subject,
        )
    uncommitted = tr(" It is not committed.") if why.line else ""
    return tr("No handoff wrote {place}.", place=place) + uncommitted


def _add_handoff(page: Page, handoff: Handoff) -> None:
    title = unmarked(handoff.title) if handoff.title != handoff.topic else ""
    page.heading(handoff.topic, aside=title)
    lines = _ranges(handoff.lines)
    wrote = tr("It wrote line {lines}, which landed as {commit}.", lines=lines, commit=handoff.commit[:7])
    page.hang("  ", (wrote, "dim"))
    for todo in handoff.todos:
        grade = term(todo.grade) or tr("no grade was recorded")
        page.hang(f"  {todo.id} ", unmarked(todo.text), (f"  {grade}", grades.style(todo.grade)))
    for decision in handoff.decisions:
        _add_decision(page, decision)
    for answer in handoff.answers:
        page.hang(f"  {answer.id} ", unmarked(answer.question))
        page.hang("     ", (tr("the answer: "), "dim"), unmarked(answer.answer))
    if handoff.path:
        page.line("  ", (handoff.path, "cyan"))
    else:
        page.line("  ", (tr("Its log is not in this checkout."), "yellow"))


def _add_decision(page: Page, decision: DecisionBehind) -> None:
    assumed = "" if decision.approved else tr("  assumed, never confirmed")
    page.hang(f"  {decision.id} ", unmarked(decision.text), (assumed, "yellow"))
    if decision.reason:
        page.hang("     ", (tr("reason: "), "dim"), unmarked(decision.reason))
    if decision.answer:
        page.hang("     ", (tr("the answer: "), "dim"), unmarked(decision.answer))
    for part in decision.overruled:
        page.hang("     ", (tr("no longer: {part}", part=part), "yellow"))


def _ranges(lines: list[int]) -> str:
    """For example "1-3, 7"."""
    ranges = []
    # Lines that follow each other are all equally far from their index.
    for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]):
        first, *rest = (line for _, line in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return listed(ranges, 8)
